#pragma once

#include <bit>
#include <cmath>
#include <optional>

#include "engine/job/thumbnail_plan.hpp"
#include "runtime/core/block.hpp"
#include "runtime/core/buffer.hpp"

namespace sinoflow::engine {

/// Where the planes of a volume's thumbnails cross.
struct Crossing {
  std::size_t angle = 0;
  std::size_t row = 0;
  std::size_t column = 0;

  static Crossing middle_of(const Shape& shape) {
    return {shape.angles / 2, shape.rows / 2, shape.columns / 2};
  }
};

/// A coarse copy of a part of a volume, taken from its blocks as they pass, in any order and any number of
/// times. A point of a plane is the mean of the voxels that it stands for, as far as they lie in one slice.
class Thumbnail {
 public:
  /// Without a `pattern`, blocks of both may come, and the means are along the columns alone.
  Thumbnail(ThumbnailKind kind, const Shape& volume, Crossing crossing, std::optional<Pattern> pattern,
            MemoryBudget& budget);

  void take(const ConstBlock& block);

  ThumbnailKind kind() const { return kind_; }
  const Shape& volume() const { return volume_; }
  const Crossing& crossing() const { return crossing_; }
  const Shape& shape() const { return shape_; }
  /// By angle, row and column. NaN and infinity have become 0.
  std::span<const float> points() const { return memory_.as<float>(); }
  /// A point that no block has brought has no bit set, so the ranks can combine their bytes by OR. A true 0
  /// is -0.
  static bool was_seen(float point) { return std::bit_cast<std::uint32_t>(point) != 0; }
  static float seen(float value) { return std::isfinite(value) && value != 0 ? value : -0.0F; }
  std::span<std::byte> bytes() { return memory_.bytes(); }

 private:
  template <class T>
  void take_view(const View<const T>& view);

  ThumbnailKind kind_;
  Shape volume_;
  Crossing crossing_;
  Shape shape_;
  std::optional<Pattern> pattern_;
  Buffer memory_;
};

}  // namespace sinoflow::engine
