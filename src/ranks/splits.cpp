#include "ranks/splits.hpp"

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/threads.hpp"
#include "device/backend.hpp"

#include <numeric>

namespace spargo::detail {
namespace {

std::string name_for(std::string name, int place) {
  if (const std::string chosen = environment("SPARGO_DEVICE"); name == "auto" && !chosen.empty())
    name = chosen;
  if (name != "auto" && name != "cuda" && name != "opencl") return name;
  std::vector<std::string> gpus;
  for (const DeviceInfo& info : devices()) {
    const std::string backend = info.name.substr(0, info.name.find(':'));
    if (!suits_auto(info) || (name != "auto" && name != backend)) continue;
    name = backend;
    gpus.push_back(info.name);
  }
  return gpus.empty() ? name : gpus[place % gpus.size()];
}

}  // namespace

SplitPtr even_split(const std::shared_ptr<Ranks>& ranks, offset_t total, offset_t node) {
  const offset_t nodes = divide_up(total, node), count = ranks->count();
  std::vector<offset_t> starts(count + 1);
  for (offset_t rank = 0; rank <= count; ++rank)
    starts[rank] = std::min(total, (nodes / count * rank + std::min(rank, nodes % count)) * node);
  return std::make_shared<Split>(ranks, std::move(starts));
}

SplitPtr split_for_reading(const std::shared_ptr<Ranks>& ranks, offset_t total, offset_t node) {
  const std::array own = {total, node}, first = from_each_rank(even_split(ranks, 0, 1), own)[0];
  if (own != first)
    fail("it reads {} rows in nodes of {}, and rank 0 reads {} in nodes of {}; all ranks need the same files",
         total, node, first[0], first[1]);
  const offset_t share = total / ranks->count();
  return even_split(ranks, total, std::lcm(node, share >= 50 * 840 ? 840 : share >= 10 * 12 ? 12 : 1));
}

// Back ends may round differently, and all ranks must take the same decisions.
void check_same_backend(const SplitPtr& split, const Device& device) {
  const Dialect own = Access::queue(device)->context().capabilities().dialect;
  if (own != from_each_rank(split, own)[0])
    fail("its device is {}, and rank 0 uses another back end", device.name());
}

SplitPtr widened(const SplitPtr& split, offset_t times) {
  if (times == 1) return split;
  std::vector<offset_t> starts = split->starts();
  for (offset_t& start : starts) start *= times;
  return std::make_shared<Split>(split->ranks(), std::move(starts));
}

SplitPtr nodes_of(const SplitPtr& split, offset_t node_size) {
  if (node_size == 1) return split;
  std::vector<offset_t> starts = split->starts();
  for (offset_t& start : starts) start /= node_size;
  return std::make_shared<Split>(split->ranks(), std::move(starts));
}

SplitPtr all_on_first_rank(const SplitPtr& split) {
  std::vector<offset_t> starts(split->starts().size(), split->total());
  starts[0] = 0;
  return std::make_shared<Split>(split->ranks(), std::move(starts));
}

std::string take_share_of_node(const SplitPtr& among, const std::string& device) {
  const NodeShare share = Channel::of(among).share_of_node();
  limit_threads(share.cores);
  return name_for(device, share.place);
}

}  // namespace spargo::detail
