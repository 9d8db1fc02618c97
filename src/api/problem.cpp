#include "api/problem.hpp"

#include "api/conversions.hpp"
#include "api/options.hpp"
#include "io/formats.hpp"
#include "solver/option_table.hpp"
#include "solver/solver.hpp"

#include <numeric>

namespace spargo::api {

using detail::Block, detail::Columns, detail::MatrixPtr, detail::ReadLimits, detail::RowRange;

struct Problem::Contents {
  const Team& team;
  Options options;
  Precision precision;

  std::int64_t rows = 0, entries = 0;  ///< Of the whole.
  detail::SplitPtr split = nullptr;
  bool is_complex = false;
  std::string source_of_b = "the matrix file's own";

  // This process's rows of each.
  MatrixPtr matrix = nullptr;
  std::vector<MatrixPtr> dA = {};
  Columns b = {}, x0 = {}, db = {};
  Columns coordinates = {};  ///< Those of a generated problem.

  RowRange own() const { return split ? own_range(*split) : RowRange{0, rows}; }
  std::int64_t tangents() const { return std::max(std::ssize(dA), db.cols); }
  ReadLimits value_limits() const { return {detail::largest_of(value_type(precision, false))}; }

  ReadLimits in_shares(ReadLimits limits) const {
    limits.readers = team.readers();
    return limits;
  }

  Columns read_columns(const std::string& path, const ReadLimits& limits) const {
    return detail::load_columns(path, in_shares(limits), rows, own());
  }

  Columns ones() const {
    return {constant_array(detail::host_queue(), Type::f64, own().size(), 1), own().size(), 1};
  }

  /// Those that are not the outer solver's own are an inner one's.
  void check_names(const ProblemFiles& files) const {
    const std::vector<OptionInfo> outer = list_options();
    for (const auto& [name, source] : files.options)
      if (std::ranges::find(outer, name, &OptionInfo::name) == outer.end())
        fail("{} cannot be given, since an inner solver's matrix has rows of its own", name);
  }

  void check_sources(const ProblemFiles& files) const {
    for (const auto& path : {std::optional(files.matrix), files.b, files.x0, files.db})
      if (path) team.check_source(*path);
    for (const std::string& path : files.dA) team.check_source(path);
    for (const auto& [name, source] : files.options)
      if (ProblemFiles::is_file(name, source)) team.check_source(source);
  }

  void read_matrix(const ProblemFiles& files) {
    // Coordinates are read later, so the shares must suit nodes of 2 and of 3 unknowns.
    const std::int64_t named_node =
        options.amg.block_size.value_or(files.options.contains("amg.coordinates") ? 6 : 1);
    std::int64_t cols = 0;
    ReadLimits limits = value_limits();
    limits.keep = [&](std::int64_t height, std::int64_t width, int node) {
      rows = height;
      cols = width;
      if (const int size = options.amg.block_size.value_or(1); height % size != 0)
        fail("amg.block_size is {}, which does not divide the {} rows of the matrix", size, height);
      split = team.share_out(height, std::lcm<std::int64_t>(node, named_node));
      return own();
    };
    const detail::Problem read = detail::load_problem(files.matrix, in_shares(limits));
    if (rows != cols)
      fail("{}: the matrix is {} x {}, and only a square one can be solved", files.matrix, rows, cols);
    matrix = read.matrix;
    b = read.right_sides;
    coordinates = read.coordinates;
  }

  void read_sides(const ProblemFiles& files) {
    if (files.b) {
      b = read_columns(*files.b, value_limits());
      source_of_b = *files.b;
    } else if (b.cols == 0) {
      b = ones();
      source_of_b = "all ones";
    }
    if (!files.x0) return;
    x0 = read_columns(*files.x0, value_limits());
    if (x0.cols != b.cols) fail("{}: it has {} columns, and b has {}", *files.x0, x0.cols, b.cols);
  }

  void read_tangents(const ProblemFiles& files) {
    for (const std::string& path : files.dA) {
      ReadLimits limits = value_limits();
      limits.keep = [&](std::int64_t height, std::int64_t width, int) {
        if (height != rows || width != rows)
          fail("{}: it is {} x {}, and the matrix is {} x {}", path, height, width, rows, rows);
        return own();
      };
      dA.push_back(detail::load_problem(path, in_shares(limits)).matrix);
    }
    if (files.db) {
      db = read_columns(*files.db, value_limits());
      if (!dA.empty() && db.cols != std::ssize(dA))
        fail("{}: it has {} columns, and there are {} of --dA; give one of each for each tangent", *files.db,
             db.cols, dA.size());
    }
    if (tangents() > 0 && b.cols != 1)
      fail("derivatives need one right-hand side, and b has {} columns", b.cols);
  }

  /// They have a row for each node.
  Columns read_coordinates(const std::string& path) const {
    ReadLimits limits;
    limits.keep = [&](std::int64_t nodes, std::int64_t axes, int) {
      if (nodes * axes != rows)
        fail("{}: amg.coordinates is {} x {}, which gives {} unknowns; the matrix has {} rows", path, nodes,
             axes, nodes * axes, rows);
      return axes > 0 ? RowRange{own().first / axes, own().end / axes} : RowRange{};
    };
    return detail::load_columns(path, in_shares(limits));
  }

  Columns read_option(const std::string& name, const std::string& source) const {
    if (!ProblemFiles::is_file(name, source)) return ones();
    if (name == "ams.coordinates") return detail::load_columns(source, {});
    return name == "amg.coordinates" ? read_coordinates(source) : read_columns(source, {});
  }

