#include "engine/report/slice_crops.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/report/thumbnail.hpp"

namespace sinoflow::engine {
namespace {

/// Edges are sought among the means of squares of this side, in which noise and rings count for little.
constexpr std::size_t cell_side = 8;
/// Of half the slice's side. The rim of the field of view is no edge of the sample.
constexpr double searched_radius = 0.9;

/// The means of the cells from line `top` on. One that holds an exact 0 is NaN, since a mask's rim is no edge
/// either.
template <class T>
std::vector<float> cell_means(const View<const T>& view, std::size_t slice, std::size_t top) {
  std::vector<float> means(view.columns / cell_side);
  for (std::size_t y = top; y < top + cell_side; ++y) {
    const T* const line = view.line(y, slice);
    for (std::size_t x = 0; x < means.size() * cell_side; ++x)
      means[x / cell_side] += line[x] == 0 ? NAN : static_cast<float>(line[x]) / (cell_side * cell_side);
  }
  return means;
}

/// The corner between four cells, outside `shown`, across which they differ most. It is {0, 0} for none.
template <class T>
std::array<std::size_t, 2> strongest_edge(const View<const T>& view, std::size_t slice,
                                          const SliceCrops::Crop& shown) {
  const auto from_middle = [](std::size_t place, std::size_t length) {
    return 2 * static_cast<double>(place) / static_cast<double>(length) - 1;
  };
  const std::size_t height = view.angles.end;
  std::array<std::size_t, 2> corner{};
  float steepest = 0;
  std::vector<float> above;
  for (std::size_t y = 0; y + cell_side <= height; y += cell_side) {
    std::vector<float> below = cell_means(view, slice, y);
    for (std::size_t cell = 1; cell < above.size(); ++cell) {
      const float slope = std::abs(below[cell] - above[cell - 1]) + std::abs(below[cell - 1] - above[cell]);
      const std::size_t x = cell * cell_side;
      if (!(slope > steepest) || (shown.y.contains(y) && shown.x.contains(x)) ||
          std::hypot(from_middle(y, height), from_middle(x, view.columns)) > searched_radius)
        continue;
      steepest = slope;
      corner = {y, x};
    }
    above = std::move(below);
  }
  return corner;
}

}  // namespace

SliceCrops::SliceCrops(const Shape& volume, MemoryBudget& budget)
    : volume_(volume),
      shape_(crops_shape(volume)),
      points_(budget, "pictures", shape_.voxels() * sizeof(float)) {
  std::ranges::fill(points_.bytes(), std::byte{0});
}

void SliceCrops::take(const ConstBlock& block) {
  with_type(block.dtype, [&]<class T>(T /*zero*/) { take_view<T>(block.view<T>()); });
}

SliceCrops::Crop SliceCrops::at_axis() const { return around(volume_.angles / 2, volume_.columns / 2, 0); }

std::optional<SliceCrops::Crop> SliceCrops::at_edge() const {
  if (edge_[0] == 0) return std::nullopt;
  return around(edge_[0], edge_[1], 1);
}

template <class T>
void SliceCrops::take_view(const View<const T>& view) {
  if (!view.rows.contains(slice())) return;
  const auto fill = [&](const Crop& crop, std::size_t index) {
    float* const points = points_.as<float>().data() + index * crop.points.size();
    for (std::size_t y = crop.y.begin; y < crop.y.end; ++y) {
      if (!view.angles.contains(y)) continue;
      const T* const line = view.line(y, slice());
      std::transform(line + crop.x.begin, line + crop.x.end, points + (y - crop.y.begin) * crop.x.size(),
                     [](T voxel) { return Thumbnail::seen(static_cast<float>(voxel)); });
    }
  };
  fill(at_axis(), 0);
  if (shape_.rows == 1 || view.angles.size() < volume_.angles) return;
  edge_ = strongest_edge(view, slice(), at_axis());
  if (const std::optional<Crop> crop = at_edge()) fill(*crop, 1);
}

SliceCrops::Crop SliceCrops::around(std::size_t y, std::size_t x, std::size_t index) const {
  const auto window = [](std::size_t middle, std::size_t size, std::size_t length) {
    const std::size_t begin = std::min(middle - std::min(middle, size / 2), length - size);
    return Range{begin, begin + size};
  };
  const std::size_t count = shape_.angles * shape_.columns;
  return {window(y, shape_.angles, volume_.angles), window(x, shape_.columns, volume_.columns),
          points_.as<float>().subspan(index * count, count)};
}

}  // namespace sinoflow::engine
