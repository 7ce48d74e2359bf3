#include "engine/arrivals/live_slice.hpp"

#include <numeric>

#include "engine/job/made_pipeline.hpp"
#include "engine/look/preview_pipeline.hpp"
#include "engine/look/surveyor.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/pipeline/declared.hpp"

namespace sinoflow::engine {

void LiveSlice::add_views(const Job& job, const Resources& resources) {
  const ScanLayout& layout = job.scan().layout();
  const Shape shape = layout.volume.shape;
  bin_ = divide_up(shape.columns, most_columns);
  if (columns_ != shape.columns / bin_ || reference_frames_ != layout.reference_frames) lines_.clear();
  columns_ = shape.columns / bin_;
  reference_frames_ = layout.reference_frames;
  lines_.reserve(kept_bytes / sizeof(float));
  for (; divide_up(shape.angles, stride_) > most_views; stride_ *= 2) {
    const std::size_t kept = divide_up(lines_.size() / columns_, 2);
    for (std::size_t line = 1; line < kept; ++line)
      std::copy_n(&lines_[2 * line * columns_], columns_, &lines_[line * columns_]);
    lines_.resize(kept * columns_);
  }
  std::vector<std::size_t> views;
  for (std::size_t view = lines_.size() / columns_ * stride_; view < shape.angles; view += stride_)
    views.push_back(view);
  if (views.empty()) return;
  Sampler sampler(resources, Buffer::cost(views.size() * shape.columns * sizeof(float)), {},
                  silent_observer(), stop_);
  const Buffer row(sampler.held(), "sinogram", views.size() * shape.columns * sizeof(float));
  sampler.run(SurveyInput::of_raw_scan(job.scan(), true, true).corrections,
              *job.scan().part(views, {shape.rows / 2}), keep_rows({{0, 1}}, row.as<float>()));
  for (std::size_t index = 0; index < views.size() * columns_; ++index) {
    const std::span<const float> pixels =
        row.as<float>().subspan(index / columns_ * shape.columns + index % columns_ * bin_, bin_);
    lines_.push_back(std::reduce(pixels.begin(), pixels.end()) / static_cast<float>(bin_));
  }
}

/// The pipeline's own, or what the views so far show, or else the middle.
double LiveSlice::centre_in(const Scan& sinogram, const Job& job, const Resources& resources) const {
  const auto last = static_cast<double>(columns_ - 1);
  const Step* const reconstruction = reconstruction_of(job.pipeline());
  const Argument* const given =
      reconstruction != nullptr ? find_argument(*reconstruction, "center") : nullptr;
  if (given != nullptr && !given->link && given->value.is_number())
    return std::clamp(Binning{bin_}.column(job.scan().layout().volume.binning.column(given->value.real())),
                      0.0, last);
  Surveyor surveyor(sinogram, SurveyInput::of_raw_scan(sinogram, false, false), resources, {},
                    silent_observer(), stop_);
  const methods::AxisLine line = surveyor.survey({.checks_angles = false}).line;
  return line.is_found() ? line.centre : last / 2;
}

void LiveSlice::update(const Job& job) {
  Resources resources = job.resources(std::nullopt);
  resources.can_spill = resources.thickens_reads = false;
  add_views(job, resources);
  const Angles& angles = job.scan().layout().volume.angles;
  loaders::ScanArrays arrays{
      loaders::FrameArray::dense(lines_.data(), {lines_.size() / columns_, 1, columns_}, DType::f32)};
  for (std::size_t line = 0; line < arrays.projections.shape.angles; ++line)
    arrays.degrees.push_back(angles[line * stride_] / one_degree);
  arrays.are_processed = true;
  const std::unique_ptr<Scan> sinogram = loaders::open_scan(arrays, {}, std::nullopt);
  const double centre = centre_in(*sinogram, job, resources);

  const Bytes slice_bytes = columns_ * columns_ * sizeof(float);
  Sampler sampler(resources, Buffer::cost(slice_bytes) + PictureFile::stretching_bytes(columns_, columns_),
                  {}, silent_observer(), stop_);
  const Buffer slice(sampler.held(), "slice", slice_bytes);
  sampler.run(after_loader({step_of("sinoflow.methods", "reconstruct", {{"center", centre}})}), *sinogram,
              keep_rows({{0, 1}}, slice.as<float>()));
  file_.write_stretched({slice.data(), DType::f32, columns_, columns_}, sampler.held());
}

}  // namespace sinoflow::engine
