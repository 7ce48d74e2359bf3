#include "loaders/frames/exposures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/core/volume.hpp"

namespace sinoflow::loaders {
namespace {

bool is_usable(double value) { return value > 0 && std::isfinite(value); }

/// Files hold zeros, -1 or NaN where nothing was measured.
bool is_recorded(const ExposureFactor& factor) { return std::ranges::any_of(factor.values, is_usable); }

}  // namespace

ExposureFactor ExposureFactor::of(std::span<const std::size_t> frames, std::size_t count) const {
  ExposureFactor chosen{source};
  if (!is_recorded(*this)) return chosen;
  const auto [least, most] = std::ranges::minmax(values);
  if (values.size() != count && !(most <= least * noticeable_exposure_ratio))
    chosen.fault = fmt::format("{} varies, and has {} values for {} frames", source, values.size(), count);
  for (const std::size_t frame : frames)
    chosen.values.push_back(values.size() == count ? values[frame] : most);

  return chosen;
}

bool Exposures::multiply(const ExposureFactor& of_projections, std::size_t projection_count,
                         const ExposureFactor& of_flats, std::size_t flat_count) {
  if (!is_recorded(of_projections)) return false;
  for (const ExposureFactor* factor : {&of_projections, &of_flats}) {
    if (factor->fault.empty()) continue;
    fault = factor->fault;
    return true;
  }
  std::vector<double> all = of_projections.values;
  const double mean = std::reduce(all.begin(), all.end()) / static_cast<double>(projection_count);
  if (is_recorded(of_flats)) all.insert(all.end(), of_flats.values.begin(), of_flats.values.end());
  if (std::ranges::adjacent_find(all, std::not_equal_to()) == all.end()) return false;
  if (const auto bad = std::ranges::find_if_not(all, is_usable); bad != all.end()) {
    const bool is_flat = std::cmp_greater_equal(bad - all.begin(), projection_count);
    fault =
        fmt::format("{} has no value above 0 for {} {}", (is_flat ? of_flats : of_projections).source,
                    is_flat ? "flat" : "projection", bad - all.begin() - (is_flat ? projection_count : 0));
    return true;
  }
  projections.resize(projection_count, 1);
  flats.resize(flat_count, 1);
  for (std::size_t index = 0; index < all.size(); ++index)
    (index < projection_count ? projections[index] : flats[index - projection_count]) *= all[index] / mean;
  return true;
}

double Exposures::ratio() const {
  if (!fault.empty()) return INFINITY;
  if (projections.empty()) return 1;
  auto [least, most] = std::ranges::minmax(projections);
  for (const double flat : flats)
    std::tie(least, most) = std::pair(std::min(least, flat), std::max(most, flat));
  return most / least;
}

}  // namespace sinoflow::loaders
