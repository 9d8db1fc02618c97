// Whatever its bytes, a file is read as a sound result or refused with an Error.

#include <spargo/spargo.hpp>

#include "io/formats.hpp"
#include "settings.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

namespace {

using namespace spargo;
using namespace spargo::detail;

void require(bool truth) {
  if (!truth) std::abort();
}

void read_as_matrix(const std::string& path, const ReadLimits& limits) {
  const Problem problem = load_problem(path, limits);
  const Structure& structure = *problem.matrix->structure();
  const offset_t* start = structure.row_start().data();
  const index_t* column = structure.column().data();
  require(start[0] == 0 && start[structure.rows()] == problem.matrix->values().size);
  for (offset_t i = 0; i < structure.rows(); ++i) {
    require(start[i] <= start[i + 1]);
    for (offset_t k = start[i]; k < start[i + 1]; ++k)
      require(column[k] >= (k == start[i] ? 0 : column[k - 1] + 1) && column[k] < structure.cols());
  }
  require(problem.right_sides.values.size == problem.right_sides.rows * problem.right_sides.cols);
}

void read_as_columns(const std::string& path, const ReadLimits& limits) {
  const Columns columns = load_columns(path, limits);
  require(columns.values.size == columns.rows * columns.cols);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const Device host("cpu");
  host.set_memory_limit(32 << 20);
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes, size, 0) == static_cast<ssize_t>(size));
  const std::string path = "/proc/self/fd/" + std::to_string(file);

  // The length picks the precision, and whether a part of the rows is kept, as on a rank.
  ReadLimits limits = limits_for(size % 2 == 0 ? Type::f64 : Type::f32);
  if (size % 3 == 0) limits.keep = [](offset_t rows, offset_t, int) { return RowRange{rows / 2, rows}; };
  constexpr std::string_view reader = SPARGO_FUZZED;
  try {
    if (reader == "config") {
      cli::read_config(path);
    } else if (reader == "plain_column" || (reader != "harwell_boeing" && size % 5 < 2)) {
      read_as_columns(path, limits);
    } else {
      read_as_matrix(path, limits);
    }
  } catch (const Error&) {
    require(host.memory().in_use == 0);
  }
  return 0;
}
