// Additive Schwarz with overlap. R copies each subdomain's unknowns, one subdomain after the other, and B is
// the block diagonal matrix of their principal submatrices. The symmetric form is Rᵀ B⁻¹ R. The restricted
// one (Cai and Sarkis, 1999) is R̃ᵀ B⁻¹ R, where R̃ has zeros for the overlap.
//
// One inner solver takes all of B, so the subdomains share each launch, and the device solves them side by
// side.

#include "core/error.hpp"
#include "core/threads.hpp"
#include "device/host_memory.hpp"
#include "graph/subgraph.hpp"
#include "precond/coarse_space.hpp"
#include "precond/dense_rows.hpp"
#include "precond/each_rank.hpp"
#include "precond/row_blocks.hpp"
#include "ranks/overlap.hpp"
#include "ranks/split_toolbox.hpp"
#include "sparse/nodes.hpp"

namespace spargo::detail {
namespace {

/// P B⁻¹ R, where the prolongation P is Rᵀ or R̃ᵀ.
class AdditiveSchwarz final : public ShapedOperator {
 public:
  AdditiveSchwarz(const LinearOperator& matrix, SparseOperatorPtr restriction, OperatorPtr local_solves,
                  SparseOperatorPtr prolongation)
      : ShapedOperator(matrix),
        restriction_(std::move(restriction)),
        prolongation_(std::move(prolongation)),
        local_solves_(std::move(local_solves)) {
    restriction_->pack();
    prolongation_->pack();
  }

  bool is_fixed() const override { return local_solves_->is_fixed(); }

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    const bool is_plain = mode == Mode::plain;
    const Mode transfer_mode = is_plain ? Mode::plain : Mode::transposed;  // Both hold only ones.
    const Array local_x = program.temporary(local_x_, type(), local_solves_->height(), x.columns);
    const Array local_y = program.temporary(local_y_, type(), local_solves_->height(), x.columns);
    program.assign(local_x, (is_plain ? restriction_ : prolongation_)->formula(transfer_mode, x));
    local_solves_->append(program, mode, local_x, local_y);
    program.assign(y, (is_plain ? prolongation_ : restriction_)->formula(transfer_mode, local_y));
  }

