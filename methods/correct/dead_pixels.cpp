#include "methods/correct/dead_pixels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/core/wording.hpp"

namespace sinoflow::methods {
namespace {

constexpr float least_live_share = 0.1F;
/// On either side.
constexpr std::size_t compared_neighbours = 8;

/// One row of the dark and of a flat.
struct Responses {
  const float* dark;
  const float* flat;
  std::size_t columns;

  float at(std::size_t x) const { return flat[x] - dark[x]; }

  bool is_much_weaker(std::size_t x) const {
    const Range near = Range{x, x + 1}.widened(compared_neighbours, columns);
    std::size_t brighter = 0;
    for (std::size_t other = near.begin; other < near.end; ++other)
      brighter += least_live_share * at(other) > at(x) ? 1 : 0;
    return 2 * brighter >= near.size();
  }
};

}  // namespace

std::optional<std::string> DeadCount::warning(const Shape& shape) const {
  const std::size_t all = shape.rows * shape.columns;
  if (whole_rows == 0 && 100 * pixels <= all) return std::nullopt;
  const std::string rows = whole_rows == 0 ? ""
                                           : fmt::format(", and {} with no live pixel will show nothing",
                                                         counted(whole_rows, "row"));
  return fmt::format("{} of {} pixels are dead{}; check the darks and the flats", pixels, all, rows);
}

DeadCount find_dead_pixels(const References& references, std::size_t row, std::size_t columns,
                           std::span<DeadPixels::Word> bits) {
  std::ranges::fill(bits, 0);
  const DeadPixels found{bits.data(), columns};
  DeadCount count;
  for (std::size_t start = row * columns; start < references.flat.size(); start += references.dark.size()) {
    const Responses responses{&references.dark[row * columns], &references.flat[start], columns};
    float strongest = 0;
    for (std::size_t x = 0; x < columns; ++x) strongest = std::max(strongest, responses.at(x));
    for (std::size_t x = 0; x < columns; ++x) {
      const float own = responses.at(x);
      const bool is_live = own > 0 && std::isfinite(own) &&
                           (own >= least_live_share * strongest || !responses.is_much_weaker(x));
      if (is_live || found.has(x)) continue;
      bits[x / DeadPixels::word_bits] |= DeadPixels::Word{1} << x % DeadPixels::word_bits;
      ++count.pixels;
    }
  }
  count.whole_rows = count.pixels == columns ? 1 : 0;
  return count;
}

}  // namespace sinoflow::methods
