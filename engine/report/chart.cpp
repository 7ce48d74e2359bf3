#include "engine/report/chart.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace sinoflow::engine {
namespace {

struct ChartAxis {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  /// Gives it a length, if it has none.
  void open() {
    if (low > high) low = high = 0;
    const double least = high == 0 && low == 0 ? 1 : 1e-6 * std::max(std::abs(low), std::abs(high));
    high = std::max(high, low + least);
  }

  double percent(double value) const { return 100 * (value - low) / (high - low); }

  /// Two to six round values.
  std::vector<double> ticks() const {
    const double least_step = (high - low) / 5;
    const double decade = std::pow(10.0, std::floor(std::log10(least_step)));
    const double step = decade * (least_step <= decade       ? 1
                                  : least_step <= 2 * decade ? 2
                                  : least_step <= 5 * decade ? 5
                                                             : 10);
    std::vector<double> values;
    for (auto count = std::llround(std::ceil(low / step)); static_cast<double>(count) * step <= high; ++count)
      values.push_back(static_cast<double>(count) * step);
    return values;
  }
};

void put_chart_grid(Markup& page, const ChartAxis& x, const ChartAxis& y) {
  for (const double tick : y.ticks()) {
    page.put(R"(<line class="grid" x2="100%" y1="{0:.2f}%" y2="{0:.2f}%"/>)"
             R"(<text x="-6" y="{0:.2f}%" dy="4" text-anchor="end">{1:.6g}</text>)",
             100 - y.percent(tick), tick);
  }
  for (const double tick : x.ticks()) {
    page.put(R"(<line class="grid" x1="{0:.2f}%" x2="{0:.2f}%" y2="100%"/>)"
             R"(<text x="{0:.2f}%" y="100%" dy="16" text-anchor="middle">{1:.6g}</text>)",
             x.percent(tick), tick);
  }
}

void put_chart_series(Markup& page, std::span<const Curve::Point> points, bool is_filled, const ChartAxis& x,
                      const ChartAxis& y) {
  if (points.empty()) return;
  std::string corners;
  for (const Curve::Point& point : points)
    corners += fmt::format("{:.2f},{:.2f} ", x.percent(point.x), 100 - y.percent(point.y));
  page.put(R"(<svg viewBox="0 0 100 100" preserveAspectRatio="none">)");
  if (is_filled) {
    page.put(R"(<polygon class="area" points="{:.2f},100 {}{:.2f},100"/>)", x.percent(points.front().x),
             corners, x.percent(points.back().x));
  }
  page.put(R"(<polyline class="series" points="{}"/></svg>)", corners);
}

void put_chart_rules(Markup& page, const Chart& chart, const ChartAxis& x, const ChartAxis& y) {
  // A label gives way to that of a later mark close by.
  constexpr double least_gap_in_percent = 4;
  for (std::size_t index = 0; index < chart.marks.size(); ++index) {
    const double place = x.percent(chart.marks[index].at);
    page.put(R"(<line class="mark" x1="{0:.2f}%" x2="{0:.2f}%" y2="100%"/>)", place);
    if (index + 1 < chart.marks.size() && x.percent(chart.marks[index + 1].at) - place < least_gap_in_percent)
      continue;
    page.put(R"(<text class="mark" x="{:.2f}%" y="-5" text-anchor="{}">{}</text>)", place,
             place > 90 ? "end" : "middle", chart.marks[index].label);
  }
  for (std::size_t index = 0; index < chart.limits.size(); ++index) {
    // On alternate sides, since two may be at one height.
    const bool is_left = index % 2 == 1;
    page.put(R"(<line class="limit" x2="100%" y1="{0:.2f}%" y2="{0:.2f}%"/>)"
             R"(<text class="limit" x="{1}%" y="{0:.2f}%" dy="-5" text-anchor="{2}">{3}</text>)",
             100 - y.percent(chart.limits[index].at), is_left ? 1 : 99, is_left ? "start" : "end",
             chart.limits[index].label);
  }
}

}  // namespace

void put_chart(Markup& page, const Chart& chart) {
  std::vector<Curve::Point> points = chart.points;
  std::erase_if(points, [](const Curve::Point& point) { return !std::isfinite(point.x + point.y); });
  ChartAxis x;
  ChartAxis y;
  for (const Curve::Point& point : points) {
    x.include(point.x);
    y.include(point.y);
  }
  for (const Chart::Rule& mark : chart.marks) x.include(mark.at);
  for (const Chart::Rule& limit : chart.limits) y.include(limit.at);
  if (chart.is_filled) y.include(0);
  x.open();
  y.open();
  const double margin = (y.high - y.low) * (chart.limits.empty() ? 0.05 : 0.14);
  y.high += margin;
  if (!chart.is_filled) y.low -= margin;

  page.put(R"(<div class="chart"><p>{}</p><svg role="img" aria-label="{}">)", chart.y_label,
           chart.description);
  put_chart_grid(page, x, y);
  put_chart_series(page, points, chart.is_filled, x, y);
  put_chart_rules(page, chart, x, y);
  page.put("</svg><p>{}</p></div>\n", chart.x_label);
}

}  // namespace sinoflow::engine
