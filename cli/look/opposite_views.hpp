// A projection is the mirror image, about the axis, of the one half a turn later.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/core/angles.hpp"
#include "runtime/core/budget.hpp"

namespace sinoflow {

/// How a scan's projections lie round the circle, in whatever order they were taken.
struct Turn {
  enum class Kind : std::uint8_t { partial, half, full };
  struct Pair {
    std::size_t first;
    std::size_t opposite;
  };

  explicit Turn(const Angles& angles);

  Kind kind = Kind::partial;
  /// In radians: from the first view to the last, and to the next.
  double span = 0;
  double step = 0;
  /// Those of half a turn, by angle, without the one that repeats the first.
  std::vector<std::size_t> half;
  /// Of half a turn there is one, which may fall short of 180 degrees by `miss` radians.
  std::vector<Pair> pairs;
  double miss = 0;
  /// Where it does: a pair that falls shorter, to tell how the miss moves the axis.
  std::vector<Pair> shorter;
  double shorter_miss = 0;
};

struct MirrorAxis {
  double column;
  /// Pearson's, of the views and the mirror images of their opposites.
  double correlation;
};

/// Compares the opposite views of one sinogram.
class MirrorSearch {
 public:
  static Bytes leased_bytes(std::size_t columns);

  MirrorSearch(std::span<const float> sinogram, std::size_t columns, std::span<const Turn::Pair> pairs)
      : sinogram_(sinogram), columns_(columns), pairs_(pairs) {}

  /// The columns that `roughly` takes together.
  std::size_t bin() const;
  /// The best axis between two columns. Nothing where it may lie beyond them.
  std::optional<MirrorAxis> roughly(double from, double to, MemoryBudget& budget) const;
  /// The same next to what `roughly` has found, with bins that start at every column.
  std::optional<MirrorAxis> finely(double near, MemoryBudget& budget) const;

 private:
  std::optional<MirrorAxis> search(double from, double to, std::size_t stride, MemoryBudget& budget) const;

  std::span<const float> sinogram_;
  std::size_t columns_;
  std::span<const Turn::Pair> pairs_;
};

}  // namespace sinoflow
