#include "methods/stripes/linear/profile_filter.hpp"

#include <algorithm>

#include "kernels/lines/line_sum.hpp"

namespace sinoflow::methods {

// Enough that the bands' profiles stay small beside the sinogram.
std::size_t ProfileFilter::band_size() const { return std::max(lines_per_task, 4 * profile_count()); }

Footprint ProfileFilter::footprint_for(std::size_t sinograms) const {
  const Footprint own = correction_footprint();
  return {.tables = own.tables,
          .shared = PlaneShape{bands() * profile_count(), shape().columns}.bytes(sinograms),
          .per_worker = LineSum::bytes(std::max(band_size(), bands())) + own.per_worker};
}

void ProfileFilter::filter(const Block& sinograms, const Context& context) const {
  const std::size_t count = profile_count();
  const std::size_t columns = shape().columns;
  const View<float> lines = sinograms.view<float>();
  Arena scratch = context.scratch;
  // Those of each band. The first band's then make way for the totals, and these for the corrections.
  const View<float> profiles = PlaneShape{bands() * count, columns}.take(scratch, lines.rows).view<float>();

  for_each_piece(context, lines.rows, shape().angles, band_size(),
                 [&](std::size_t row, Range band, Worker& worker) {
                   LineSum sum(band_size(), worker.scratch);
                   for (std::size_t profile = 0; profile < count; ++profile) {
                     for (std::size_t angle = band.begin; angle < band.end; ++angle) {
                       sum.add(lines.line(angle, row), share(profile, angle));
                     }
                     sum.write(profiles.line(band.begin / band_size() * count + profile, row), columns);
                   }
                 });

  context.for_each(lines.rows.size(), [&](std::size_t member, Worker& worker) {
    const std::size_t row = lines.rows.begin + member;
    LineSum sum(bands(), worker.scratch);
    for (std::size_t band = 0; band < bands(); ++band) sum.add(profiles.line(band * count, row));
    sum.write(profiles.line(0, row), count * columns);
    correct({profiles.line(0, row), count * columns}, worker.scratch);
  });

  for_each_piece(context, lines.rows, shape().angles, lines_per_task,
                 [&](std::size_t row, Range angles, Worker& worker) {
                   LineSum sum(count + 1, worker.scratch);
                   for (std::size_t angle = angles.begin; angle < angles.end; ++angle) {
                     for (std::size_t profile = 0; profile < count; ++profile) {
                       sum.add(profiles.line(profile, row), effect(profile, angle));
                     }
                     sum.add(lines.line(angle, row)).write(lines.line(angle, row), columns);
                   }
                 });
}

}  // namespace sinoflow::methods
