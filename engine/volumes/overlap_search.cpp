#include "engine/volumes/overlap_search.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "runtime/core/bytes.hpp"

namespace sinoflow::engine {
namespace {

/// Of an axis of a slice.
Range inner_part(std::size_t length) {
  const std::size_t margin = length * 17 / 100;
  return {margin, length - margin};
}

struct PairSums {
  void add(double a, double b) {
    count += 1;
    first += a;
    second += b;
    first_squares += a * a;
    second_squares += b * b;
    products += a * b;
  }

  // Each is `count` times the variance or the covariance.
  double first_spread() const { return first_squares - first * first / count; }
  double second_spread() const { return second_squares - second * second / count; }
  double joint_spread() const { return products - first * second / count; }

  double count = 0;
  double first = 0;
  double second = 0;
  double first_squares = 0;
  double second_squares = 0;
  double products = 0;
};

double correlation_of(double joint, double first, double second) {
  return first > 0 && second > 0 ? joint / std::sqrt(first * second) : 0;
}

/// Calls `see` with up to 32 pairs of slices, spread over the overlap.
void for_each_pair(const CoarseVolume& first, const CoarseVolume& second, std::ptrdiff_t offset,
                   const auto& see) {
  const Range overlap = overlap_at(offset, first.slices, second.slices);
  for (std::size_t slice = overlap.begin; slice < overlap.end; slice += divide_up(overlap.size(), 32))
    see(first.slice(slice), second.slice(slice - offset));
}

/// What is the same in all slices, as a cylinder is, fits at any offset. So each cell's own mean is left out.
double correlation_of_changes(const CoarseVolume& first, const CoarseVolume& second, std::ptrdiff_t offset) {
  std::vector<PairSums> cells(first.cells);
  for_each_pair(first, second, offset, [&](std::span<const float> one, std::span<const float> other) {
    for (std::size_t cell = 0; cell < cells.size(); ++cell) cells[cell].add(one[cell], other[cell]);
  });
  const auto total = [&](double (PairSums::*spread)() const) {
    return std::transform_reduce(cells.begin(), cells.end(), 0.0, std::plus(), std::mem_fn(spread));
  };
  // Below this, the changes are those of rounding.
  const double least = 1e-12 * std::transform_reduce(cells.begin(), cells.end(), 0.0, std::plus(),
                                                     std::mem_fn(&PairSums::first_squares));
  return correlation_of(total(&PairSums::joint_spread), total(&PairSums::first_spread) + least,
                        total(&PairSums::second_spread) + least);
}

}  // namespace

std::size_t reduce_slice(std::span<const float> slice, Shape volume, PlaneShift shift,
                         std::span<float> cells) {
  const Range rows = inner_part(volume.angles);
  const Range columns = inner_part(volume.columns);
  const std::size_t down = std::min<std::size_t>(rows.size(), 32);
  const std::size_t across = std::min<std::size_t>(columns.size(), 32);
  const auto share = [](Range all, std::size_t index, std::size_t count) {
    return Range{all.begin + all.size() * index / count, all.begin + all.size() * (index + 1) / count};
  };
  for (std::size_t cell = 0; cell < down * across; ++cell) {
    const Range own_rows = share(rows, cell / across, down);
    const Range own_columns = share(columns, cell % across, across);
    double sum = 0;
    for (std::size_t y = own_rows.begin; y < own_rows.end; ++y) {
      const std::span<const float> line =
          slice.subspan((y - shift.y) * volume.columns + own_columns.begin - shift.x, own_columns.size());
      sum += std::reduce(line.begin(), line.end());
    }
    cells[cell] = std::isfinite(sum)
                      ? static_cast<float>(sum / static_cast<double>(own_rows.size() * own_columns.size()))
                      : 0;
  }
  return down * across;
}

Range overlap_at(std::ptrdiff_t offset, std::size_t first, std::size_t second) {
  const auto within = [](std::ptrdiff_t slice) {
    return static_cast<std::size_t>(std::max<std::ptrdiff_t>(slice, 0));
  };
  return Range{0, first}.overlap({within(offset), within(offset + static_cast<std::ptrdiff_t>(second))});
}

bool shows_detail(const CoarseVolume& volume, Range slices) {
  const CoarseVolume part{slices.size(), volume.cells, volume.means.subspan(slices.begin * volume.cells)};
  return slices.size() >= 6 && correlation_of_changes(part, part, 1) > 0.7;
}

std::optional<OverlapMatch> best_offset(const CoarseVolume& first, const CoarseVolume& second,
                                        OffsetRange range) {
  struct Trial {
    OverlapMatch match;
    double score;
  };
  std::vector<Trial> peaks;
  std::vector<Trial> trials;
  for (std::ptrdiff_t offset = range.first; offset <= range.last; ++offset) {
    const std::size_t overlap = overlap_at(offset, first.slices, second.slices).size();
    if (overlap < least_overlap) continue;
    const double correlation = correlation_of_changes(first, second, offset);
    // Fisher's measure tells 0.99 from 0.999, and a few slices agree by chance more easily than many.
    const double weight = std::sqrt(static_cast<double>(std::min<std::size_t>(overlap, 8)) / 8);
    trials.push_back({{offset, correlation}, std::atanh(std::clamp(correlation, 0.0, 1 - 1e-9)) * weight});
  }
  for (std::size_t index = 0; index < trials.size(); ++index) {
    const bool rises = index == 0 || trials[index].score > trials[index - 1].score;
    const bool falls = index + 1 == trials.size() || trials[index].score >= trials[index + 1].score;
    if (rises && falls) peaks.push_back(trials[index]);
  }
  std::ranges::sort(peaks, std::greater(), &Trial::score);
  if (peaks.empty() || peaks[0].match.correlation < 0.4) return std::nullopt;
  const OverlapMatch best = peaks[0].match;
  const bool has_rival = std::ranges::any_of(peaks, [&](const Trial& peak) {
    return std::abs(peak.match.offset - best.offset) > 2 && 1.4 * peak.score > peaks[0].score;
  });
  // At the end of the range, a better one may lie beyond.
  const bool is_inside = range.first < best.offset && best.offset < range.last;
  return has_rival || !is_inside ? std::nullopt : std::optional(best);
}

LevelMatch match_levels(const CoarseVolume& first, const CoarseVolume& second, std::ptrdiff_t offset) {
  PairSums sums;
  for_each_pair(first, second, offset, [&](std::span<const float> one, std::span<const float> other) {
    for (std::size_t cell = 0; cell < one.size(); ++cell) sums.add(one[cell], other[cell]);
  });
  LevelMatch match{.correlation =
                       correlation_of(sums.joint_spread(), sums.first_spread(), sums.second_spread())};
  // In a uniform sample, the spreads are those of the noise.
  if (match.correlation > 0.95) match.gain = std::sqrt(sums.first_spread() / sums.second_spread());
  match.offset = (sums.first - match.gain * sums.second) / sums.count;
  return match;
}

PlaneShift shift_between(std::span<const float> first, std::span<const float> second, Shape volume) {
  const Range rows = inner_part(volume.angles);
  const Range columns = inner_part(volume.columns);
  const auto reach = static_cast<std::ptrdiff_t>(std::min({rows.begin, columns.begin, std::size_t{12}}));
  const std::size_t stride = divide_up(std::max(rows.size(), columns.size()), 160);
  const auto misfit = [&](PlaneShift shift) {
    PairSums sums;
    for (std::size_t y = rows.begin; y < rows.end; y += stride) {
      for (std::size_t x = columns.begin; x < columns.end; x += stride)
        sums.add(first[y * volume.columns + x], second[(y - shift.y) * volume.columns + x - shift.x]);
    }
    return 1 - correlation_of(sums.joint_spread(), sums.first_spread(), sums.second_spread());
  };
  PlaneShift best;
  double least = 0.7 * misfit(best);
  for (std::ptrdiff_t y = -reach; y <= reach; ++y) {
    for (std::ptrdiff_t x = -reach; x <= reach; ++x) {
      if (const double own = misfit({y, x}); own < least)
        std::tie(least, best) = std::pair(own, PlaneShift{y, x});
    }
  }
  return best;
}

}  // namespace sinoflow::engine
