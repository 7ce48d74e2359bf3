#include "methods/centre/survey/bands.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace sinoflow::methods {
namespace {

/// Zingers are brighter than both neighbours by more than this attenuation.
constexpr float zinger_depth = 0.15F;

/// In place, into the first columns.
void clean_and_bin(std::span<float> line, std::size_t bin) {
  constexpr std::size_t run = 64;
  // At the ends, a zinger cannot be told from the edge of the sample.
  float before = line[0];
  for (std::size_t first = 0; first < line.size(); first += run) {
    const std::size_t count = std::min(run, line.size() - first);
    float around[run + 2];
    around[0] = before;
    std::copy_n(&line[first], count, around + 1);
    around[count + 1] = first + count < line.size() ? line[first + count] : around[count];
    before = around[count];
    for (std::size_t x = 0; x < count; ++x) {
      const float least = std::min(around[x], around[x + 2]);
      line[first + x] = around[x + 1] < least - zinger_depth ? least : around[x + 1];
    }
  }
  if (bin == 1) return;
  for (std::size_t x = 0; x < line.size() / bin; ++x) {
    float sum = 0;
    for (std::size_t k = 0; k < bin; ++k) sum += line[x * bin + k];
    line[x] = sum / static_cast<float>(bin);
  }
}

void add_weighted(std::span<const float> line, const std::vector<float>& weights, std::span<float> sums) {
  for (std::size_t x = 0; x < sums.size(); ++x) sums[x] += weights[x] * line[x];
}

}  // namespace

Bands::Bands(Layout layout, std::span<float> memory) : layout_(std::move(layout)), memory_(memory) {
  std::ranges::fill(memory_.first(layout_.floats()), 0.0F);
}

double Bands::middle_row(std::size_t band, std::size_t column) const {
  const std::size_t middle = layout_.shape.rows / 2;
  const auto row = static_cast<double>(layout_.rows[band]);
  const double from_axis =
      to_detector(static_cast<double>(column)) - layout_.axis.column_at(row - static_cast<double>(middle));
  return row -
         from_axis * std::tan((layout_.tilts.empty() ? layout_.axis.tilt : layout_.tilts[band]) * one_degree);
}

Range Bands::rows_of(std::size_t band) const {
  const auto [top, bottom] = std::minmax({middle_row(band, 0), middle_row(band, layout_.columns() - 1)});
  const auto reach = static_cast<double>(layout_.reach);
  const auto within = [&](double row) {
    return static_cast<std::size_t>(std::clamp(row, 0.0, static_cast<double>(layout_.shape.rows - 1)));
  };
  return {within(std::floor(top - reach + 1)), within(std::ceil(bottom + reach - 1)) + 1};
}

std::vector<std::size_t> Bands::rows_to_read() const {
  std::set<std::size_t> rows;
  for (std::size_t band = 0; band < layout_.rows.size(); ++band) {
    const Range range = rows_of(band);
    for (std::size_t row = range.begin; row < range.end; ++row) rows.insert(row);
  }
  return {rows.begin(), rows.end()};
}

// The window is a smooth step down on either side, whose values a row apart add up to the same wherever it
// lies. The detector's first and last row stand in for those beyond them.
std::vector<Bands::Share> Bands::shares_of(std::size_t row) const {
  const auto reach = static_cast<double>(layout_.reach);
  const auto here = static_cast<double>(row);
  std::vector<Share> shares;
  for (std::size_t band = 0; band < layout_.rows.size(); ++band) {
    if (!rows_of(band).contains(row)) continue;
    Share& share = shares.emplace_back(
        Share{band, std::vector<float>(layout_.columns()), std::vector<float>(layout_.columns())});
    const double left = middle_row(band, 0);
    const double rise = middle_row(band, 1) - left;
    for (std::size_t x = 0; x < layout_.columns(); ++x) {
      const double middle = left + rise * static_cast<double>(x);
      const double first = std::max(std::ceil(middle - reach), row == 0 ? -HUGE_VAL : here);
      const double last = std::min(middle + reach, row + 1 == layout_.shape.rows ? HUGE_VAL : here);
      for (int step = 0; first + step <= last; ++step) {
        const double offset = (first + step - middle) / reach;
        const double t = std::abs(offset);
        share.of_value[x] += static_cast<float>((1 - t * t * (3 - 2 * t)) / reach);
        share.of_slope[x] += static_cast<float>(6 * offset * (1 - t) / (reach * reach - 1 + 1e-9));
      }
    }
  }
  return shares;
}

void Bands::add(std::span<const Share> shares, std::size_t view, std::span<float> line) const {
  clean_and_bin(line, layout_.bin);
  for (const Share& share : shares) {
    add_weighted(line, share.of_value, values(share.band, view));
    if (layout_.has_slopes) add_weighted(line, share.of_slope, slopes(share.band, view));
  }
}

}  // namespace sinoflow::methods
