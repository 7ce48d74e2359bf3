#include "loaders/frame_scan.hpp"

#include <algorithm>

#include "loaders/average.hpp"
#include "loaders/frame_source.hpp"

namespace sinoflow {
namespace {

void make_room(Staging& staging, const Staging& needed) {
  staging = {std::max(staging.shared, needed.shared), std::max(staging.per_worker, needed.per_worker)};
}

class FrameScan : public Scan {
 public:
  explicit FrameScan(ScanParts parts) : parts_(std::move(parts)) {
    const FrameLayout& frames = parts_.projections->layout();
    layout_.volume = {frames.shape, frames.dtype, std::move(parts_.angles)};
    layout_.volume.origin = {parts_.crop.rows.begin, parts_.crop.columns.begin};
    layout_.volume.excerpt = parts_.excerpt;
    layout_.volume.flat_runs = parts_.flats ? std::max<std::size_t>(parts_.flat_runs.runs.size(), 1) : 0;
    layout_.moments = std::move(parts_.flat_runs.moments);
    layout_.access = {access_to(frames, Pattern::projection), access_to(frames, Pattern::sinogram)};
    layout_.reading = source_staging(frames);
    layout_.metadata =
        frames.metadata + layout_.volume.angles.size() * (sizeof(double) + 2 * sizeof(float)) +
        (frames.layers.projection.cuts.size() + frames.layers.sinogram.cuts.size()) * sizeof(std::size_t);
    for (const Frames* references : {parts_.darks.get(), parts_.flats.get()}) {
      if (references == nullptr) continue;
      make_room(layout_.averaging, averaging_staging(references->layout()));
      make_room(layout_.taking_medians, median_staging(references->layout()));
      layout_.metadata += references->layout().metadata;
    }
  }

  const ScanLayout& layout() const override { return layout_; }
  const std::vector<std::string>& warnings() const override { return parts_.warnings; }

  std::unique_ptr<Source> open(MemoryBudget& budget, Workers& workers) const override {
    return source_of(*parts_.projections, budget, workers);
  }

  void average_references(Averaging averaging, std::span<float> dark, std::span<float> flats,
                          MemoryBudget& budget, Workers& workers) const override {
    const auto fill = [&](const Frames* frames, std::vector<Range> runs, std::span<float> images,
                          float otherwise) {
      if (frames == nullptr) return std::fill(images.begin(), images.end(), otherwise);
      if (runs.empty()) runs = {{0, frames->layout().shape.angles}};
      for (std::size_t run = 0; run < runs.size(); ++run) {
        const std::span<float> image = images.subspan(run * dark.size(), dark.size());
        (averaging.by_median ? take_median : average)(*frames, runs[run], image, budget, workers);
      }
    };
    fill(parts_.darks.get(), {}, dark, 0);
    fill(parts_.flats.get(), averaging.by_run ? parts_.flat_runs.runs : std::vector<Range>{}, flats, 1);
  }

 private:
  ScanParts parts_;
  ScanLayout layout_;
};

}  // namespace

std::unique_ptr<Scan> scan_from(ScanParts parts) { return std::make_unique<FrameScan>(std::move(parts)); }

}  // namespace sinoflow
