#include "direct/gpu/device_strategy.hpp"

#include "core/error.hpp"
#include "direct/block_order.hpp"
#include "direct/factors_on_host.hpp"
#include "direct/gpu/device_factors.hpp"
#include "direct/gpu/device_scaling.hpp"
#include "direct/gpu/weak_rows.hpp"
#include "direct/scaling.hpp"
#include "direct/wide_columns.hpp"

namespace spargo::detail {
namespace {

class DeviceStrategy {
 public:
  DeviceStrategy(const MatrixPtr& matrix, const FactorTask& task, Care care, const FactorSet* old)
      : matrix_(matrix),
        queue_(matrix->queue()),
        task_(task),
        care_(care),
        old_(dynamic_cast<const FactorsOnDevice*>(old)),
        diagonal_(matrix->diagonal()),
        request_(task.ordering_request()) {
    // Tensor cores leave nothing to gain by it.
    task_.may_choose_single &= !queue_->context().capabilities().has_double_tensor_cores;
    request_.wants_short_tree = true;
  }

  FactorSetPtr run() {
    Factor kind = task_.first_kind(task_.is_hermitian && all(less(0.0, real(diagonal_))));
    if (old_ && old_->panels().sides() == sides_of(kind)) {
      analysis_ = old_->panels().analysis;
      has_matched_columns_ = analysis_->has_matched_columns;
      postponement_ = analysis_->postponement;
    }
    if (kind == Factor::cholesky) {
      DevicePanels panels = eliminated(kind, scales_for_diagonal(diagonal_));
      if (panels.found[dialect::first_not_positive] == 0) return as_factors(std::move(panels), matrix_);
      if (task_.options.kind == Factor::cholesky) {
        refuse_if_clearly_indefinite(panels);
        return nullptr;
      }
      kind = Factor::ldl;
    }
    return as_factors(with_pivoting(kind), matrix_);
  }

 private:
  static int sides_of(Factor kind) { return kind == Factor::lu ? 2 : 1; }

  /// A matching of the columns would spoil a symmetric pattern. There the order as it comes often does, and
  /// the values need not go to the host at all.
  DevicePanels with_pivoting(Factor kind) {
    // The old matching stays, and so does the scaling that goes with it, as far as it still fits.
    const DeviceScales* start = analysis_ && kind == Factor::lu ? &old_->panels().scales : nullptr;
    DeviceScales scales = equilibrated(*matrix_, kind != Factor::lu, start);
    const auto may_match = [&] {
      return request_.method != Ordering::natural && !has_matched_columns_ &&
             any(less(abs(diagonal_) * as_array(scales.row) * as_array(scales.column), weak_diagonal));
    };
    const auto is_unsymmetric = [&] {
      return kind == Factor::lu && mirrored_share(graph_of(*pattern_on_host())) < nearly_symmetric;
    };

    if (!analysis_ && may_match() && is_unsymmetric()) match_columns(scales);
    std::optional<DevicePanels> panels = eliminated(kind, scales);
    while (panels->is_spoilt() && may_match()) {
      if (is_unsymmetric()) {
        match_columns(scales);
      } else if (!postpone_weak_rows(scales)) {
        break;
      }
      panels.reset();
      analysis_ = nullptr;
      panels = eliminated(kind, scales);
    }
    panels->has_sent_values = on_host_ != nullptr;
    return std::move(*panels);
  }

  const StructurePtr& pattern_on_host() {
    if (!pattern_) pattern_ = sent_to(matrix_->structure(), host_queue());
    return pattern_;
  }

  /// Gives match(matrix), with the values on the host.
  template <class Match>
  auto matched_on_host(const Match& match) {
    if (!on_host_)
      on_host_ = std::make_shared<Matrix>(pattern_on_host(),
                                          sent_to(matrix_->values(), host_queue(), matrix_->type()));
    return with_double_of(matrix_->type(), [&]<class W>() { return match(arrays_of<W>(*on_host_)); });
  }

  void match_columns(DeviceScales& scales) {
    const ScaledMatching matching =
        matched_on_host([&](const auto& matrix) { return scaled_matching(matrix, scales.to_host()); });
    request_.column_of_row = matching.column_of_row;
    scales = {Buffer<double>::from_host(queue_, matching.scales.row),
              Buffer<double>::from_host(queue_, matching.scales.column)};
    has_matched_columns_ = true;
  }

  /// Further than before. Gives false where they can go no further, or where that would cause too much fill.
  bool postpone_weak_rows(const DeviceScales& scales) {
    if (postponement_ == Postponement::after_neighbours) return false;
    postponement_ =
        postponement_ == Postponement::none ? Postponement::after_partner : Postponement::after_neighbours;
    const Symbolic& before = analysis_->symbolic;
    const OrderingRequest request{Ordering::natural, matched_on_host([&](const auto& matrix) {
                                    return with_weak_rows_postponed(before.row_at, matrix, scales.to_host(),
                                                                    postponement_);
                                  })};
    FillOrdering postponed = find_fill_ordering(graph_of(*pattern_on_host()), request, task_.heartbeat());
    constexpr double most_times_the_work = 20;
    if (2 * before.sides * postponed.multiplications > most_times_the_work * before.operations) return false;
    postponed.method = before.ordering;
    ordering_ = std::make_shared<const FillOrdering>(std::move(postponed));
    return true;
  }

