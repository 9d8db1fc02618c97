#include "dual/derivative.hpp"

#include "core/error.hpp"
#include "mpi/split_assembly.hpp"

namespace spargo::mpi {

using detail::Access, detail::fail;

template <Value T>
DualSparseMatrix<T>::DualSparseMatrix(const Pattern& pattern, const DualVector<T>& values) {
  const detail::SplitPtr& rows = Access::inner(pattern)->structure->rows;
  together(rows, [&] {
    const detail::DualArray& given = Access::inner(values);
    if (const int first = from_each_rank(rows, given.count)[0]; given.count != first)
      fail("its values have {} tangents, and those of rank 0 have {}", given.count, first);
    for (int k = -1; k < given.count; ++k)
      parts_.emplace_back(pattern, Access::make<Vector<T>>(k < 0 ? given.value : tangent_of(given, k), true));
  });
}

template <Value T>
const SparseMatrix<T>& DualSparseMatrix<T>::tangent(int k) const {
  if (k < 0 || k >= tangents()) fail("there is no tangent {} among {}", k, tangents());
  return parts_[1 + k];
}

template <Value T>
DualExpression<T> DualSparseMatrix<T>::times(const detail::DualTerm& x) const {
  using namespace detail;
  const auto product = [parts = parts_](int part, const Term& input) {
    return Access::inner(parts[part])->formula(Mode::plain, input);
  };
  const auto prepare = [=, is_dual = tangents() > 0](Program& program) {
    const DualArray input = in_memory(program.queue(), x);
    return Parts{product(0, input.value), [=](int k) {
                   const Term of_a = is_dual ? product(1 + k, input.value) : Term(),
                              of_x = input.count > 0 ? product(0, tangent_of(input, k)) : Term();
                   return of_a && of_x ? of_a + of_x : of_a ? of_a : of_x;
                 }};
  };
  return Access::make<DualExpression<T>>(
      made({product(0, x.value()), common_count(tangents(), x.count()), prepare}));
}

template <Value T>
DualReport solve(const Solver<T>& solver, const DualSparseMatrix<T>& A,
                 const std::type_identity_t<DualVector<T>>& b, DualVector<T>& x) {
  using namespace detail;
  const auto setup = Access::inner(solver)->get();
  const SplitMatrixPtr& matrix = Access::inner(A.value());
  return together(matrix->structure()->rows, [&] {
    check_is_solvers(setup->given_sparse(), matrix);
    const auto times = [&](const DualTerm& value) {
      return dual_term_of(A * Access::make<DualExpression<T>>(value));
    };
    return solve_forward(*setup, A.tangents(), times, Access::inner(b), Access::inner(x));
  });
}

template <Value T>
struct Pullback<T>::State {
  std::shared_ptr<const detail::SplitAssembly> assembly;
  std::shared_ptr<const detail::Setup> setup;
  detail::Array x;  ///< By the columns' Numbering.

  std::vector<Gradient<T>> gradients(const detail::Block& of_x) const {
    const detail::SplitStructure& structure = *assembly->structure;
    check_same_split(structure.rows, of_x.row_split);
    std::vector<Gradient<T>> all;
    for (const auto& [lambda, report] : solve_adjoints(*setup, of_x)) {
      const detail::Array values = evaluated(structure.queue(), gradient_on(*structure.strip(), lambda, x));
      Gradient<T>& gradient = all.emplace_back();
      gradient.b = Access::make<Vector<T>>(lambda, false);
      gradient.values = Access::make<Vector<T>>(assembly->in_given_order(values), false);
      gradient.report = report;
    }
    return all;
  }
};

template <Value T>
Pullback<T>::Pullback(const Solver<T>& solver, const Pattern& pattern, const Vector<T>& x) {
  using namespace detail;
  const SplitStructure& structure = *Access::inner(pattern)->structure;
  together(structure.rows, [&] {
    const auto setup = Access::inner(solver)->get();
    const auto* matrix = dynamic_cast<const SplitMatrix*>(setup->given_sparse());
    if (!matrix || !matrix->structure()->holds(structure))
      fail("a Pullback needs the pattern of the solver's own sparse matrix");
    check_same_split(structure.rows, Access::inner(x).split);
    const Array copy = evaluated(structure.queue(), Access::inner(x));
    inner_ = std::make_shared<State>(
        State{Access::inner(pattern), setup, structure.columns.around(copy, structure.route.carry(copy))});
  });
}

template <Value T>
Gradient<T> Pullback<T>::gradient(const Vector<T>& of_x) const {
  return together(inner_->setup->given_split(), [&] {
    const detail::Array& given = Access::inner(of_x);
    return std::move(inner_->gradients(as_block(contiguous_on(queue_of(given), given))).front());
  });
}

template <Value T>
std::vector<Gradient<T>> Pullback<T>::gradients(const DenseMatrix<T>& of_x) const {
  return together(inner_->setup->given_split(), [&] { return inner_->gradients(Access::inner(of_x)); });
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define SPARGO_INSTANTIATE(T)                                                                      \
  template class DualSparseMatrix<T>;                                                              \
  template DualReport solve<T>(const Solver<T>&, const DualSparseMatrix<T>&, const DualVector<T>&, \
                               DualVector<T>&);                                                    \
  template class Pullback<T>;
// NOLINTEND(bugprone-macro-parentheses)
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE

}  // namespace spargo::mpi