 private:
  SparseOperatorPtr restriction_, prolongation_;
  OperatorPtr local_solves_;
  ScratchSlot local_x_, local_y_;
};

/// The subdomains, one after the other, on the host.
struct Decomposition {
  std::vector<index_t> row_in_matrix;     ///< For each row of B.
  std::vector<index_t> own_row;           ///< For each row of A, the row of B in the subdomain that owns it.
  Graph pattern;                          ///< Of B.
  std::vector<offset_t> entry_in_matrix;  ///< For each nonzero of B.
};

/// The rows of each subdomain. Too much overlap is refused as soon as the first ones show it.
std::vector<std::vector<index_t>> grow_subdomains(const Matrix& matrix, const GraphView& graph,
                                                  const std::vector<offset_t>& bounds, int overlap) {
  // Each nonzero is held in the subgraphs, in the decomposition and in B.
  const double bytes_per_nonzero = 36.0 + static_cast<double>(size_of(matrix.type()));
  const double bytes_per_row =
      bytes_per_nonzero * (1 + static_cast<double>(matrix.entries()) / std::max(graph.vertices(), 1));
  std::vector<std::vector<index_t>> subdomains(bounds.size() - 1);
  std::atomic<offset_t> rows_so_far = 0;
  parallel_tasks(std::ssize(subdomains), [&](offset_t k) {
    check_host_memory("the overlapping subdomains", bytes_per_row * static_cast<double>(rows_so_far));
    subdomains[k] =
        with_overlap(graph, static_cast<index_t>(bounds[k]), static_cast<index_t>(bounds[k + 1]), overlap);
    rows_so_far += std::ssize(subdomains[k]);
  });
  if (rows_so_far > largest_index)
    fail("the subdomains have {} rows together, and one device takes {}; lower schwarz.overlap",
         rows_so_far.load(), largest_index);
  return subdomains;
}

Decomposition decompose(const MatrixPtr& matrix, const std::vector<offset_t>& bounds, int overlap) {
  // A dense row would put all unknowns into the overlap.
  const StructurePtr sparse_part = without_dense_rows(matrix)->own_block()->structure();
  const StructurePtr whole = sent_to(matrix->structure(), host_queue());
  const StructurePtr connections =
      sparse_part == matrix->structure() ? whole : sent_to(sparse_part, host_queue());
  const auto subdomains = grow_subdomains(*matrix, graph_of(*connections), bounds, overlap);
  std::vector<Subgraph> blocks(subdomains.size());
  parallel_tasks(std::ssize(blocks),
                 [&](offset_t k) { blocks[k] = induced_subgraph(graph_of(*whole), subdomains[k]); });

  Decomposition all;
  for (std::size_t k = 0; k < subdomains.size(); ++k) {
    const auto first_row = static_cast<index_t>(all.row_in_matrix.size());
    const offset_t first_entry = all.pattern.start.back();
    for (const index_t row : subdomains[k]) {
      const bool is_own = row >= bounds[k] && row < bounds[k + 1];
      if (is_own) all.own_row.push_back(static_cast<index_t>(all.row_in_matrix.size()));
      all.row_in_matrix.push_back(row);
    }
    const Subgraph block = std::move(blocks[k]);
    for (const offset_t end : std::span(block.graph.start).subspan(1))
      all.pattern.start.push_back(first_entry + end);
    for (const index_t column : block.graph.target) all.pattern.target.push_back(first_row + column);
    all.entry_in_matrix.insert(all.entry_in_matrix.end(), block.edge.begin(), block.edge.end());
  }
  return all;
}

/// Where `auto` takes it, each rank factors its own rows with their overlap.
bool is_chosen_automatically(const PreconditionerInput& input) {
  return input.options.precond == Precond::automatic;
}

/// Of this rank's rows.
std::vector<offset_t> subdomain_bounds(const PreconditionerInput& input) {
  const SchwarzOptions& options = input.options.schwarz;
  const MatrixPtr own = input.csr();
  const offset_t total = input.matrix->height().total();
  const bool is_hermitian = input.matrix->is_hermitian();
  if (own->rows() == 0) return {0};
  offset_t size =
      options.size.value_or(is_chosen_automatically(input) ? total : default_subdomain_size(total));
  if (!options.size && options.offsets.empty()) {
    if (input.matrix->height().split)
      size = divide_up(own->rows(), std::max<offset_t>(own->rows() / size, 1));
    // An inner multigrid needs the unknowns of a node to stay together.
    const int node = unknowns_per_node(*own, is_hermitian);
    size = divide_up(size, node) * node;
  }
  return block_bounds(*own, options.offsets, size).to_host();
}

class Schwarz final : public Analysis {
 public:
  explicit Schwarz(const PreconditionerInput& input)
      : inner_solver_(input.make_inner_solver()),
        coarse_solver_(input.make_inner_solver()),
        bounds_(subdomain_bounds(input)) {
    const SparseOperator& matrix = *input.matrix;
    const SplitPtr split = matrix.height().split;
    const int layers = input.options.schwarz.overlap;
    if (split)
      overlap_.emplace(*as_split(matrix)->structure(),
                       *as_split(*without_dense_rows(input.matrix))->structure(),
                       most_over_ranks(split, layers));

    std::vector<offset_t> bounds = bounds_;
    for (offset_t& bound : bounds) bound += overlap_ ? overlap_->rows().below() : 0;
    const Decomposition all = decompose(with_ghost_rows(matrix), bounds, layers);
    blocks_ = structure_from(all.pattern, matrix.queue());
    entry_in_matrix_ = Buffer<offset_t>::from_host(matrix.queue(), all.entry_in_matrix);

    const Extent copies = extent_like(split, blocks_->rows());
    const List copied(all.row_in_matrix.begin(), all.row_in_matrix.end());
    List own(all.own_row.begin(), all.own_row.end());
    for (offset_t& row : own) row += split ? copies.split->first() : 0;
    restriction_ = selection_matrix(matrix, copies.split, matrix.height(),
                                    overlap_ ? overlap_->rows().global(copied) : copied);
    restricted_prolongation_ = selection_matrix(matrix, split, copies, own);
  }

