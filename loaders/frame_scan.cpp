#include "loaders/frame_scan.hpp"

#include <algorithm>

#include "loaders/average.hpp"
#include "loaders/frame_source.hpp"

namespace sinoflow {
namespace {

class FrameScan : public Scan {
 public:
  explicit FrameScan(ScanParts parts) : parts_(std::move(parts)) {
    const FrameLayout& frames = parts_.projections->layout();
    layout_.volume = {frames.shape, frames.dtype, std::move(parts_.angles)};
    layout_.volume.origin = {parts_.crop.rows.begin, parts_.crop.columns.begin};
    layout_.access = {access_to(frames, Pattern::projection), access_to(frames, Pattern::sinogram)};
    layout_.reading = source_staging(frames);
    layout_.metadata =
        frames.metadata + layout_.volume.angles.size() * sizeof(double) +
        (frames.layers.projection.cuts.size() + frames.layers.sinogram.cuts.size()) * sizeof(std::size_t);
    for (const Frames* references : {parts_.darks.get(), parts_.flats.get()}) {
      if (references == nullptr) continue;
      const Staging staging = averaging_staging(references->layout());
      layout_.averaging = {std::max(layout_.averaging.shared, staging.shared),
                           std::max(layout_.averaging.per_worker, staging.per_worker)};
      layout_.metadata += references->layout().metadata;
    }
  }

  const ScanLayout& layout() const override { return layout_; }
  const std::vector<std::string>& warnings() const override { return parts_.warnings; }

  std::unique_ptr<Source> open(MemoryBudget& budget, Workers& workers) const override {
    return source_of(*parts_.projections, budget, workers);
  }

  void average_references(Averaging /*averaging*/, std::span<float> dark, std::span<float> flat,
                          MemoryBudget& budget, Workers& workers) const override {
    const auto fill = [&](const Frames* frames, std::span<float> mean, float otherwise) {
      frames != nullptr ? average(*frames, mean, budget, workers)
                        : std::fill(mean.begin(), mean.end(), otherwise);
    };
    fill(parts_.darks.get(), dark, 0);
    fill(parts_.flats.get(), flat, 1);
  }

 private:
  ScanParts parts_;
  ScanLayout layout_;
};

}  // namespace

std::unique_ptr<Scan> scan_from(ScanParts parts) { return std::make_unique<FrameScan>(std::move(parts)); }

}  // namespace sinoflow
