#include "direct/factorisation.hpp"

#include "core/error.hpp"
#include "core/log.hpp"
#include "direct/condition.hpp"
#include "direct/host_columns.hpp"
#include "direct/refinement.hpp"
#include "direct/symbolic.hpp"
#include "graph/hash.hpp"

namespace spargo::detail {
namespace {

void check_permutation(const DirectOptions& options, offset_t rows) {
  if (options.permutation.empty()) return;
  if (options.ordering != Ordering::automatic) fail("give an ordering or a permutation, not both");
  if (std::ssize(options.permutation) != rows)
    fail("the permutation has {} entries, and the matrix has {} rows", options.permutation.size(), rows);
  std::vector<bool> is_seen(rows);
  for (const std::int64_t row : options.permutation) {
    if (row < 0 || row >= rows) fail("the permutation holds {}, and the rows are 0 to {}", row, rows - 1);
    if (is_seen[row]) fail("the permutation holds {} twice", row);
    is_seen[row] = true;
  }
}

template <class W>
FactorTask<W> task_for(const Matrix& given, const Matrix& on_host, const FactorSettings& settings) {
  const bool looks = settings.options.kind != Factor::lu &&
                     (settings.symmetry != Symmetry::general || settings.options.kind != Factor::automatic);
  const bool is_hermitian = looks && given.match_by_entries(Mode::adjoint) != Match::none;
  const bool may_be_symmetric = looks && !is_hermitian && is_complex(given.type());
  return {.matrix = arrays_of<W>(on_host),
          .orderings = given.structure()->fill_orderings(),
          .options = settings.options,
          .is_hermitian = is_hermitian,
          .is_symmetric = may_be_symmetric && given.match_by_entries(Mode::transposed) != Match::none,
          .has_single_values = !is_double(given.type()),
          .may_choose_single = settings.may_choose_single};
}

template <class W>
MatrixPtr matrix_from(const HostCsr<W>& csr) {
  return std::make_shared<Matrix>(structure_from(csr.pattern, host_queue()),
                                  as_array(Buffer<W>::from_host(host_queue(), csr.values)));
}

template <class W>
HostCsr<W> with_whole_diagonal(const HostMatrix<W>& matrix) {
  HostCsr<W> whole;
  const auto add = [&](index_t column, W value) {
    whole.pattern.target.push_back(column);
    whole.values.push_back(value);
  };
  for (index_t i = 0; i < matrix.rows(); ++i) {
    offset_t k = matrix.pattern.start[i];
    const offset_t end = matrix.pattern.start[i + 1];
    for (; k < end && matrix.pattern.target[k] < i; ++k) add(matrix.pattern.target[k], matrix.values[k]);
    if (k == end || matrix.pattern.target[k] > i) add(i, 0);
    for (; k < end; ++k) add(matrix.pattern.target[k], matrix.values[k]);
    whole.pattern.start.push_back(std::ssize(whole.values));
  }
  return whole;
}

template <class W>
class FactorisationIn final : public Factorisation {
 public:
  FactorisationIn(const MatrixPtr& matrix, const FactorSettings& settings, const FactorisationIn* old)
      : given_(matrix),
        on_host_(on_host_as<W>(matrix)),
        settings_(settings),
        task_(task_for<W>(*given_, *on_host_, settings_)) {
    FactorTask<W> limited = task_;
    limited.most_multiplications = settings.most_multiplications;
    quick_ = factor(limited, Care::quick, old ? old->quick_.get() : nullptr);
    // With a low threshold, growth can pass for a zero pivot, or hide one.
    if (!quick_->facts.zero_pivots.empty()) turn_careful();
  }

  const MatrixPtr& matrix() const override { return given_; }
  const FactorSettings& settings() const override { return settings_; }
  const FactorFacts& facts() const override { return leading().facts; }

  void solve_once(Mode mode, const Block& b, const Block& x) const override {
    on_host(b, x, [&](ColumnSpan<const W> in, ColumnSpan<W> out) { leading().solve(mode, in, out); });
  }