  Preconditioner take_values(const PreconditionerInput& input) const override {
    const SchwarzOptions& options = input.options.schwarz;
    const SparseOperator& matrix = *input.matrix;
    const SplitPtr split = matrix.height().split;
    Preconditioner result = local_solves(input);
    if (!result.op)
      return failed(
          result.failure,
          "In the subdomains, whose rows are counted one subdomain after the other: " + result.note);

    const bool is_symmetric = on_any_rank(
        split, options.variant == SchwarzVariant::symmetric ||
                   (options.variant == SchwarzVariant::automatic && input.demand != Demand::nothing));
    result.op = std::make_shared<AdditiveSchwarz>(
        matrix, restriction_, result.op,
        is_symmetric ? restriction_->transposed() : restricted_prolongation_);
    result.for_other_values = nullptr;
    result.is_singular = false;
    const offset_t subdomains = sum_over_ranks(split, std::ssize(bounds_) - 1);
    result.note = fmt::format(
        "{} Schwarz on {} subdomain{}, found on the host, with {:.3g} times the rows of A. In each: {}",
        is_symmetric ? "Symmetric" : "Restricted", subdomains, subdomains == 1 ? "" : "s",
        static_cast<double>(restriction_->height().total()) /
            std::max(static_cast<double>(matrix.height().total()), 1.0),
        result.note);
    if (!on_any_rank(split, options.coarse_space || is_chosen_automatically(input)) || subdomains == 0)
      return result;
    return with_coarse_space(result, input, bounds_, *coarse_solver_);
  }

 private:
  MatrixPtr with_ghost_rows(const SparseOperator& matrix) const {
    return overlap_ ? overlap_->matrix(*as_split(matrix)) : matrix.own_block();
  }

  Preconditioner local_solves(const PreconditionerInput& input) const {
    Options inner = input.options.schwarz.inner.get();
    if (!names_a_solver(inner) && is_chosen_automatically(input)) inner.method = Method::direct;
    if (!names_a_solver(inner))
      inner.precond = input.demand != Demand::nothing ? Precond::ic0 : Precond::ilu0;
    const Array values = evaluated(
        blocks_->queue(), at_positions(with_ghost_rows(*input.matrix)->values(), as_array(entry_in_matrix_)));
    const auto build = [&](const MatrixPtr& blocks) {
      return inner_solver_->take_values(blocks, inner, input.demand);
    };
    return on_each_rank(restriction_->height().split, std::make_shared<Matrix>(blocks_, values), build,
                        is_chosen_automatically(input));
  }

  std::unique_ptr<const InnerSolver> inner_solver_, coarse_solver_;
  std::vector<offset_t> bounds_;
  std::optional<Overlap> overlap_;  ///< Across ranks.
  StructurePtr blocks_;
  Buffer<offset_t> entry_in_matrix_;
  SparseOperatorPtr restriction_, restricted_prolongation_;
};

OptionList schwarz_options(Options& options) {
  SchwarzOptions& own = options.schwarz;
  return {
      {"size", &own.size, from_to(1, largest_index), "The rows in a subdomain, before its overlap",
       "a 64th of all, and at least 256, in whole nodes"},
      offsets_option(own.offsets, largest_index),
      {"overlap", &own.overlap, from_to(0, 100), "The layers of neighbours that each subdomain takes on"},
      {"variant",
       one_of(own.variant, "Schwarz variant", {"auto", "restricted", "symmetric"}),
       {},
       "What becomes of the results in the overlap: restricted drops them, and symmetric adds them up. auto "
       "is symmetric for cg and minres"},
      {"inner", &own.inner, {}, "The solver on the subdomains", "ilu0, or ic0 for cg and minres"},
      {"coarse_space",
       &own.coarse_space,
       {},
       "Adds a second level, which has the near-null vectors of amg on each subdomain"},
  };
}

void check_schwarz(const Options& options) {
  check_size_or_offsets("schwarz", options.schwarz.size, options.schwarz.offsets);
}

bool may_be_symmetric(const Options& options) {
  return options.schwarz.variant != SchwarzVariant::restricted;
}

}  // namespace

PreconditionerKind schwarz_preconditioner() {
  return {.name = "schwarz",
          .summary = "Additive Schwarz on overlapping blocks of rows, with any solver on them",
          .scope = Scope::overlapping,
          .keeps_symmetry = may_be_symmetric,
          .options = schwarz_options,
          .check = check_schwarz,
          .analyse = analyse_as<Schwarz>};
}

}  // namespace spargo::detail
