#include "core/error.hpp"
#include "solver/setup.hpp"

#include <cmath>

namespace spargo::detail {
namespace {

void check_at_least(std::string_view name, double value, double least) {
  if (!std::isfinite(value) || value < least)
    fail("{} must be a finite number, {} or more, and is {}", name, least, value);
}

void check_count(std::string_view name, offset_t value, offset_t least, offset_t most) {
  if (value < least || value > most) fail("{} must be from {} to {}, and is {}", name, least, most, value);
}

template <class Blocks>
void check_blocks(std::string_view name, const Blocks& blocks, offset_t largest) {
  check_count(fmt::format("{}.size", name), blocks.size.value_or(1), 1, largest);
  const std::vector<std::int64_t>& offsets = blocks.offsets;
  if (offsets.empty()) return;
  if (blocks.size) fail("{} has both a size and offsets; give one", name);
  if (offsets[0] != 0) fail("{}.offsets must start at 0, and start at {}", name, offsets[0]);
  for (std::size_t k = 1; k < offsets.size(); ++k)
    if (offsets[k] <= offsets[k - 1] || offsets[k] - offsets[k - 1] > largest)
      fail("{}.offsets must rise by 1 to {} rows, and go from {} to {} at position {}", name, largest,
           offsets[k - 1], offsets[k], k);
}

void check_preconditioners(const Options& options) {
  check_blocks("block_jacobi", options.block_jacobi, largest_jacobi_block);
  check_blocks("block_ilu", options.block_ilu, largest_index);
  for (const auto& [name, count] : {std::pair{"ilu0.sweeps", options.ilu0.sweeps},
                                    {"ic0.sweeps", options.ic0.sweeps},
                                    {"iluk.sweeps", options.iluk.sweeps},
                                    {"ilut.sweeps", options.ilut.sweeps},
                                    {"block_ilu.sweeps", options.block_ilu.sweeps},
                                    {"iluk.levels", options.iluk.levels},
                                    {"block_ilu.levels", options.block_ilu.levels}})
    check_count(name, count, 0, 100);
  check_at_least("ilut.drop", options.ilut.drop, 0);
  check_at_least("ilut.fill", options.ilut.fill, 1);
  check_at_least("ilut.pivot_floor", options.ilut.pivot_floor, 0);
  const AmgOptions& amg = options.amg;
  check_count("amg.block_size", amg.block_size.value_or(1), 1, most_modes);
  check_count("amg.steps", amg.steps, 1, 100);
  check_count("amg.coarse_size", amg.coarse_size, 1, 1000);
  check_count("the columns of amg.near_null_space", amg.near_null_space.cols(), 0, most_modes);
  if (amg.coordinates.cols() > 0) check_count("the columns of amg.coordinates", amg.coordinates.cols(), 2, 3);
  if (amg.coordinates.cols() > 0 && amg.near_null_space.cols() > 0)
    fail("amg has both coordinates and a near_null_space; give one");
  if (const double share = amg.strength.value_or(0); !(share >= 0 && share <= 1))
    fail("amg.strength must be from 0 to 1, and is {}", share);
  const auto& [degree, lowest, highest] = options.chebyshev;
  check_count("chebyshev.degree", degree, 1, 100);
  check_at_least("chebyshev.lowest", lowest.value_or(0), 0);
  if (highest && !(std::isfinite(*highest) && *highest > lowest.value_or(0)))
    fail("chebyshev.highest must be a finite number above {}, and is {}", lowest.value_or(0), *highest);
}

}  // namespace

void agree_on(Options& options, const SplitPtr& split) {
  const AmgOptions& amg = options.amg;
  const auto check = [&](std::string_view names, std::initializer_list<double> values) {
    std::size_t hash = 0;
    for (const double value : values) hash = 31 * hash + std::hash<double>()(value);
    const std::vector<std::size_t> all = from_each_rank(split, hash);
    if (const auto last = std::ranges::adjacent_find(all, std::not_equal_to()); last != all.end())
      fail("all ranks must give the same {}, and ranks {} and {} do not", names, last - all.begin(),
           last - all.begin() + 1);
  };
  const auto number = [](auto value) { return static_cast<double>(value); };
  check("method, precond, rtol, atol, max_iters, restart, omega and symmetry",
        {number(options.method), number(options.precond), options.rtol.value_or(-1), options.atol,
         number(options.max_iters.value_or(-1)), number(options.restart.value_or(0)),
         options.omega.value_or(0), number(options.symmetry)});
  check("options for chebyshev and amg, and as many null vectors",
        {number(options.chebyshev.degree), options.chebyshev.lowest.value_or(-1),
         options.chebyshev.highest.value_or(-1), number(amg.block_size.value_or(0)),
         number(amg.coordinates.cols()), number(amg.near_null_space.cols()), amg.strength.value_or(-1),
         number(amg.smoother), number(amg.steps), number(amg.coarse_size), number(amg.single_precision),
         number(options.null_space.cols())});
  if (on_any_rank(split, bool(options.monitor)))
    options.monitor = [split, own = options.monitor](const Progress& now) {
      return on_any_rank(split, own && own(now));
    };
}

void check_options(const Options& options) {
  check_at_least("rtol", options.rtol.value_or(0), 0);
  if (!(options.atol >= 0)) fail("atol must be a number, 0 or more, and is {}", options.atol);
  if (options.max_iters.value_or(0) < 0) fail("max_iters must be 0 or more, and is {}", *options.max_iters);
  check_count("restart", options.restart.value_or(1), 1, 1000);
  if (const double omega = options.omega.value_or(1); !(omega > 0 && omega < 2))
    fail("omega must be above 0 and below 2, and is {}", omega);
  if (options.omega && options.method != Method::jacobi)
    fail("omega is for method jacobi, and the method is {}", to_string(options.method));
  if (options.precond != Precond::automatic) {
    if (options.method == Method::jacobi && options.precond != Precond::jacobi)
      fail("method jacobi divides by the diagonal, so it cannot take precond {}", to_string(options.precond));
    if (options.method == Method::direct && options.precond != Precond::none)
      fail("method direct factors the whole matrix, so it cannot take precond {}",
           to_string(options.precond));
  }
  check_preconditioners(options);
}

}  // namespace spargo::detail