  /// A block that two ranks share is cut in two.
  void confine_to_own_rows(detail::RowOffsets& offsets) const {
    if (offsets.empty()) return;
    if (offsets.back() != rows)
      fail("the blocks' offsets end at {}, and must end at the matrix's {} rows", offsets.back(), rows);
    for (std::int64_t& offset : offsets) offset = std::clamp(offset, own().first, own().end) - own().first;
    offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
  }

  void complete_options(const ProblemFiles& files) {
    const auto set = [](ColumnSet& option, const Columns& columns) {
      Access::inner(option) = Block{columns.values, columns.rows, columns.cols};
    };
    for (const detail::OptionGroup& group : detail::option_groups(options)) {
      for (const detail::Option& option : group.options) {
        if (const auto* offsets = std::get_if<detail::RowOffsets*>(&option.member))
          confine_to_own_rows(**offsets);
        const auto file = files.options.find(group.prefix() + std::string(option.name));
        if (file == files.options.end()) continue;
        if (const auto* own = std::get_if<AnyMatrix*>(&option.member)) {
          Access::inner(**own) = detail::load_problem(file->second, value_limits()).matrix;
        } else {
          set(*std::get<ColumnSet*>(option.member), read_option(file->first, file->second));
        }
      }
    }
    // A generated problem's own coordinates serve where the options give nothing of the kind.
    AmgOptions& amg = options.amg;
    const bool describes_nodes =
        amg.block_size || amg.coordinates.cols() > 0 || amg.near_null_space.cols() > 0;
    if (!describes_nodes && coordinates.cols > 0) set(amg.coordinates, coordinates);
  }

  bool has_complex_values() const {
    std::vector<Type> types = {matrix->type(), b.values.type, x0.values.type, db.values.type};
    for (const MatrixPtr& tangent : dA) types.push_back(tangent->type());
    return std::ranges::any_of(types, [](Type type) { return detail::is_complex(type); });
  }

  /// Zeros where none were read.
  Block on_device(const detail::QueuePtr& queue, const Columns& columns, std::int64_t cols) const {
    const Type type = value_type(precision, is_complex);
    const std::int64_t own_rows = own().size();
    Block block{columns.cols > 0 ? sent_to(columns.values, queue, type)
                                 : constant_array(queue, type, detail::dense_size(own_rows, cols), 0),
                own_rows, cols};
    block.row_split = split;
    return block;
  }

  detail::OperatorPtr moved_to_device(const detail::QueuePtr& queue, MatrixPtr& own_rows) const {
    own_rows = sent_to(*own_rows, queue, value_type(precision, is_complex));
    detail::OperatorPtr whole = team.joined(std::move(own_rows), split);
    detail::host_queue()->context().pool().trim();
    return whole;
  }
};

Problem::Problem(const ProblemFiles& files, Options options, Precision precision, const Team& team)
    : contents_(new Contents{team, std::move(options), precision}) {
  Contents& own = *contents_;
  own.check_names(files);
  own.check_sources(files);
  own.read_matrix(files);
  own.read_sides(files);
  own.read_tangents(files);
  own.complete_options(files);
  own.entries = sum_over_ranks(own.split, own.matrix->entries());
  own.is_complex = own.has_complex_values();
}

Problem::~Problem() = default;

std::int64_t Problem::rows() const { return contents_->rows; }
std::int64_t Problem::entries() const { return contents_->entries; }
std::int64_t Problem::right_hand_sides() const { return contents_->b.cols; }
bool Problem::is_complex() const { return contents_->is_complex; }
const std::string& Problem::source_of_b() const { return contents_->source_of_b; }

Density Problem::density(std::int64_t most_squares_along_a_side) const {
  const std::int64_t size = std::max<std::int64_t>(rows(), 1);
  const std::int64_t side = std::min(size, most_squares_along_a_side);
  Density density{size, side, std::vector<std::int64_t>(side * side)};
  const detail::GraphView pattern = graph_of(*contents_->matrix->structure());
  const std::int64_t first = contents_->own().first;
  for (detail::index_t row = 0; row < pattern.vertices(); ++row)
    for (const detail::index_t column : pattern.neighbours(row))
      ++density.count[(first + row) * side / size * side + column * side / size];
  contents_->team.add_up(density.count);
  return density;
}

Problem::Reports Problem::solve(const Device& device, const std::optional<std::string>& x_file,
                                const std::optional<std::string>& dx_file) {
  Contents& own = *contents_;
  const detail::QueuePtr& queue = Access::queue(device);
  const auto setup = set_up(own.moved_to_device(queue, own.matrix), own.options, nullptr);
  const Block x = own.on_device(queue, own.x0, own.b.cols);
  Reports reports{checked_solve(*setup, Mode::plain, own.on_device(queue, own.b, own.b.cols), x)};
  if (x_file) own.team.write(*x_file, x);
  if (own.tangents() == 0) return reports;

  // A dx = db − dA x, where each dA has a pattern of its own.
  const Block dx = own.on_device(queue, {}, own.tangents());
  const Block sides = own.on_device(queue, own.db, own.tangents());
  for (std::int64_t k = 0; k < std::ssize(own.dA); ++k) {
    const detail::Array side = column_of(sides, k);
    evaluate(side, side - own.moved_to_device(queue, own.dA[k])->formula(Mode::plain, column_of(x, 0)));
  }
  reports.tangents = checked_solve(*setup, Mode::plain, sides, dx, shares_for_derivatives(*setup, sides));
  if (dx_file) own.team.write(*dx_file, dx);
  return reports;
}

}  // namespace spargo::api
