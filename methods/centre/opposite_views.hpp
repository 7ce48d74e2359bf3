// A projection is the mirror image, about the axis, of the one half a turn later.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "methods/centre/turn.hpp"
#include "runtime/method/reporter.hpp"

namespace sinoflow::methods {

struct MirrorMatch {
  /// Nothing where the views match badly, or best at an end of the search.
  std::optional<double> column;
  /// Pearson's, of the views and the mirror images of their opposites.
  double correlation = 0;
  /// The correlation against the column.
  std::vector<Curve::Point> curve;

  /// Noise stays below 0.3.
  bool is_good() const { return correlation >= 0.7; }
};

/// Compares the opposite views of one sinogram.
class MirrorSearch {
 public:
  static std::size_t scratch_floats(std::size_t columns) { return 2 * Turn::most_pairs * columns; }

  MirrorSearch(std::span<const float> sinogram, std::size_t columns, std::span<float> scratch)
      : sinogram_(sinogram), columns_(columns), scratch_(scratch) {}

  /// The best axis between two columns.
  MirrorMatch between(double from, double to, std::span<const Turn::Pair> pairs) const;

 private:
  /// The columns that are taken together.
  std::size_t bin() const;
  /// With a bin that starts at every `stride`th column.
  MirrorMatch search(double from, double to, std::span<const Turn::Pair> pairs, std::size_t stride) const;

  std::span<const float> sinogram_;
  std::size_t columns_;
  std::span<float> scratch_;
};

}  // namespace sinoflow::methods