  void solve_half(Triangle triangle, const Block& b, const Block& x) const override {
    on_host(b, x, [&](ColumnSpan<const W> in, ColumnSpan<W> out) {
      triangle == Triangle::lower ? shown().solve_lower(in, out) : shown().solve_upper(in, out);
    });
  }

  offset_t solve(Mode mode, const Block& b, const Block& x, bool keeps_failures) const override {
    const auto in = HostColumns<W>::to_read(b),
               out = HostColumns<W>::to_write(x, !overlap(b.values, x.values));
    offset_t first_failure = -1;
    constexpr offset_t panel = 32;
    for (offset_t first = 0; first < b.cols && (first_failure < 0 || keeps_failures); first += panel) {
      const offset_t count = std::min(panel, b.cols - first);
      const offset_t failure =
          solve_panel(mode, in.columns().part(first, count), out.columns().part(first, count));
      if (first_failure < 0 && failure >= 0) first_failure = first + failure;
    }
    if (first_failure < 0 || keeps_failures) out.write_back();
    return first_failure;
  }

  LogDeterminant log_determinant() const override {
    LogDeterminant found = trusted().log_determinant();
    if (task_.is_hermitian && found.sign != 0.0) found.sign = found.sign.real() > 0 ? 1 : -1;
    return found;
  }

  bool is_exactly_singular() const override {
    return !facts().zero_pivots.empty() && !with_tiny_pivots().facts.zero_pivots.empty();
  }

  Inertia inertia() const override {
    if (!facts().is_hermitian)
      fail("only Cholesky and LDL factors of a Hermitian matrix have an inertia, and these are {}",
           facts().kind == Factor::lu ? "LU factors" : "of a complex symmetric one");
    if (trusted().facts.kind == Factor::cholesky && facts().zero_pivots.empty())
      return {.positive = given_->rows()};
    return shown().inertia();
  }

  double condition() const override { return estimated_condition(task_.matrix, trusted()); }
  FactorOrder order() const override { return shown().order(); }

  std::array<MatrixPtr, 3> matrices() const override {
    const FactorMatrices<W> all = shown().matrices();
    return {like_given(matrix_from(all.lower)), like_given(matrix_from(all.diagonal)),
            like_given(matrix_from(all.upper_transposed)->in_mode(Mode::transposed))};
  }

  MatrixPtr selected_inverse() const override {
    if (const auto& zeros = shown().facts.zero_pivots; !zeros.empty())
      fail("the matrix has no inverse: the pivot of row {} (counting from 0) is zero, or at rounding level",
           zeros[0]);
    HostCsr<W> wanted = with_whole_diagonal(task_.matrix);
    const Symbolic& symbolic = *shown().symbolic();
    // After a matching, the factors hold only those places of the diagonal that A has.
    const bool lacks_diagonal =
        std::ssize(wanted.values) > given_->entries() && symbolic.row_at != symbolic.column_at;
    if (lacks_diagonal) return factorise(like_given(matrix_from(wanted)), settings_)->selected_inverse();
    wanted.values = shown().selected_inverse(wanted.pattern.view());
    return like_given(matrix_from(wanted)->in_mode(Mode::transposed));
  }

 private:
  using FactorsPtr = std::shared_ptr<const DirectFactors<W>>;

  MatrixPtr like_given(const MatrixPtr& matrix) const {
    return sent_to(*matrix, given_->queue(), given_->type());
  }

  template <class Work>
  static void on_host(const Block& b, const Block& x, const Work& work) {
    const auto in = HostColumns<W>::to_read(b),
               out = HostColumns<W>::to_write(x, !overlap(b.values, x.values));
    work(in.columns(), out.columns());
    out.write_back();
  }

  const DirectFactors<W>& leading() const { return strict_.if_made() ? **strict_.if_made() : *quick_; }

