#include "api/page_plots.hpp"

#include <algorithm>
#include <cmath>

namespace spargo::api {
namespace {

/// The least of 1, 2 or 5 times a power of ten that cuts the span into at most six steps.
std::int64_t tick_step(std::int64_t span) {
  for (std::int64_t power = 1;; power *= 10)
    for (const std::int64_t step : {power, 2 * power, 5 * power})
      if (span <= 6 * step) return step;
}

std::string power_of_ten(std::int64_t exponent) {
  return exponent == 0 ? "1" : fmt::format("1e{}", exponent);
}

class Drawing {
 public:
  Drawing(int width, int height, std::string_view title)
      : svg_(fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">)", width, height, title)) {}

  void add(std::string_view element) { svg_ += element; }
  void line(std::string_view kind, double x1, double y1, double x2, double y2) {
    add(fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", kind, x1, y1, x2, y2));
  }
  void label(double x, double y, std::string_view anchor, std::string_view text) {
    add(fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, text));
  }
  std::string with_caption(std::string_view caption) const {
    return fmt::format(R"({}</svg><p class="faint">{}</p>)", svg_, caption);
  }

 private:
  std::string svg_;
};

/// What diverges runs along the top, so that it does not flatten the rest.
double decades(double residual) {
  constexpr double lowest = -20, highest = 4;
  return std::isnan(residual) ? highest : std::clamp(std::log10(residual), lowest, highest);
}

class ConvergencePlot {
 public:
  ConvergencePlot(std::span<const Report> shown, double target) {
    if (target > 0) take_in(target);
    for (const Report& report : shown) {
      last_ = std::max(last_, report.iterations);
      take_in(report.relative_residual);
      for (const double residual : report.history) take_in(residual);
      for (const Attempt& attempt : report.attempts) take_in(attempt.relative_residual);
    }
    draw_axes();
    if (target > 0) {
      drawing_.line("mark", left, y(decades(target)), right, y(decades(target)));
      drawing_.label(left + 6, y(decades(target)) - 5, "start", "tolerance");
    }
    for (const Report& report : shown) draw_attempts(report);
  }

  const Drawing& drawing() const { return drawing_; }

 private:
  static constexpr double left = 56, right = 540, top = 12, bottom = 290;

  void take_in(double residual) {
    low_ = std::min(low_, static_cast<std::int64_t>(std::floor(decades(residual))));
    high_ = std::max(high_, static_cast<std::int64_t>(std::ceil(decades(residual))));
  }
  double x(std::int64_t iteration) const {
    return left + (right - left) * static_cast<double>(iteration) / static_cast<double>(last_);
  }
  double y(double exponent) const {
    return top + (bottom - top) * (static_cast<double>(high_) - exponent) / static_cast<double>(high_ - low_);
  }

  void draw_axes() {
    for (std::int64_t exponent = low_; exponent <= high_; ++exponent) {
      if (exponent % tick_step(high_ - low_) != 0) continue;
      const double at = y(static_cast<double>(exponent));
      drawing_.line("rule", left, at, right, at);
      drawing_.label(left - 8, at + 4, "end", power_of_ten(exponent));
    }
    drawing_.line("rule", left, bottom, right, bottom);
    for (std::int64_t iteration = 0; iteration <= last_; iteration += tick_step(last_))
      drawing_.label(x(iteration), bottom + 18, "middle", std::to_string(iteration));
    drawing_.label((left + right) / 2, bottom + 38, "middle", "iterations");
  }

  void draw_attempts(const Report& report) {
    constexpr std::int64_t most_points = 2000;
    const std::int64_t step = std::ssize(report.history) / most_points + 1;
    std::int64_t done = 0;
    for (std::size_t k = 0; k < report.attempts.size(); ++k) {
      const Attempt& attempt = report.attempts[k];
      if (attempt.iterations == 0) continue;
      const std::int64_t end = done + attempt.iterations,
                         known = std::min(end, std::ssize(report.history) - 1);
      std::string points;
      // An attempt starts from the x that the one before has left, and not from that one's last estimate.
      const auto residual = [&](std::int64_t at) {
        return at == done && k > 0 ? report.attempts[k - 1].relative_residual : report.history[at];
      };
      for (std::int64_t at = done; at <= known; at = at == known ? at + 1 : std::min(at + step, known))
        points += fmt::format("{:.1f},{:.1f} ", x(at), y(decades(residual(at))));
      const double level = y(decades(attempt.relative_residual));
      drawing_.add(
          fmt::format(R"(<g class="{}"><polyline points="{}"/><circle r="4" cx="{:.1f}" cy="{:.1f}"/>)",
                      colour_of(k), points, x(end), level));
      // Short attempts end close together, so their numbers take turns at three heights.
      if (report.attempts.size() > 1)
        drawing_.label(x(end) + 4, level + 17 + 13 * static_cast<double>(k % 3), "start",
                       std::to_string(k + 1));
      drawing_.add("</g>");
      done = end;
    }
  }

