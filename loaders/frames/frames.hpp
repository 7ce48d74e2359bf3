#pragma once

#include <memory>
#include <span>
#include <string>

#include "loaders/frames/layers.hpp"
#include "runtime/core/scan.hpp"

// Frames in a file, whatever its format. A format implements `FrameStack`, and the rest of the loader is
// shared.

namespace sinoflow::loaders {

/// The part of the detector that is loaded.
struct Crop {
  Range rows;
  Range columns;
};

/// Memory for some lines of some frames, by their indices after selecting and cropping.
struct FrameWindow {
  std::byte* data = nullptr;
  Range frames;
  Range rows;
  Bytes frame_stride = 0;
  Bytes row_stride = 0;

  std::byte* line(std::size_t frame, std::size_t row) const {
    return data + (frame - frames.begin) * frame_stride + (row - rows.begin) * row_stride;
  }
};

/// One thread at a time calls it.
class FrameReader {
 public:
  virtual ~FrameReader() = default;
  virtual void read(const FrameWindow& window) = 0;
};

/// What reading some chosen frames gives, and what it takes.
struct FrameLayout {
  Shape shape;
  /// uint16 or float32.
  DType dtype = DType::u16;
  /// The frames and the rows that are decoded together.
  PerPattern<std::size_t> granule{1, 1};
  /// Where exactly those are cut. It may be left empty where decoding them twice costs little.
  PerPattern<Layers> layers;
  /// The pattern whose blocks are gathered from many short requests, if any.
  PerPattern<bool> scattered;
  /// All that a reader leases. It has a share for each worker only where it decodes or converts.
  Staging staging;
  /// The stored frames that lack a chunk, in a format whose writers leave out those of only the fill value.
  std::vector<std::size_t> absent;
  /// As `Scan::frame_stamps`.
  std::vector<std::uint64_t> stamps;
  /// Held outside the budget.
  Bytes metadata = 0;
};

/// Chosen and cropped frames.
class Frames {
 public:
  virtual ~Frames() = default;
  virtual const FrameLayout& layout() const = 0;
  /// These frames, the budget and the workers outlive the reader.
  virtual std::unique_ptr<FrameReader> open(MemoryBudget& budget, Workers& workers) const = 0;
  /// As `Source::lend`.
  virtual std::optional<ConstBlock> in_memory(Pattern /*pattern*/) const { return std::nullopt; }
};

/// All frames of a dataset, file or folder.
class FrameStack {
 public:
  virtual ~FrameStack() = default;
  /// For messages.
  virtual const std::string& name() const = 0;
  /// Frames, rows and columns.
  virtual Shape shape() const = 0;
  /// What the pixels of a frame that was never written are loaded as.
  virtual std::vector<float> blank_values() const { return {0}; }

  /// Refuses `frames` of which some lack a part of the crop that others have, as where a module has failed.
  virtual void require_same_pixels(std::span<const std::size_t> /*frames*/, Crop /*crop*/) const {}

  /// `frames` ascend, and there is at least one. Refuses any that are missing. The result outlives the stack.
  virtual std::unique_ptr<Frames> select(std::span<const std::size_t> frames, Crop crop) const = 0;
};

}  // namespace sinoflow::loaders
