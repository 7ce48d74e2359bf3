#include "engine/report/thumbnail.hpp"

#include <algorithm>
#include <vector>

namespace sinoflow::engine {
namespace {

struct ThumbnailBin {
  std::size_t point;
  Range voxels;
};

/// The points along one axis whose voxels are all `available`. A single point lies at the `crossing`.
std::vector<ThumbnailBin> bins_within(Range available, std::size_t points, std::size_t length,
                                      std::size_t crossing, bool takes_means) {
  std::vector<ThumbnailBin> bins;
  for (std::size_t point = 0; point < points; ++point) {
    const std::size_t middle = points == 1 ? crossing : (2 * point + 1) * length / (2 * points);
    const Range voxels = takes_means && points > 1
                             ? Range{point * length / points, (point + 1) * length / points}
                             : Range{middle, middle + 1};
    if (available.contains(voxels)) bins.push_back({point, voxels});
  }
  return bins;
}

template <class T>
float mean_of_box(const View<const T>& view, Range angles, Range rows, Range columns) {
  double sum = 0;
  for (std::size_t angle = angles.begin; angle < angles.end; ++angle) {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      const T* const line = view.line(angle, row);
      for (std::size_t column = columns.begin; column < columns.end; ++column) sum += line[column];
    }
  }
  return static_cast<float>(sum / static_cast<double>(angles.size() * rows.size() * columns.size()));
}

}  // namespace

Thumbnail::Thumbnail(ThumbnailKind kind, const Shape& volume, Crossing crossing,
                     std::optional<Pattern> pattern, MemoryBudget& budget)
    : kind_(kind),
      volume_(volume),
      crossing_(crossing),
      shape_(thumbnail_shape(kind, volume)),
      pattern_(pattern),
      memory_(budget, "pictures", shape_.voxels() * sizeof(float)) {
  std::ranges::fill(memory_.bytes(), std::byte{0});
}

void Thumbnail::take(const ConstBlock& block) {
  with_type(block.dtype, [&]<class T>(T /*zero*/) { take_view<T>(block.view<T>()); });
}

template <class T>
void Thumbnail::take_view(const View<const T>& view) {
  const bool is_plane = kind_ != ThumbnailKind::scatter;
  const std::vector<ThumbnailBin> angles = bins_within(
      view.angles, shape_.angles, volume_.angles, crossing_.angle, is_plane && pattern_ == Pattern::sinogram);
  const std::vector<ThumbnailBin> rows = bins_within(view.rows, shape_.rows, volume_.rows, crossing_.row,
                                                     is_plane && pattern_ == Pattern::projection);
  if (angles.empty() || rows.empty()) return;
  const std::vector<ThumbnailBin> columns =
      bins_within({0, view.columns}, shape_.columns, view.columns, crossing_.column, is_plane);
  const std::span<float> points = memory_.as<float>();
  for (const ThumbnailBin& angle : angles) {
    for (const ThumbnailBin& row : rows) {
      for (const ThumbnailBin& column : columns) {
        points[(angle.point * shape_.rows + row.point) * shape_.columns + column.point] =
            seen(mean_of_box(view, angle.voxels, row.voxels, column.voxels));
      }
    }
  }
}

}  // namespace sinoflow::engine
