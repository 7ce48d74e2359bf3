#include "loaders/memory/memory_scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "loaders/frames/selection.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::loaders {
namespace {

/// Reading needs no state, so a copy serves as the reader.
class ArrayFrames : public Frames, public FrameReader {
 public:
  ArrayFrames(const FrameArray& array, std::vector<std::size_t> frames, Crop crop)
      : array_(array),
        frames_(std::move(frames)),
        crop_(crop),
        layout_{.shape = {frames_.size(), crop.rows.size(), crop.columns.size()}, .dtype = array.dtype} {}

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& /*budget*/, Workers& /*workers*/) const override {
    return std::make_unique<ArrayFrames>(*this);
  }

  void read(const FrameWindow& window) override {
    const Bytes pixel = size_of(array_.dtype);
    for (std::size_t frame = window.frames.begin; frame < window.frames.end; ++frame) {
      for (std::size_t row = window.rows.begin; row < window.rows.end; ++row) {
        const std::size_t line = frames_[frame] * array_.shape.rows + crop_.rows.begin + row;
        std::memcpy(window.line(frame, row),
                    &array_.bytes[(line * array_.shape.columns + crop_.columns.begin) * pixel],
                    crop_.columns.size() * pixel);
      }
    }
  }

 private:
  FrameArray array_;
  std::vector<std::size_t> frames_;
  Crop crop_;
  FrameLayout layout_;
};

void check_array(const FrameArray& array, const std::string& name, const Shape& scan) {
  const Shape& shape = array.shape;
  if (array.dtype != DType::u16 && array.dtype != DType::f32)
    throw Error(fmt::format("the {} are neither uint16 nor float32", name), "Convert them first.");
  if (shape.voxels() == 0 || array.bytes.size() != shape.voxels() * size_of(array.dtype)) {
    throw Error(fmt::format("the {} have {} bytes for {} x {} x {} pixels", name, array.bytes.size(),
                            shape.angles, shape.rows, shape.columns),
                "Give a contiguous array that is not empty.");
  }
  if (shape.rows != scan.rows || shape.columns != scan.columns) {
    throw Error(fmt::format("the {} are {} x {}, but the projections are {} x {}", name, shape.rows,
                            shape.columns, scan.rows, scan.columns),
                "Crop them alike.");
  }
}

void refuse_file_options(const LoaderOptions& options) {
  const auto is_in_file = [](const ReferenceOptions& references) {
    return references.origin == ReferenceOptions::Origin::named || !references.ignored.empty();
  };
  if (options.data_path || options.key_path || options.angle_path || options.even_angles ||
      options.angles_file || is_in_file(options.darks) || is_in_file(options.flats)) {
    throw Error("the loader says where the frames or the angles are, but the scan is in memory",
                "Leave out those parameters. Its 'preview' may stay.");
  }
}

}  // namespace

std::unique_ptr<Frames> frames_in_memory(const FrameArray& array, std::vector<std::size_t> frames,
                                         Crop crop) {
  return std::make_unique<ArrayFrames>(array, std::move(frames), crop);
}

ScanParts open_memory_scan(const ScanArrays& arrays, const LoaderOptions& options) {
  refuse_file_options(options);
  const Shape& shape = arrays.projections.shape;
  check_array(arrays.projections, "projections", shape);
  if (arrays.angles.size() != shape.angles) {
    throw Error(fmt::format("there are {} angles for {} projections", arrays.angles.size(), shape.angles),
                "Give one for each, in radians.");
  }
  if (!std::ranges::all_of(arrays.angles, [](double angle) { return std::isfinite(angle); }))
    throw Error("an angle is not a finite number", "Leave out that projection.");

  ScanParts parts;
  const Range frames = resolve(options.frames, shape.angles, "projection", parts.warnings);
  parts.crop = {resolve(options.rows, shape.rows, "row", parts.warnings),
                resolve(options.columns, shape.columns, "column", parts.warnings)};
  parts.projections = frames_in_memory(arrays.projections, indices_of(frames), parts.crop);
  const auto angles = std::span(arrays.angles).subspan(frames.begin, frames.size());
  parts.angles.assign(angles.begin(), angles.end());

  const auto references = [&](const std::optional<FrameArray>& array,
                              const ReferenceOptions& choice) -> std::unique_ptr<Frames> {
    if (!array || choice.origin == ReferenceOptions::Origin::none) return nullptr;
    check_array(*array, choice.noun + "s", shape);
    return frames_in_memory(*array, indices_of({0, array->shape.angles}), parts.crop);
  };
  parts.darks = references(arrays.darks, options.darks);
  parts.flats = references(arrays.flats, options.flats);
  return parts;
}

}  // namespace sinoflow::loaders
