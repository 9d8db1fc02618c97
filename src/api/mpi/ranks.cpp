#include "api/mpi/ranks.hpp"

#include "core/error.hpp"
#include "core/threads.hpp"
#include "io/shares.hpp"
#include "mpi/communicator.hpp"
#include "ranks/split_matrix.hpp"
#include "ranks/splits.hpp"

namespace spargo::api {
namespace {

using detail::Channel, detail::SplitPtr;

class AllRanks final : public Team {
 public:
  explicit AllRanks(std::shared_ptr<Channel> channel) : channel_(std::move(channel)) {}

  bool leads() const override { return channel_->rank() == 0; }
  Device device(const std::string& name) const override {
    Device own = mpi::device_for(MPI_COMM_WORLD, name);
    check_same_backend(even_split(channel_, 0, 1), own);
    return own;
  }
  void check_source(const std::string& path) const override { check_all_can_read(*channel_, path); }
  SplitPtr readers() const override { return even_split(channel_, 0, 1); }
  SplitPtr share_out(std::int64_t rows, std::int64_t node) const override {
    return split_for_reading(channel_, rows, node);
  }
  detail::SparseOperatorPtr joined(detail::MatrixPtr rows, const SplitPtr& split) const override {
    return detail::SplitMatrix::of_rows(split, split, std::move(rows));
  }
  void add_up(std::vector<std::int64_t>& counts) const override { channel_->add_up(counts); }
  void write(const std::string& path, const detail::Block& columns) const override {
    write_from_ranks(path, columns);
  }

 private:
  std::shared_ptr<Channel> channel_;
};

}  // namespace

int on_all_ranks(const std::string& invocation, const std::function<int(const Team&)>& work) {
  const std::shared_ptr<Channel> channel = detail::channel_of(MPI_COMM_WORLD);
  const SplitPtr all = even_split(channel, 0, 1);
  return together(all, [&] {
    // Ranks with other arguments would wait for each other's messages in vain.
    if (const std::string first = first_text(all, invocation); invocation != first)
      detail::fail("it was started as '{}', and rank 0 as '{}'; all ranks need the same arguments",
                   invocation, first);
    detail::limit_threads(channel->share_of_node().cores);
    return work(AllRanks(channel));
  });
}

}  // namespace spargo::api
