#include "loaders/hdf5/dataset_stack.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "formats/hdf5/virtual_sources.hpp"
#include "loaders/hdf5/map_chunks.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow {
namespace {

// Far beyond any scan, and small enough that no size in bytes overflows.
constexpr std::size_t most_frames = 1U << 22U;
constexpr std::size_t longest_side = 1U << 18U;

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

/// DXchange says "theta:y:x" or "y:theta:x", with "theta_dark" or "theta_white" for darks and flats.
Pattern stored_order(const hdf5::Dataset& dataset) {
  const std::string axes = dataset.attribute_text("axes").value_or("");
  if (axes.find("theta") == std::string::npos || std::ranges::count(axes, ':') != 2)
    return Pattern::projection;
  if (axes.starts_with("theta") && !axes.ends_with(":x:y")) return Pattern::projection;
  if (axes.starts_with("y:theta")) return Pattern::sinogram;
  throw Error(fmt::format("{} has its axes in the order '{}', which is not supported", dataset.name(), axes),
              "Store it as 'theta:y:x' or 'y:theta:x'.");
}

class DatasetStack : public FrameStack {
 public:
  explicit DatasetStack(hdf5::Dataset dataset)
      : dataset_(std::move(dataset)), axes_{dataset_.extent().size()} {
    if (axes_.rank != 2 && axes_.rank != 3) {
      throw Error(fmt::format("{} has {}, but frames have 3: frames, rows and columns", dataset_.name(),
                              counted(axes_.rank, "dimension")));
    }
    if (axes_.rank == 3) axes_.order = stored_order(dataset_);
    const auto [frames, rows, columns] = axes_.shape_of(dataset_.extent());
    if (frames > most_frames || std::max(rows, columns) > longest_side || rows == 0 || columns == 0) {
      throw Error(fmt::format("{} has {} of {} x {} pixels, which cannot be a scan", dataset_.name(),
                              counted(frames, "frame"), rows, columns));
    }
  }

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
