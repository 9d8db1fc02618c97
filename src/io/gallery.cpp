// Generated problems. Each is a function that lists one row, so any range of rows can be made on its own.

#include "core/threads.hpp"
#include "io/formats.hpp"
#include "io/numbers.hpp"
#include "kernels/scan.hpp"
#include "sparse/assembly.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace spargo::detail {
namespace {

using Row = std::vector<std::pair<offset_t, double>>;  // Columns ascend.
using Point = std::array<offset_t, 3>;

/// The SplitMix64 finaliser (Steele, Lea and Flood, 2014).
std::uint64_t mix(std::uint64_t bits) {
  bits += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// In [0, 1), the same for the same two numbers.
double uniform(offset_t a, offset_t b) { return static_cast<double>(mix(mix(a) + b) >> 11) * 0x1p-53; }

/// Gives a row, whose columns include its own, symmetric random weights and a dominant diagonal.
void weigh_randomly(offset_t i, Row& row) {
  double diagonal = 0.001;
  for (auto& [j, value] : row) {
    value = -(0.5 + uniform(std::min(i, j), std::max(i, j)));
    if (j != i) diagonal -= value;
  }
  for (auto& [j, value] : row)
    if (j == i) value = diagonal;
}

template <class ListRow>
MatrixPtr from_rows(RowRange kept, offset_t cols, const ListRow& list_row) {
  const offset_t rows = kept.size();
  constexpr offset_t piece = 1024;
  const auto for_each_row = [&](const auto& use) {
    parallel_tasks(divide_up(rows, piece), [&](offset_t p) {
      Row row;
      for (offset_t i = p * piece; i < std::min(rows, (p + 1) * piece); ++i) {
        row.clear();
        list_row(kept.first + i, row);
        use(i, row);
      }
    });
  };
  const QueuePtr host = host_queue();
  const auto start = Buffer<offset_t>::zeros(host, rows + 1);
  for_each_row([&](offset_t i, const Row& row) { start.data()[i] = std::ssize(row); });
  exclusive_scan(start);
  const Buffer<index_t> column(host, start.data()[rows]);
  const Array values = make_array(host, Type::f64, column.size());
  for_each_row([&, value = buffer_of<double>(values).data()](offset_t i, const Row& row) {
    offset_t k = start.data()[i];
    for (const auto& entry : row) {
      column.data()[k] = static_cast<index_t>(entry.first);
      value[k++] = entry.second;
    }
  });
  return std::make_shared<Matrix>(std::make_shared<Structure>(cols, start, column), values);
}

/// n nodes along each of 2 or 3 axes, numbered with x fastest.
struct Grid {
  offset_t n;
  int axes;
  RowRange kept;  ///< The rows to make.

  offset_t nodes() const { return axes == 2 ? n * n : n * n * n; }
  Point point(offset_t node) const { return {node % n, node / n % n, node / (n * n)}; }
  offset_t node(const Point& p) const { return p[0] + n * (p[1] + n * p[2]); }
  bool has(const Point& p) const {
    return std::min({p[0], p[1], p[2]}) >= 0 && std::max({p[0], p[1], p[2]}) < n;
  }

  /// Calls visit(point) for the nodes at most `reach` steps from p along each axis, p too, in order.
  template <class Visit>
  void for_each_near(const Point& p, offset_t reach, const Visit& visit) const {
    const auto low = [&](int axis) { return std::max<offset_t>(p[axis] - reach, 0); };
    const auto high = [&](int axis) { return axis < axes ? std::min(p[axis] + reach, n - 1) : 0; };
    for (offset_t z = low(2); z <= high(2); ++z)
      for (offset_t y = low(1); y <= high(1); ++y)
        for (offset_t x = low(0); x <= high(0); ++x) visit(Point{x, y, z});
  }
};

/// A 5- or 7-point operator with zero on the boundary. coupling(p, q, axis) is p's weight for neighbour q.
template <class Coupling>
MatrixPtr star(const Grid& grid, bool random, const Coupling& coupling) {
  return from_rows(grid.kept, grid.nodes(), [&](offset_t i, Row& row) {
    const Point p = grid.point(i);
    double diagonal = 0;
    const auto couple = [&](int axis, offset_t step) {
      Point q = p;
      q[axis] += step;
      diagonal += coupling(p, q, axis);
      if (grid.has(q)) row.emplace_back(grid.node(q), -coupling(p, q, axis));
    };
    for (int axis = grid.axes - 1; axis >= 0; --axis) couple(axis, -1);
    const std::size_t own = row.size();
    row.emplace_back(i, 0);
    for (int axis = 0; axis < grid.axes; ++axis) couple(axis, 1);
    row[own].second = diagonal;
    if (random) weigh_randomly(i, row);
  });
}

double unit_coupling(const Point&, const Point&, int) { return 1; }

MatrixPtr jump(const Grid& grid) {
  const auto coefficient = [&](const Point& p) {
    return (4 * p[0] / grid.n + 4 * p[1] / grid.n + 4 * p[2] / grid.n) % 2 ? 1e4 : 1.0;
  };
  return star(grid, false, [&](const Point& p, const Point& q, int) {
    const double a = coefficient(p), b = grid.has(q) ? coefficient(q) : a;
    return 2 * a * b / (a + b);
  });
}

MatrixPtr box(const Grid& grid, offset_t unknowns) {
  return from_rows(grid.kept, grid.nodes() * unknowns, [&](offset_t i, Row& row) {
    grid.for_each_near(grid.point(i / unknowns), 1, [&](const Point& q) {
      for (offset_t k = 0; k < unknowns; ++k) row.emplace_back(grid.node(q) * unknowns + k, 0);
    });
    weigh_randomly(i, row);
  });
}

MatrixPtr cloud(const Grid& grid) {
  const offset_t reach = 2 * (grid.n * grid.n + grid.n + 1),
                 first = std::max<offset_t>(grid.kept.first - reach, 0);
  const Buffer<std::array<double, 3>> places(host_queue(),
                                             std::min(grid.kept.end + reach, grid.nodes()) - first);
  const auto place = [ =, all = places.data() ](offset_t node) -> auto& { return all[node - first]; };
  for (offset_t i = first; i < first + places.size(); ++i)
    for (int axis = 0; axis < 3; ++axis)
      place(i)[axis] = static_cast<double>(grid.point(i)[axis]) + uniform(-1 - axis, i);
  return from_rows(grid.kept, grid.nodes(), [&](offset_t i, Row& row) {
    grid.for_each_near(grid.point(i), 2, [&](const Point& q) {
      const offset_t j = grid.node(q);
      const double x = place(i)[0] - place(j)[0], y = place(i)[1] - place(j)[1],
                   z = place(i)[2] - place(j)[2];
      if (x * x + y * y + z * z < 1.5 * 1.5) row.emplace_back(j, 0);
    });
    weigh_randomly(i, row);
  });
}

/// R-MAT (Chakrabarti, Zhan and Faloutsos, 2004) with the Graph 500 probabilities, made symmetric.
MatrixPtr rmat(int scale, RowRange kept) {
  constexpr offset_t piece = offset_t{1} << 16;
  const offset_t rows = offset_t{1} << scale, edges = 8 * rows;
  std::vector<std::vector<std::array<index_t, 2>>> found(divide_up(edges, piece));
  parallel_tasks(std::ssize(found), [&](offset_t p) {
    for (offset_t e = p * piece; e < std::min(edges, (p + 1) * piece); ++e) {
      index_t i = 0, j = 0;
      for (int level = 0; level < scale; ++level) {
        const double u = uniform(-1 - level, e);
        i = 2 * i + (u >= 0.76);
        j = 2 * j + ((u >= 0.57 && u < 0.76) || u >= 0.95);
      }
      if (kept.has(i)) found[p].push_back({i, j});
      if (kept.has(j)) found[p].push_back({j, i});
      if (const auto own = static_cast<index_t>(e / 8); e % 8 == 0 && kept.has(own))
        found[p].push_back({own, own});
    }
  });
  offset_t count = 0;
  for (const auto& list : found) count += std::ssize(list);
  const Buffer<index_t> from(host_queue(), count), to(host_queue(), count);
  for (; !found.empty(); found.pop_back()) {
    for (const auto [i, j] : found.back()) {
      from.data()[--count] = i - static_cast<index_t>(kept.first);
      to.data()[count] = j;
    }
  }
  const StructurePtr graph = assemble_coo(kept.size(), rows, from, to).structure;
  return from_rows(
      kept, rows,
      [&, start = graph->row_start().data(), column = graph->column().data()](offset_t i, Row& row) {
        for (offset_t k = start[i - kept.first]; k < start[i - kept.first + 1]; ++k)
          row.emplace_back(column[k], 0);
        weigh_randomly(i, row);
      });
}

/// The stiffness of a unit cube with E = 1 and ν = 0.3, by corner and axis. Bit k of a corner is its k-th
/// coordinate. The integrals of trilinear functions' slopes are products of one-dimensional ones.
double cube_stiffness(int corner_a, int axis_a, int corner_b, int axis_b) {
  const auto integral = [&](int slope_a, int slope_b) {
    double product = 1;
    for (int k = 0; k < 3; ++k) {
      const double a = corner_a >> k & 1 ? 1 : -1, b = corner_b >> k & 1 ? 1 : -1;
      product *= k == slope_a && k == slope_b ? a * b
                 : k == slope_a               ? a / 2
                 : k == slope_b               ? b / 2
                                              : (3 + a * b) / 12;
    }
    return product;
  };
  constexpr double nu = 0.3, lambda = nu / ((1 + nu) * (1 - 2 * nu)), mu = 1 / (2 * (1 + nu));
  const double shear = axis_a == axis_b ? integral(0, 0) + integral(1, 1) + integral(2, 2) : 0;
  return lambda * integral(axis_a, axis_b) + mu * (integral(axis_b, axis_a) + shear);
}

/// The grid's nodes are the free ones, at x = 1 … n. One more layer of elements joins them to a clamped face.
Problem elasticity(const Grid& grid) {
  std::array<std::array<double, 24>, 24> cube = {};
  for (int a = 0; a < 24; ++a)
    for (int b = 0; b < 24; ++b) cube[a][b] = cube_stiffness(a / 3, a % 3, b / 3, b % 3);
  Problem problem{from_rows(grid.kept, 3 * grid.nodes(), [&](offset_t i, Row& row) {
    const Point p = grid.point(i / 3);
    grid.for_each_near(p, 1, [&](const Point& q) {
      const auto low = [&](int axis) {
        return std::max<offset_t>(std::max(p[axis], q[axis]) - 1, axis == 0 ? -1 : 0);
      };
      const auto high = [&](int axis) { return std::min({p[axis], q[axis], grid.n - 2}); };
      for (int axis = 0; axis < 3; ++axis) {
        double sum = 0;
        for (offset_t z = low(2); z <= high(2); ++z)
          for (offset_t y = low(1); y <= high(1); ++y)
            for (offset_t x = low(0); x <= high(0); ++x) {
              const auto corner = [&](const Point& at) {
                return at[0] - x + 2 * (at[1] - y) + 4 * (at[2] - z);
              };
              sum += cube[3 * corner(p) + i % 3][3 * corner(q) + axis];
            }
        row.emplace_back(3 * grid.node(q) + axis, sum);
      }
    });
  })};
  problem.coordinates = {make_array(host_queue(), Type::f64, grid.kept.size()), grid.kept.size() / 3, 3};
  double* coordinate = buffer_of<double>(problem.coordinates.values).data();
  for (int axis = 0; axis < 3; ++axis)
    for (offset_t i = grid.kept.first / 3; i < grid.kept.end / 3; ++i)
      *coordinate++ = static_cast<double>(grid.point(i)[axis] + (axis == 0));
  return problem;
}

struct Kind {
  std::string_view name;
  int axes;  // 0 where N is the logarithm of the rows.
  int unknowns, row_length;
  Problem (*make)(const Grid&);
};

const Kind kinds[] = {
    {"star5", 2, 1, 5, [](const Grid& grid) { return Problem{star(grid, true, unit_coupling)}; }},
    {"star7", 3, 1, 7, [](const Grid& grid) { return Problem{star(grid, true, unit_coupling)}; }},
    {"box27", 3, 1, 27, [](const Grid& grid) { return Problem{box(grid, 1)}; }},
    {"block3", 3, 3, 81, [](const Grid& grid) { return Problem{box(grid, 3)}; }},
    {"cloud", 3, 1, 16, [](const Grid& grid) { return Problem{cloud(grid)}; }},
    {"rmat", 0, 1, 48, [](const Grid& grid) { return Problem{rmat(static_cast<int>(grid.n), grid.kept)}; }},
    {"poisson2d", 2, 1, 5, [](const Grid& grid) { return Problem{star(grid, false, unit_coupling)}; }},
    {"poisson3d", 3, 1, 7, [](const Grid& grid) { return Problem{star(grid, false, unit_coupling)}; }},
    {"jump3d", 3, 1, 7, [](const Grid& grid) { return Problem{jump(grid)}; }},
    {"aniso2d", 2, 1, 5,
     [](const Grid& grid) {
       return Problem{
           star(grid, false, [](const Point&, const Point&, int axis) { return axis == 0 ? 1000.0 : 1.0; })};
     }},
    // The flow is along (1, 1, 1), with a cell Péclet number of 10 on each axis.
    {"convdiff3d", 3, 1, 7,
     [](const Grid& grid) {
       return Problem{star(grid, false, [](const Point& p, const Point& q, int axis) {
         return q[axis] < p[axis] ? 11.0 : 1.0;
       })};
     }},
    {"elasticity3d", 3, 3, 81, elasticity},
};

}  // namespace

Problem make_gallery_problem(std::string_view name_and_size, const ReadLimits& limits) {
  const std::size_t colon = name_and_size.find(':');
  const auto* kind = std::find_if(std::begin(kinds), std::end(kinds), [&](const Kind& known) {
    return known.name == name_and_size.substr(0, colon);
  });
  if (kind == std::end(kinds)) {
    std::string names;
    for (const Kind& known : kinds) names.append(names.empty() ? "" : ", ").append(known.name);
    fail("gallery:{}: there is no such problem; choose from {}", name_and_size, names);
  }
  const offset_t least = kind->name == "elasticity3d" ? 2 : 1;
  const offset_t n =
      colon == std::string_view::npos ? 0 : parse_integer(name_and_size.substr(colon + 1)).value_or(0);
  if (n < least)
    fail("gallery:{}: give a size of {} or more, as in gallery:{}:16", name_and_size, least, kind->name);
  const double rows = kind->unknowns * (kind->axes == 0 ? std::pow(2.0, n) : std::pow(n, kind->axes));
  if (rows > largest_index)
    fail("gallery:{}: {:.3g} rows are past the limit of {}", name_and_size, rows, largest_index);
  const RowRange kept = limits.kept(std::llround(rows), std::llround(rows), kind->unknowns);
  const double bytes = static_cast<double>(kept.size()) * (8 + 12 * kind->row_length),
               limit = static_cast<double>(host_queue()->context().pool().use().limit);
  if (bytes > limit)
    throw OutOfMemory(fmt::format("gallery:{}: it needs about {:.0f} GB, and the host's limit is {:.0f} GB",
                                  name_and_size, bytes / 1e9, limit / 1e9));
  return kind->make({n, kind->axes, kept});
}

}  // namespace spargo::detail
