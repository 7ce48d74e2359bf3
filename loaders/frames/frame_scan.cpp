#include "loaders/frames/frame_scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "loaders/frames/average.hpp"
#include "loaders/frames/binned_frames.hpp"
#include "loaders/frames/frame_run.hpp"
#include "loaders/frames/frame_source.hpp"
#include "loaders/frames/picked_frames.hpp"
#include "loaders/frames/selection.hpp"
#include "loaders/frames/thinning.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::loaders {
namespace {

/// The exposure of the image that some frames are averaged into.
double typical(std::span<const double> exposures, Averaging averaging) {
  std::vector<double> sorted(exposures.begin(), exposures.end());
  std::ranges::sort(sorted);
  if (averaging.by_median) return std::midpoint(sorted[(sorted.size() - 1) / 2], sorted[sorted.size() / 2]);
  return std::accumulate(sorted.begin(), sorted.end(), 0.0) / static_cast<double>(sorted.size());
}

class FrameScan : public Scan {
 public:
  explicit FrameScan(ScanParts parts) : parts_(std::move(parts)) {
    const FrameLayout& frames = parts_.projections->layout();
    layout_.volume = {frames.shape, frames.dtype, parts_.angles};
    layout_.volume.origin = {parts_.crop.rows.begin, parts_.crop.columns.begin};
    layout_.volume.excerpt = parts_.excerpt;
    layout_.volume.is_reconstructed = parts_.are_slices;
    layout_.volume.acquisition = parts_.acquisition;
    layout_.volume.is_logarithmic = parts_.is_logarithmic;
    layout_.volume.appearance = parts_.appearance;
    layout_.volume.binning = parts_.binning;
    layout_.volume.quantity = parts_.quantity;
    layout_.volume.placement = parts_.placement;
    if (parts_.are_slices) layout_.volume.auto_axis = Pattern::sinogram;
    layout_.notes = parts_.notes;
    layout_.volume.flat_runs =
        parts_.flats || parts_.flat_level ? std::max<std::size_t>(parts_.flat_runs.runs.size(), 1) : 0;
    layout_.moments = parts_.flat_runs.moments;
    layout_.volume.exposure_ratio = parts_.exposures.ratio();
    layout_.exposure_fault = parts_.exposures.fault;
    for (const double exposure : parts_.exposures.projections)
      layout_.gains.push_back(static_cast<float>(1 / exposure));
    layout_.corrections = parts_.corrections;
    layout_.access = {access_to(frames, Pattern::projection), access_to(frames, Pattern::sinogram)};
    layout_.reading = source_staging(frames);
    layout_.metadata =
        frames.metadata + layout_.volume.angles.size() * (5 * sizeof(double) + 5 * sizeof(float)) +
        (frames.layers.projection.cuts.size() + frames.layers.sinogram.cuts.size()) * sizeof(std::size_t);
    if (parts_.acquisition.shifts) layout_.metadata += parts_.acquisition.shifts->size() * sizeof(double);
    for (const Frames* references : {parts_.darks.get(), parts_.flats.get()}) {
      if (references == nullptr) continue;
      layout_.averaging = layout_.averaging.or_else(averaging_staging(references->layout()));
      layout_.taking_medians = layout_.taking_medians.or_else(median_staging(references->layout()));
      layout_.metadata += references->layout().metadata;
      layout_.reference_frames += references->layout().shape.angles;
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
    fill(parts_.darks.get(), {}, dark, parts_.dark_level);
    fill(parts_.flats.get(), averaging.by_run ? parts_.flat_runs.runs : std::vector<Range>{}, flats,
         parts_.flat_level.value_or(1));
    if (averaging.at_one_exposure && !parts_.exposures.flats.empty()) scale_flats(averaging, dark, flats);
  }

  std::unique_ptr<Scan> part(const std::vector<std::size_t>& views,
                             const std::vector<std::size_t>& rows) const override {
    const auto of_rows = [&](const std::shared_ptr<const Frames>& frames) {
      return frames ? picked_from(*frames, indices_of({0, frames->layout().shape.angles}), rows) : nullptr;
    };
    auto picked = std::make_unique<FrameScan>(
        ScanParts{.projections = picked_from(*parts_.projections, views, rows),
                  .darks = of_rows(parts_.darks),
                  .flats = of_rows(parts_.flats),
                  .dark_level = parts_.dark_level,
                  .flat_level = parts_.flat_level,
                  .exposures = {at_places(parts_.exposures.projections, views), parts_.exposures.flats},
                  .flat_runs = {parts_.flat_runs.runs, at_places(layout_.moments, views)},
                  .is_logarithmic = parts_.is_logarithmic,
                  .appearance = parts_.appearance,
                  .angles = at_places<double>(layout_.volume.angles, views)});
    picked->layout_.is_part = true;
    return picked;
  }

  std::unique_ptr<Scan> run_of(Range views) const override {
    ScanParts parts = parts_;
    parts.projections = run_within(*parts_.projections, views);
    parts.notes.clear();
    keep_views(indices_of(views), parts);
    return std::make_unique<FrameScan>(std::move(parts));
  }

  std::span<const std::uint64_t> frame_stamps() const override { return parts_.projections->layout().stamps; }

  void require_unchanged() const override { parts_.stamps.require_unchanged(); }

 private:
  void scale_flats(Averaging averaging, std::span<const float> dark, std::span<float> flats) const {
    const std::span<const double> all = parts_.exposures.flats;
    for (std::size_t image = 0; image < flats.size() / dark.size(); ++image) {
      const Range run = averaging.by_run && !parts_.flat_runs.runs.empty() ? parts_.flat_runs.runs[image]
                                                                           : Range{0, all.size()};
      const auto gain = static_cast<float>(1 / typical(all.subspan(run.begin, run.size()), averaging));
      const std::span<float> flat = flats.subspan(image * dark.size(), dark.size());
      for (std::size_t pixel = 0; pixel < flat.size(); ++pixel)
        flat[pixel] = dark[pixel] + (flat[pixel] - dark[pixel]) * gain;
    }
  }

  ScanParts parts_;
  ScanLayout layout_;
};

}  // namespace

void describe_unit(const RecordedAngles& recorded, std::span<const Key> keys, ScanParts& parts) {
  const std::string unit = unit_of(recorded, keys);
  const std::optional<double> degrees = degrees_in(unit);
  const bool are_radians = degrees == degrees_in("radians");
  parts.description.angle_unit = degrees == 1 ? "degrees" : are_radians ? "radians" : unit;
  if (degrees != 1 && (!are_radians || recorded.units.empty())) parts.corrections.emplace_back("angle units");
}

void apply_binning(std::size_t factor, ScanParts& parts) {
  if (factor == 1) return;
  const Shape shape = parts.projections->layout().shape;
  const Shape bin{parts.are_slices ? factor : 1, factor, factor};
  if (shape.angles < bin.angles || std::min(shape.rows, shape.columns) < factor) {
    throw Error(fmt::format("the binning is {}, but what is loaded has only {} x {} x {} pixels", factor,
                            shape.angles, shape.rows, shape.columns),
                "Bin less. A preview counts the pixels before binning.");
  }
  for (std::shared_ptr<const Frames>* const frames : {&parts.projections, &parts.darks, &parts.flats}) {
    if (*frames) *frames = binned(std::move(*frames), bin);
  }
  parts.binning = {.factor = factor, .right = shape.columns % factor, .below = shape.rows % factor};
  for (std::size_t axis = parts.are_slices ? 0 : 1; axis < 3; ++axis)
    parts.placement.steps.at(axis) *= static_cast<double>(factor);
  // The means of a volume stay per voxel as it was.
  if (std::string& unit = parts.quantity.unit; parts.are_slices && unit.ends_with("/pixel"))
    unit = fmt::format("{}/pixel",
                       number_from<std::size_t>(unit.substr(0, unit.find('/'))).value_or(1) * factor);
  Acquisition& acquisition = parts.acquisition;
  acquisition.travel = parts.binning.length(acquisition.travel);
  if (!acquisition.shifts) return;
  std::vector<double> shifts = *acquisition.shifts;
  for (double& shift : shifts) shift = parts.binning.length(shift);
  acquisition.shifts = std::make_shared<const std::vector<double>>(std::move(shifts));
}

std::unique_ptr<Scan> scan_from(ScanParts parts) { return std::make_unique<FrameScan>(std::move(parts)); }

}  // namespace sinoflow::loaders
