// A set-up learns only step by step which kernels it needs, and would compile some fifty of them in turn.

#include "solver/rehearsal.hpp"

#include "core/log.hpp"
#include "core/threads.hpp"
#include "solver/driver.hpp"
#include "sparse/product.hpp"
#include "sparse/triangular/schedule.hpp"

namespace spargo::detail {
namespace {

/// Diffusion along a line, with enough rows for several levels of multigrid, in scales that differ.
MatrixPtr sample_matrix(Type type) {
  constexpr index_t rows = 1500;
  const auto conductivity = [](index_t face) { return face < rows / 2 ? 1.0 : 1e4; };
  Graph pattern;
  std::vector<double> values;
  for (index_t row = 0; row < rows; ++row) {
    for (index_t column = std::max(row - 1, 0); column < std::min(row + 2, rows); ++column) {
      pattern.target.push_back(column);
      values.push_back(column == row ? conductivity(row) + conductivity(row + 1)
                                     : -conductivity(std::max(row, column)));
    }
    pattern.start.push_back(std::ssize(values));
  }
  const Array wide = as_array(Buffer<double>::from_host(host_queue(), values));
  return std::make_shared<Matrix>(structure_from(pattern, host_queue()),
                                  evaluated(host_queue(), convert(wide, type)));
}

bool has_triangles(Precond precond) {
  return precond == Precond::ilu0 || precond == Precond::ic0 || precond == Precond::iluk ||
         precond == Precond::ilut || precond == Precond::block_ilu || precond == Precond::ssor ||
         precond == Precond::schwarz;
}

/// The one to rehearse. Those that need more than a matrix are built from multigrid, which auto favours too.
Precond stand_in(const Options& options, offset_t rows) {
  if (options.method == Method::jacobi) return options.precond;
  if (options.precond == Precond::automatic) return rows > 10000 ? Precond::amg : Precond::jacobi;
  return options.precond == Precond::schur || options.precond == Precond::ams ? Precond::amg
                                                                              : options.precond;
}

}  // namespace

void rehearse(Lookahead& ahead, Type type, Method method, Precond precond) {
  log(Level::info, "rehearsing on the host, to list the kernels for {}", ahead.device().info().name);
  const MatrixPtr matrix = sample_matrix(type);
  const Setup setup(matrix, {.method = method, .precond = precond, .rtol = 0.1, .max_iters = 50}, nullptr,
                    Rows::examined);
  if (precond == Precond::amg) look_ahead_to_products(ahead, type);
  if (has_triangles(precond)) look_ahead_to_triangles(ahead, type);
  solve(setup, Mode::plain, constant_array(host_queue(), type, matrix->rows(), 1),
        constant_array(host_queue(), type, matrix->rows(), 0));
}

std::future<void> start_compiling_for(const LinearOperator& matrix, const Options& options) {
  constexpr int least_threads = 4;  // With fewer, the kernels that turn out not to be needed would cost time.
  Context& context = matrix.queue()->context();
  const bool is_sparse = dynamic_cast<const SparseOperator*>(&matrix) != nullptr;
  // OpenCL's drivers compile one program at a time, and the direct solver knows its kernels beforehand.
  if (context.capabilities().dialect != Dialect::cuda || !is_sparse || options.method == Method::direct ||
      options.precond == Precond::custom || thread_count() < least_threads)
    return {};
  const Type type = matrix.type();
  const Method method = options.method;
  const Precond precond = stand_in(options, matrix.rows());
  if (!context.is_first_time(
          fmt::format("{} with {} in {}", to_string(method), to_string(precond), suffix_of(type))))
    return {};
  return std::async(std::launch::async, [&context, type, method, precond, longest = matrix.rows()] {
    Lookahead ahead(context, longest);
    rehearse(ahead, type, method, precond);
    ahead.compile();
  });
}

}  // namespace spargo::detail