  std::int64_t low_ = -1, high_ = 0, last_ = 1;
  Drawing drawing_{560, 335, "Relative residual by iteration"};
};

}  // namespace

std::string pattern_picture(const Density& density) {
  constexpr int shades = 4;
  const auto& [rows, side, count] = density;
  const double most = std::log1p(*std::max_element(count.begin(), count.end()));
  std::string paths[shades];
  for (std::int64_t cell = 0; cell < side * side; ++cell)
    if (count[cell] > 0)
      paths[static_cast<int>(std::log1p(count[cell]) / most * (shades - 0.01))] +=
          fmt::format("M{} {}.5h1", cell % side, cell / side);
  std::string svg = fmt::format(
      R"(<svg class="pattern" viewBox="0 0 {0} {0}" role="img" aria-label="Where the matrix has entries">)",
      side);
  for (int shade = 0; shade < shades; ++shade)
    svg += fmt::format(R"(<path opacity="{:.1f}" d="{}"/>)", 0.4 + 0.2 * shade, paths[shade]);
  return svg + fmt::format(R"(</svg><p class="faint">{}</p>)", side == rows
                                                                   ? "A square for each stored entry."
                                                                   : "Darker squares hold more entries.");
}

std::string convergence_plot(std::span<const Report> columns, double target) {
  constexpr std::size_t most_lines = 16;
  const std::span shown = columns.first(std::min(columns.size(), most_lines));
  std::string caption = "A dot is the recomputed ‖b − Ax‖ / ‖b‖ after an attempt. ";
  caption += shown[0].history.empty() ? "The option history adds a line through each iteration."
                                      : "Its line is the method's own estimate.";
  if (columns.size() > 1)
    caption += fmt::format(" Right-hand sides shown: {} of {}.", shown.size(), columns.size());
  return ConvergencePlot(shown, target).drawing().with_caption(caption);
}

std::string scales_plot(const std::vector<RowScale>& counts) {
  constexpr double left = 56, right = 540, top = 22, bottom = 130;
  const std::int64_t empty_rows = counts.front().scale == 0 ? counts.front().rows : 0;
  const std::span filled = std::span(counts).subspan(empty_rows > 0 ? 1 : 0);
  if (filled.empty()) return "<p>Every row is empty.</p>";
  const auto exponent_of = [](const RowScale& rows) { return std::llround(std::log10(rows.scale)); };
  const std::int64_t low = exponent_of(filled.front()) - 1, high = exponent_of(filled.back()) + 2;
  const double width = (right - left) / static_cast<double>(high - low);
  const auto x = [&](std::int64_t exponent) { return left + width * static_cast<double>(exponent - low); };
  const auto height = [](std::int64_t rows) { return std::log1p(static_cast<double>(rows)); };
  const double tallest = height(std::ranges::max(filled, {}, &RowScale::rows).rows);

  Drawing drawing(560, 155, "Rows by their largest magnitude");
  for (const RowScale& rows : filled) {
    const double at = x(exponent_of(rows)), summit = bottom - (bottom - top) * height(rows.rows) / tallest;
    drawing.add(fmt::format(
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{} from {}</title></rect>)",
        at + 0.05 * width, summit, 0.9 * width, bottom - summit, rows.rows, power_of_ten(exponent_of(rows))));
    if (width > 40 || filled.size() <= 2)
      drawing.label(at + width / 2, summit - 5, "middle", std::to_string(rows.rows));
  }
  drawing.line("rule", left, bottom, right, bottom);
  for (std::int64_t exponent = low; exponent <= high; ++exponent)
    if (exponent % tick_step(high - low) == 0)
      drawing.label(x(exponent), bottom + 18, "middle", power_of_ten(exponent));

  std::string caption = "The rows by their largest magnitude, with heights on a logarithmic scale.";
  if (const std::int64_t span = high - low - 2; span >= 6)
    caption += fmt::format(
        " They span {} powers of ten, so the small rows hardly show in ‖b − Ax‖. A second test divides each "
        "row by its scale.",
        span);
  if (empty_rows > 0) caption += fmt::format(" Empty rows, which make the matrix singular: {}.", empty_rows);
  return drawing.with_caption(caption);
}

}  // namespace spargo::api
