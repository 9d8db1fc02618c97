// The graph is built node by node. Stream capture would be shorter, but while it lasts any other thread that
// synchronises the device gets an error, and spoils the capture.

#include "device/cuda/graph.hpp"

#include "core/error.hpp"

namespace spargo::detail::cuda {
namespace {

/// A queue that adds each launch to a chain of nodes.
class GraphBuilder final : public Queue {
 public:
  GraphBuilder(std::shared_ptr<Context> owner, CUgraph_st* graph) : Queue(std::move(owner)), graph_(graph) {}

  void launch(const Kernel& kernel, const Grid& grid, const Arguments& arguments) override {
    std::vector<void*> addresses = addresses_of(arguments);
    const KernelNode launch{.function = static_cast<const CudaKernel&>(kernel).function,
                            .grid = {static_cast<unsigned>(grid.groups), 1, 1},
                            .block = {static_cast<unsigned>(grid.group_size), 1, 1},
                            .shared_bytes = 0,
                            .arguments = addresses.data(),
                            .unused = {}};
    const bool early = last_ && grid.early && context().capabilities().starts_early;
    const bool follows = last_ && !early;
    CUgraphNode_st* node = nullptr;
    SPARGO_CALL(cuGraphAddKernelNode, &node, graph_, follows ? &last_ : nullptr, follows ? 1 : 0, &launch);
    const GraphEdge edge{
        .from_port = programmatic_port, .to_port = 0, .type = programmatic_edge, .reserved = {}};
    if (early) SPARGO_CALL(cuGraphAddDependencies, graph_, &last_, &node, &edge, 1);
    last_ = node;
  }

  void upload(void*, std::size_t, const void*, std::size_t, bool) override { refuse(); }
  void download(void*, void*, std::size_t, std::size_t, bool) override { refuse(); }
  std::shared_ptr<void> allocate_pinned(std::size_t) override { refuse(); }
  void clear(void*, std::size_t) override { refuse(); }
  std::shared_ptr<Marker> mark() override { refuse(); }
  void wait_for(const Marker&) override { refuse(); }
  void finish() override { refuse(); }

 private:
  [[noreturn]] static void refuse() { fail("only launches can be recorded"); }

  CUgraph_st* graph_;
  CUgraphNode_st* last_ = nullptr;
};

}  // namespace

std::shared_ptr<CUgraphExec_st> graph_of(std::shared_ptr<Context> owner, CUctx_st* context,
                                         const Step& work) {
  const Current current(context);
  CUgraph_st* graph = nullptr;
  SPARGO_CALL(cuGraphCreate, &graph, 0);
  const auto graph_owner = owned(context, graph, driver().cuGraphDestroy);
  GraphBuilder builder(std::move(owner), graph);
  work(builder);
  CUgraphExec_st* instance = nullptr;
  SPARGO_CALL(cuGraphInstantiateWithFlags, &instance, graph, 0);
  return owned(context, instance, driver().cuGraphExecDestroy);
}

}  // namespace spargo::detail::cuda