  /// Cholesky in double precision has no choices that could be made with more care.
  bool can_be_more_careful(const DirectFactors<W>& factors) const {
    return &factors == quick_.get() && (factors.facts.kind != Factor::cholesky || factors.facts.is_single);
  }

  const DirectFactors<W>& turn_careful() const {
    if (!can_be_more_careful(*quick_)) return *quick_;
    return *strict_.get([&] {
      return factor<W>(task_, Care::strict, quick_->facts.kind == Factor::lu ? nullptr : quick_.get());
    });
  }

  std::vector<Refined> refine(const DirectFactors<W>& factors, bool doubts_pivots, Mode mode,
                              ColumnSpan<const W> b, ColumnSpan<W> x) const {
    const RefinementGoal goal{epsilon_of(given_->type()), !factors.facts.zero_pivots.empty(), doubts_pivots};
    const RoughSolve<W> rough = [&](ColumnSpan<const W> in, ColumnSpan<W> out) {
      factors.solve(mode, in, out);
    };
    return solve_and_refine(arrays_of<W>(*on_host_->in_mode(mode)), rough, goal, b, x);
  }

  /// An outer method that has diverged passes NaN, which is no fault of the factors.
  static bool is_finite(ColumnSpan<const W> b) {
    for (offset_t j = 0; j < b.count; ++j)
      if (!std::all_of(b[j], b[j] + b.rows, [](W value) { return std::isfinite(std::abs(value)); }))
        return false;
    return true;
  }

  offset_t solve_panel(Mode mode, ColumnSpan<const W> b, ColumnSpan<W> x) const {
    const DirectFactors<W>* factors = &leading();
    std::vector<Refined> results = refine(*factors, false, mode, b, x);
    const auto has_failed = [](const Refined& result) { return result.accuracy == Accuracy::none; };
    if (std::ranges::any_of(results, has_failed) && is_finite(b) && can_be_more_careful(*factors)) {
      factors = &turn_careful();
      results = refine(*factors, false, mode, b, x);
    }
    if (!factors->facts.zero_pivots.empty())
      for (offset_t j = 0; j < b.count; ++j)
        if (has_failed(results[j]) || results[j].relative_residual > std::sqrt(epsilon_of(given_->type())))
          try_tiny_pivots(mode, b.part(j, 1), x[j], results[j]);
    const auto failure = std::ranges::find_if(results, has_failed);
    return failure == results.end() ? -1 : failure - results.begin();
  }

  const DirectFactors<W>& with_tiny_pivots() const {
    return *exact_.get([&] { return factor<W>(task_, Care::exact, &leading()); });
  }

  /// What looked like rounding error may have been a true pivot of a matrix that is only ill-conditioned. If
  /// it was not, x is huge, and its rounding leaves a residual no smaller than the one before.
  void try_tiny_pivots(Mode mode, ColumnSpan<const W> b, W* x, Refined& result) const {
    HostVector<W> trial(b.rows);
    const Refined found = refine(with_tiny_pivots(), true, mode, b, {trial.data(), b.rows, 1})[0];
    // A singular system's residual can be spread over its rows, but cannot fall by more than that.
    const double needed_gain =
        found.accuracy == Accuracy::none ? std::max(2 * static_cast<double>(b.rows), 10.0) : 10;
    if (!(found.relative_residual * needed_gain < result.relative_residual)) return;
    std::ranges::copy(trial, x);
    result = {Accuracy::normwise, found.relative_residual};
  }

  /// Factors that no pivoting has made doubtful. Where refinement converges, they are nearer to A than any
  /// singular matrix is, so they have its inertia and the sign of its determinant.
  const DirectFactors<W>& trusted() const {
    return *trusted_.get([&] {
      if (!can_be_more_careful(leading())) return &leading();
      if (quick_->facts.has_forced_pivots) return &turn_careful();
      const index_t rows = task_.matrix.rows();
      HostVector<W> b(rows), x(rows);
      for (index_t i = 0; i < rows; ++i)
        b[i] = (static_cast<double>(scrambled(i) >> 11) * 0x1p-52 - 1) / quick_->scales.row[i];
      const bool converges =
          refine(*quick_, true, Mode::plain, {b.data(), rows, 1}, {x.data(), rows, 1})[0].accuracy !=
          Accuracy::none;
      return converges ? quick_.get() : &turn_careful();
    });
  }