  void refuse_if_clearly_indefinite(const DevicePanels& panels) const {
    const offset_t position = matrix_->rows() - panels.found[dialect::first_not_positive];
    const double pivot = to_complex_host(slice(panels.d, position, 1))[0].real();
    if (is_double(panels.type) && pivot < -1e-4) refuse_cholesky(analysis_->symbolic.row_at[position]);
  }

  Type type_for(bool is_single) const {
    return !is_single ? matrix_->type() : is_complex(matrix_->type()) ? Type::c32 : Type::f32;
  }

  std::vector<std::future<void>> start_compiling_for(Type type, Factor kind) const {
    const DirectModules modules{queue_->context(), type};
    return start_compiling(modules.context, {modules.block(kind),
                                             modules.update(),
                                             modules.substitution(1),
                                             modules.panel(),
                                             modules.assembly(),
                                             {dialect::LinkKernels<double>::file, type}});
  }

  DevicePanels eliminated(Factor kind, const DeviceScales& scales) {
    const bool is_surely_single =
        analysis_ ? task_.uses_single(care_, analysis_->symbolic) : task_.must_use_single(care_);
    auto compiling = start_compiling_for(type_for(is_surely_single), kind);
    if (!analysis_) analyse(sides_of(kind));
    task_.check_cost(analysis_->symbolic.operations / 2);
    DevicePanels panels{analysis_, type_for(task_.uses_single(care_, analysis_->symbolic)), kind,
                        kind != Factor::lu && task_.is_hermitian, scales};
    if (is_double(panels.type) == is_surely_single) compiling = start_compiling_for(panels.type, kind);
    eliminate_fronts(panels, *matrix_, task_.zero_level(care_), task_.options.progress);
    return panels;
  }

  /// Level by level where that fits, and otherwise in ever smaller groups of subtrees.
  DeviceSchedule fitting_schedule(const Symbolic& tree) const {
    const MemoryUse use = queue_->context().pool().use();
    const auto limit = static_cast<double>(std::min<std::size_t>(use.limit, queue_->context().info().memory));
    const double room = std::max(limit - static_cast<double>(use.in_use), 0.0);
    const Type type = type_for(task_.uses_single(care_, tree));
    double least_bytes = HUGE_VAL;
    for (const double share : {HUGE_VAL, 1.0 / 8, 1.0 / 32, 1.0 / 128}) {
      DeviceSchedule schedule = place_fronts(tree, share * tree.factor_entries);
      const double bytes = DeviceAnalysis::predicted_bytes(tree, schedule, matrix_->entries()) +
                           bytes_to_eliminate(tree, schedule, matrix_->entries(), type);
      if (bytes <= 0.95 * room && tree.rest.start.back() <= largest_index) return schedule;
      least_bytes = std::min(least_bytes, bytes);
    }
    throw OutOfMemory(fmt::format("the factors need about {:.3g} GB on {}, which has room for {:.3g} GB",
                                  least_bytes / 1e9, queue_->context().info().name, room / 1e9));
  }

  void analyse(int sides) {
    const auto ordering =
        ordering_ ? ordering_ : task_.orderings.of(graph_of(*pattern_on_host()), request_, task_.heartbeat());
    Symbolic symbolic = assembly_tree(*ordering, request_.column_of_row, sides, FrontSize::tiles);
    task_.check_cost(symbolic.operations / 2);
    DeviceSchedule schedule = fitting_schedule(symbolic);
    add_jobs(schedule, sides, blocks_in_update(matrix_->type()));
    map_fronts(symbolic, graph_of(*pattern_on_host()), ordering->has_symmetric_pattern);
    auto analysis = std::make_shared<DeviceAnalysis>(queue_, std::move(symbolic), std::move(schedule));
    analysis->wanted_order = wanted_order(request_, analysis->rows());
    analysis->has_matched_columns = has_matched_columns_;
    analysis->postponement = postponement_;
    analysis_ = std::move(analysis);
  }

  const MatrixPtr& matrix_;
  const QueuePtr& queue_;
  FactorTask task_;
  Care care_;
  const FactorsOnDevice* old_;
  Array diagonal_;
  OrderingRequest request_;
  StructurePtr pattern_;
  std::shared_ptr<const FillOrdering> ordering_;  ///< Only where it is not the request's.
  std::shared_ptr<const DeviceAnalysis> analysis_;
  MatrixPtr on_host_;
  bool has_matched_columns_ = false;
  Postponement postponement_ = Postponement::none;
};

}  // namespace

std::string obstacle_to_factoring(const Context& context) {
  if (!context.info().doubles)
    return fmt::format("{} has no double precision to refine in", context.info().name);
  if (context.capabilities().largest_group < tile_threads)
    return fmt::format("{} has no work-groups of {} threads", context.info().name, tile_threads);
  return {};
}

FactorSetPtr factor_on_device(const MatrixPtr& matrix, const FactorTask& task, Care care,
                              const FactorSet* old) {
  return DeviceStrategy(matrix, task, care, old).run();
}

}  // namespace spargo::detail
