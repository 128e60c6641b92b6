#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/show/drawings.hpp"
#include "engine/show/text.hpp"

namespace xlog {
namespace {

constexpr std::size_t most_lines = 6;
constexpr double plot_left = 52;
constexpr double plot_right = 500;
constexpr double plot_top = 10;
constexpr double plot_bottom = 180;

struct PlotPoint {
  double first_round;
  double last_round;
  double rows;  // In each of those rounds, on average.
};

double total_of(const DeltaSeries* series) { return std::accumulate(series->rows.begin(), series->rows.end(), 0.0); }

std::vector<PlotPoint> points_of(const DeltaSeries& series, std::uint64_t rounds) {
  std::vector<PlotPoint> points;
  const std::uint64_t step = series.rounds_each;
  for (std::uint64_t at = 0; at < rounds && at / step <= series.rows.size(); at += step) {
    const std::uint64_t count = std::min(step, rounds - at);
    const double rows = at / step < series.rows.size() ? series.rows[at / step] : 0;
    points.push_back({static_cast<double>(at + 1), static_cast<double>(at + count), rows / static_cast<double>(count)});
  }
  return points;
}

// 1, 2 or 5 times a power of ten, so that about `count` steps reach `most`.
double tick_step(double most, double count) {
  const double rough = std::max(1.0, most / count);
  const double power = std::pow(10, std::floor(std::log10(rough)));
  return power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
}

struct PlotScale {
  double rounds;
  std::vector<double> ticks;  // Of the rows, from zero up.
  bool logarithmic;

  double x(double round) const {
    return plot_left + (plot_right - plot_left) * (round - 1) / std::max(1.0, rounds - 1);
  }
  double y(double rows) const { return plot_bottom - (plot_bottom - plot_top) * level(rows) / level(ticks.back()); }
  double level(double rows) const { return !logarithmic || rows < 1 ? rows : 1 + std::log10(rows); }
};

// It is logarithmic where a small relation would otherwise lie flat on the axis.
PlotScale scale_for(const std::vector<const DeltaSeries*>& shown, std::uint64_t rounds) {
  double most = 1;
  for (const DeltaSeries* series : shown) {
    for (const PlotPoint& point : points_of(*series, rounds)) most = std::max(most, point.rows);
  }
  const bool uneven = !shown.empty() && total_of(shown[0]) > 30 * total_of(shown.back());
  PlotScale scale{static_cast<double>(rounds), {0}, uneven && most > 100};
  while (scale.ticks.back() < most - 1e-6) {
    const double last = scale.ticks.back();
    scale.ticks.push_back(scale.logarithmic ? std::max(1.0, 10 * last) : last + tick_step(most, 4));
  }
  return scale;
}

std::string axes(const PlotScale& scale) {
  std::string text;
  for (const double rows : scale.ticks) {
    text += fmt::format(R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text class="end" x="{3}" y="{4:.1f}">{5}</text>)",
                        plot_left, scale.y(rows), plot_right, plot_left - 7, scale.y(rows) + 4, brief_count(rows));
  }
  const double round_step = tick_step(scale.rounds, 7);
  for (int tick = round_step == 1 ? 1 : 0; tick * round_step <= scale.rounds; ++tick) {
    const double round = std::max(1.0, tick * round_step);
    text += fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", scale.x(round), plot_bottom + 17, brief_count(round));
  }
  return text + fmt::format(R"(<text x="{}" y="{}">round</text>)", (plot_left + plot_right) / 2, plot_bottom + 34);
}

std::string line_svg(const std::vector<PlotPoint>& points, const PlotScale& scale, const std::string& name) {
  std::string line;
  std::string dots;
  for (const PlotPoint& point : points) {
    const double x = scale.x((point.first_round + point.last_round) / 2);
    line += fmt::format("{:.1f},{:.1f} ", x, scale.y(point.rows));
    if (scale.rounds > 64) continue;
    dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.6"><title>{}, round {}: {}</title></circle>)", x,
                        scale.y(point.rows), name, point.first_round, rows_text(std::llround(point.rows)));
  }
  return fmt::format(R"(<polyline points="{}"><title>{}</title></polyline>{})", line, name, dots);
}

}  // namespace

std::string draw_deltas(const StratumStatistics& stratum) {
  std::vector<const DeltaSeries*> shown;
  for (const DeltaSeries& series : stratum.deltas) {
    if (!series.rows.empty()) shown.push_back(&series);
  }
  std::ranges::stable_sort(shown, std::greater{}, total_of);
  const std::size_t hidden = shown.size() - std::min(shown.size(), most_lines);
  shown.resize(shown.size() - hidden);
  const PlotScale scale = scale_for(shown, stratum.rounds);
  std::string lines;
  std::string legend;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const std::string name = html_text(shown[i]->relation);
    lines.insert(
        0, fmt::format(R"(<g class="c{}">{}</g>)", i, line_svg(points_of(*shown[i], stratum.rounds), scale, name)));
    legend += fmt::format(R"(<span><i class="c{}"></i>{} <small>{}</small></span>)", i, name,
                          rows_text(std::llround(total_of(shown[i]))));
  }
  if (scale.logarithmic) legend += "<span><small>logarithmic scale</small></span>";
  if (hidden != 0) legend += fmt::format("<span><small>{} smaller ones are not shown</small></span>", hidden);
  return fmt::format(R"(<svg class="plot" viewBox="0 0 520 220" role="img" aria-label="New rows by round">{}{}</svg>)"
                     R"(<p class="legend">{}</p>)",
                     axes(scale), lines, legend);
}

}  // namespace xlog