  /// It is chosen once, so that the factors, their order and the half solves always go together.
  const OpenFactors<W>& shown() const {
    if (const auto* open = dynamic_cast<const OpenFactors<W>*>(&trusted())) return *open;
    return dynamic_cast<const OpenFactors<W>&>(
        *by_fronts_.get([&] { return factor<W>(task_, Care::strict, nullptr); }));
  }

  MatrixPtr given_, on_host_;
  FactorSettings settings_;
  FactorTask<W> task_;
  FactorsPtr quick_;
  Lazy<FactorsPtr> strict_, exact_, by_fronts_;
  Lazy<const DirectFactors<W>*> trusted_;
};

class InverseByFactors final : public ShapedOperator {
 public:
  InverseByFactors(const FactorisationPtr& factors, IfUnsolved if_unsolved)
      : ShapedOperator(*factors->matrix()), factors_(factors), if_unsolved_(if_unsolved) {}

  void append(Program& program, Mode mode, const Block& x, const Block& y) const override {
    program.call([factors = factors_, warns = if_unsolved_ == IfUnsolved::warn, mode, x, y] {
      if (factors->solve(mode, x, y, true) >= 0 && warns)
        warn("The factors found no solution for the result of inverse(), so that may be wrong.");
    });
  }

  // So that GMRES keeps each result, which saves a solve and does not trust two of them to agree.
  bool is_fixed() const override { return false; }

 private:
  FactorisationPtr factors_;
  IfUnsolved if_unsolved_;
};

Choice kind_choice(Factor& kind) {
  return one_of(kind, "kind of factors", {"auto", "cholesky", "ldl", "lu"});
}
Choice ordering_choice(Ordering& ordering) {
  return one_of(ordering, "ordering", {"auto", "amd", "nd", "natural"});
}

}  // namespace

FactorisationPtr factorise(const MatrixPtr& matrix, const FactorSettings& settings,
                           const Factorisation* old) {
  check_permutation(settings.options, matrix->rows());
  return with_double_of(matrix->type(), [&]<class W>() -> FactorisationPtr {
    return std::make_shared<FactorisationIn<W>>(matrix, settings,
                                                dynamic_cast<const FactorisationIn<W>*>(old));
  });
}

FactorCost predicted_cost(const MatrixPtr& matrix) {
  return with_double_of(matrix->type(), [&]<class W>() {
    return predicted_cost(task_for<W>(*matrix, *on_host_as<W>(matrix), {}));
  });
}

OperatorPtr inverse_by(const FactorisationPtr& factors, IfUnsolved if_unsolved) {
  return std::make_shared<InverseByFactors>(factors, if_unsolved);
}

OptionList direct_options(DirectOptions& options) {
  return {
      {"kind",
       kind_choice(options.kind),
       {},
       "The factorisation. auto takes the first that suits the matrix"},
      {"ordering",
       ordering_choice(options.ordering),
       {},
       "Approximate minimum degree, nested dissection, or the rows as they are numbered"},
      {"precision",
       one_of(options.precision, "precision", {"auto", "single", "double"}),
       {},
       "Of the factors. Solves are refined to that of the matrix, and auto takes single where that saves "
       "much time"},
  };
}

std::string_view to_string(Factor kind) { return kind_choice(kind).names.at(static_cast<std::size_t>(kind)); }
std::string_view to_string(Ordering ordering) {
  return ordering_choice(ordering).names.at(static_cast<std::size_t>(ordering));
}

}  // namespace spargo::detail
