#include "loaders/hdf5/dataset_stack.hpp"

#include <algorithm>
#include <cstring>

#include "formats/hdf5/virtual_sources.hpp"
#include "loaders/hdf5/map_chunks.hpp"
#include "runtime/core/buffer.hpp"

namespace sinoflow {
namespace {

/// Frames that the library reads for us, one at a time and under its lock.
class LibraryFrames : public Frames {
 public:
  LibraryFrames(hdf5::Dataset dataset, StoredAxes axes, std::span<const std::size_t> frames, Crop crop)
      : dataset_(std::move(dataset)), axes_(axes), frames_(frames.begin(), frames.end()), crop_(crop) {
    hdf5::LibraryNeeds needs;
    if (axes.rank == 3) {
      require_mapped();
      needs = hdf5::require_written(dataset_, axes.frame_axis(), {frames.front(), frames.back() + 1});
    } else {
      needs = hdf5::require_written(dataset_);
    }
    layout_.shape = {frames.size(), crop.rows.size(), crop.columns.size()};
    layout_.dtype = dataset_.sample_type().loaded();
    layout_.scattered.sinogram = true;
    if (needs.largest_filtered_chunk > 0) layout_.granule.sinogram = crop.rows.size();
    // The library holds a chunk as stored, and decodes it into a buffer that it doubles until it fits.
    library_bytes_ = Buffer::cost(4 * needs.largest_filtered_chunk + conversion_bytes);
    layout_.staging.shared = Buffer::cost(frame_bytes()) + library_bytes_;
    layout_.metadata = frames.size_bytes() + needs.datasets * open_dataset_bytes;
  }

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& budget, Workers& /*workers*/) const override {
    return std::make_unique<Reader>(*this, budget);
  }

 private:
  static constexpr Bytes conversion_bytes = 2_MiB;
  /// A source stays open from its first use, with its file and that file's metadata cache.
  static constexpr Bytes open_dataset_bytes = 1_MiB;

  class Reader : public FrameReader {
   public:
    Reader(const LibraryFrames& frames, MemoryBudget& budget)
        : frames_(frames),
          library_(budget.lease("scan decoding", frames.library_bytes_)),
          image_(budget, "scan reading", frames.frame_bytes()) {}

    void read(const Window& window) override { frames_.read(window, image_.data()); }

   private:
    const LibraryFrames& frames_;
    Lease library_;
    Buffer image_;
  };

  Bytes line_bytes() const { return crop_.columns.size() * size_of(layout_.dtype); }
  Bytes frame_bytes() const { return crop_.rows.size() * line_bytes(); }

  /// Gaps between a detector's modules hold the fill value by design. A whole frame never does.
  void require_mapped() const {
    if (dataset_.storage().kind != hdf5::Storage::Kind::mapped) return;
    std::vector<std::size_t> unmapped = frames_;
    for (const hdf5::VirtualSource& source : hdf5::sources_of(dataset_)) {
      std::erase_if(unmapped, [&](std::size_t frame) {
        return source.to[axes_.frame_axis()].ordinal_of(frame).has_value();
      });
    }
    if (!unmapped.empty()) refuse_unwritten(dataset_.name(), unmapped);
  }

  void read(const Window& window, std::byte* image) const {
    const hdf5::Extent size = axes_.to_stored(1, window.rows.size(), crop_.columns.size());
    for (std::size_t frame = window.frames.begin; frame < window.frames.end; ++frame) {
      const hdf5::Extent corner =
          axes_.to_stored(frames_[frame], crop_.rows.begin + window.rows.begin, crop_.columns.begin);
      dataset_.read_box(corner, size, layout_.dtype, image);
      for (std::size_t row = window.rows.begin; row < window.rows.end; ++row) {
        std::memcpy(window.line(frame, row), image + (row - window.rows.begin) * line_bytes(), line_bytes());
      }
    }
  }

  hdf5::Dataset dataset_;
  StoredAxes axes_;
  std::vector<std::size_t> frames_;
  Crop crop_;
  Bytes library_bytes_ = 0;
  FrameLayout layout_;
};

/// Mapped frames, with the layers in which their map says that they lie.
class LayeredFrames : public Frames {
 public:
  explicit LayeredFrames(ChunkMap map) {
    PerPattern<Layers> layers = layers_in(map);
    frames_ = frames_from(std::move(map));
    layout_ = frames_->layout();
    layout_.layers = std::move(layers);
  }

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& budget, Workers& workers) const override {
    return frames_->open(budget, workers);
  }

 private:
  static PerPattern<Layers> layers_in(const ChunkMap& map) {
    const auto encoded = std::ranges::find_if(map.arrays, &ChunkedArray::is_encoded);
    if (encoded == map.arrays.end()) return {};
    std::vector<std::size_t> chunk_of;
    chunk_of.reserve(map.frames.size());
    for (const ChunkMap::Frame& frame : map.frames) {
      // A plain frame is read by itself, as if it had a chunk of its own.
      const bool is_encoded = map.arrays[map.layers[frame.layer].array].is_encoded();
      chunk_of.push_back(is_encoded ? frame.layer : map.layers.size() + chunk_of.size());
    }
    return {layers_of(chunk_of), layers_of(encoded->crop.rows, encoded->chunk.rows)};
  }

  std::unique_ptr<Frames> frames_;
  FrameLayout layout_;
};

class DatasetStack : public FrameStack {
 public:
  explicit DatasetStack(hdf5::Dataset dataset)
      : dataset_(std::move(dataset)),
        axes_(frame_axes(dataset_.name(), dataset_.extent(), dataset_.attribute_text("axes"))) {}

  const std::string& name() const override { return dataset_.name(); }
  Shape shape() const override { return axes_.shape_of(dataset_.extent()); }

  std::unique_ptr<Frames> select(std::span<const std::size_t> frames, Crop crop) const override {
    if (std::optional<ChunkMap> map = map_chunks(dataset_, axes_, frames, crop))
      return std::make_unique<LayeredFrames>(std::move(*map));
    return std::make_unique<LibraryFrames>(dataset_, axes_, frames, crop);
  }

 private:
  hdf5::Dataset dataset_;
  StoredAxes axes_;
};

}  // namespace

std::unique_ptr<FrameStack> stack_of(hdf5::Dataset dataset) {
  return std::make_unique<DatasetStack>(std::move(dataset));
}

}  // namespace sinoflow
