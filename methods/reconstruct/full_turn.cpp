#include "methods/reconstruct/full_turn.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/core/acquisition.hpp"

namespace sinoflow::methods {
namespace {

double offset_from_middle(double axis, std::size_t columns) {
  return std::abs(axis - (static_cast<double>(columns) - 1) / 2);
}

}  // namespace

AngleCoverage coverage_of(const Angles& angles, double period, std::size_t columns) {
  // Two angles count as one if they move the rim of the view by less than a quarter of a pixel.
  return cover_circle(angles, period, 0.5 / static_cast<double>(columns));
}

bool turns_fully(const Angles& angles, std::size_t columns) {
  const AngleCoverage turn = coverage_of(angles, 2 * std::numbers::pi, columns);
  return turn.widest_gap < std::clamp(3 * turn.mean_gap, 30 * one_degree, 90 * one_degree);
}

bool is_offset(double axis, std::size_t columns) {
  // Nearer to the middle, equal weights have the least noise, and the padding stands in for what is lost.
  return offset_from_middle(axis, columns) > static_cast<double>(columns) / 32;
}

std::optional<std::size_t> size_for_offset_axis(const Angles& angles, std::size_t columns, double axis) {
  if (!is_offset(axis, columns) || !turns_fully(angles, columns)) return std::nullopt;
  const auto width = static_cast<double>(columns);
  return static_cast<std::size_t>(std::round(width + std::min(2 * offset_from_middle(axis, columns), width)));
}

}  // namespace sinoflow::methods
