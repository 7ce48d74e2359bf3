#include "methods/reconstruct/row_alignment.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/simd/dispatch.hpp"
#include "methods/common/parallel_loops.hpp"

namespace sinoflow::methods {
namespace {

class AlignedReconstructor : public Reconstructor {
 public:
  AlignedReconstructor(RowAlignment alignment, std::unique_ptr<Reconstructor> next)
      : aligner_(std::move(alignment)), next_(std::move(next)) {}

  std::size_t lanes() const override { return next_->lanes(); }

  std::unique_ptr<DeviceMethod> on_device() const override {
    const AlignedDeviceSpec spec{aligner_.alignment(), next_->on_device()};
    return spec.next ? DeviceVersion<AlignedDeviceSpec>::of(spec) : nullptr;
  }

  Footprint footprint(std::size_t batch) const override {
    const Footprint own = aligner_.footprint(batch);
    Footprint footprint = next_->footprint(batch);
    footprint.tables += own.tables;
    footprint.shared += own.shared;
    footprint.per_worker = std::max(footprint.per_worker, own.per_worker);
    return footprint;
  }

  void start(Arena& tables) override {
    aligner_.start(tables);
    next_->start(tables);
  }

  void run(const View<const float>& sinograms, const View<float>& slices, Context& context) const override {
    const View<float> aligned = aligner_.align(sinograms, slices.rows, context);
    aligner_.mix(aligned, aligned, context);
    next_->run(aligned, slices, context);
  }

 private:
  RowAligner aligner_;
  std::unique_ptr<Reconstructor> next_;
};

}  // namespace

Bytes RowAlignment::table_bytes() const {
  return bytes_for<RowPlaces>(shape.rows) + bytes_for<double>(shifts ? shape.angles : 0) +
         bytes_for<float>(shape.columns) + bytes_for<LineMix>(shape.angles);
}

Alignment RowAlignment::alignment(const AlignmentTables& kept, const View<const float>& from,
                                  const View<float>& aligned) const {
  return {.from = planes_of(from),
          .to = planes_of(aligned),
          .first_row = static_cast<int>(first_row + from.rows.begin),
          .skipped = aligned.rows.begin - from.rows.begin,
          .places = kept.places + aligned.rows.begin,
          .shifts = kept.shifts,
          .gains = kept.gains};
}

Mixing RowAlignment::mixing(const AlignmentTables& kept, const View<float>& aligned,
                            const View<float>& to) const {
  const double to_centre = to.data == aligned.data ? centre : (static_cast<double>(to.columns) - 1) / 2;
  return {.from = planes_of(aligned),
          .to = planes_of(to),
          .own_start = static_cast<int>(std::lround(centre - to_centre)),
          .mirrored_start = static_cast<int>(std::lround(centre + to_centre)),
          .mixes = kept.mixes,
          .gains = kept.gains};
}

Footprint RowAligner::footprint(std::size_t slices) const {
  return {.tables = alignment_.table_bytes(),
          .shared = alignment_.sinogram().bytes(slices),
          .per_worker = bytes_for<float>(AlignmentKernels::most_views * alignment_.detector_columns)};
}

void RowAligner::start(Arena& tables) {
  tables_ = alignment_.tables([&](const auto& values) { return copy_into(tables, values); });
}

View<float> RowAligner::align(const View<const float>& sinograms, Range rows, Context& context) const {
  const View<float> aligned = alignment_.sinogram().take(context.scratch, rows).view<float>();
  const Alignment job = alignment_.alignment(tables_, sinograms, aligned);
  const auto align_views = active_kernels<AlignmentKernels>().align;
  constexpr std::size_t views_in_task = 4 * AlignmentKernels::most_views;
  const std::size_t at_once = alignment_.shifts ? 1 : AlignmentKernels::most_views;
  for_each_piece(context, {0, 1}, aligned.angles.size(), views_in_task,
                 [&](std::size_t, Range views, Worker& worker) {
                   float* const scratch = worker.scratch.take<float>(at_once * sinograms.columns).data();
                   // Neighbouring slices read mostly the same lines, which are then still in the cache.
                   for (std::size_t view = views.begin; view < views.end; view += at_once) {
                     for (std::size_t slice = 0; slice < rows.size(); ++slice)
                       align_views(job, slice, views.piece(view, at_once), scratch);
                   }
                 });
  return aligned;
}

void RowAligner::mix(const View<float>& aligned, const View<float>& to, const Context& context) const {
  if (alignment_.mixes.empty()) return;
  constexpr std::size_t lines_in_task = 16;
  const Mixing job = alignment_.mixing(tables_, aligned, to);
  const auto mix_line = active_kernels<AlignmentKernels>().mix;
  for_each_line(context, {0, to.rows.size()}, alignment_.mixes.size(), lines_in_task,
                [&](std::size_t slice, std::size_t index) { mix_line(job, slice, index); });
}

std::unique_ptr<Reconstructor> with_aligned_rows(RowAlignment alignment,
                                                 std::unique_ptr<Reconstructor> next) {
  return std::make_unique<AlignedReconstructor>(std::move(alignment), std::move(next));
}

}  // namespace sinoflow::methods
