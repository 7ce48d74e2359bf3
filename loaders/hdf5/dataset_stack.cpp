#include "loaders/hdf5/dataset_stack.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "formats/hdf5/virtual_sources.hpp"
#include "loaders/hdf5/map_chunks.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

/// The library does not say which source of a virtual dataset it failed on, so each chunk of the frame is
/// tried.
void refuse_damaged_source(const hdf5::Dataset& dataset, StoredAxes axes, std::size_t frame) {
  const hdf5::Storage storage = dataset.storage();
  if (storage.kind == hdf5::Storage::Kind::mapped) {
    for (const hdf5::VirtualSource& source : hdf5::sources_of(dataset)) {
      const auto ordinal = axes.from_stored(source.to, hdf5::Runs{})[0].ordinal_of(frame);
      if (!ordinal || !source.regular) continue;
      const hdf5::Dataset opened = hdf5::open_source(dataset, source);
      const StoredAxes own{opened.extent().size(), axes.order};
      if (own.rank != 2 && own.rank != 3) continue;
      const bool takes_all = source.from.size() != own.rank;
      refuse_damaged_source(
          opened, own,
          takes_all ? *ordinal : own.from_stored(source.from, hdf5::Runs{})[0].index_of(*ordinal));
    }
  }
  const Shape shape = axes.shape_of(dataset.extent());
  if (storage.kind != hdf5::Storage::Kind::chunked || frame >= shape.angles) return;
  const Shape chunk = axes.shape_of(storage.chunk);
  try {
    for (std::size_t row = 0; row < shape.rows; row += chunk.rows) {
      for (std::size_t column = 0; column < shape.columns; column += chunk.columns) {
        float value = 0;
        dataset.read_box(axes.to_stored(frame, row, column), axes.to_stored(1, 1, 1), DType::f32,
                         reinterpret_cast<std::byte*>(&value));
      }
    }
  } catch (const Error& error) {
    throw Error(fmt::format("frame {} of {} is damaged: {}", frame, dataset.name(), error.what()));
  }
}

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
    library_bytes_ = Buffer::cost(needs.decoding_bytes());
    layout_.staging.shared = Buffer::cost(frame_bytes()) + library_bytes_;
    layout_.metadata = frames.size_bytes() + needs.open_bytes();
  }

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& budget, Workers& /*workers*/) const override {
    return std::make_unique<Reader>(*this, budget);
  }

 private:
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
    const Extent size = axes_.to_stored(1, window.rows.size(), crop_.columns.size());
    for (std::size_t frame = window.frames.begin; frame < window.frames.end; ++frame) {
      const Extent corner =
          axes_.to_stored(frames_[frame], crop_.rows.begin + window.rows.begin, crop_.columns.begin);
      try {
        dataset_.read_box(corner, size, layout_.dtype, image);
      } catch (const Error& error) {
        refuse_damaged_source(dataset_, axes_, frames_[frame]);
        throw Error(fmt::format("frame {}: {}", frames_[frame], error.what()));
      }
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

class DatasetStack : public FrameStack {
 public:
  explicit DatasetStack(hdf5::Dataset dataset)
      : dataset_(std::move(dataset)),
        axes_(frame_axes(dataset_.name(), dataset_.extent(), dataset_.attribute_text("axes"))) {}

  const std::string& name() const override { return dataset_.name(); }
  Shape shape() const override { return axes_.shape_of(dataset_.extent()); }

  std::unique_ptr<Frames> select(std::span<const std::size_t> frames, Crop crop) const override {
    if (std::optional<ChunkMap> map = map_chunks(dataset_, axes_, frames, crop))
      return frames_from(std::move(*map));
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
