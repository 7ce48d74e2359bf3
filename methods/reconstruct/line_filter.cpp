#include "methods/reconstruct/line_filter.hpp"

#include "kernels/simd/dispatch.hpp"
#include "methods/common/parallel_loops.hpp"
#include "methods/reconstruct/reconstructor.hpp"

namespace sinoflow::methods {

Footprint LineFilter::footprint() const {
  const std::size_t length = spec_.padding.length;
  return {
      .tables = fft_table_bytes(length) + bytes_for<float>(length) + bytes_for<float>(spec_.weights.size()),
      .per_worker = bytes_for<float>(fft_buffer_floats(length))};
}

void LineFilter::start(Arena& tables) {
  const std::size_t length = spec_.padding.length;
  const FftPlan fft = make_fft_plan(length, tables);
  const std::span<float> factors = tables.take<float>(length);
  for (std::size_t k = 0; k <= length / 2; ++k) {
    const BinPlaces places = places_of(fft, k);
    factors[places.positive] = factors[places.negative] = spec_.response(k);
  }
  plan_ = {spec_.padding, fft, factors.data(), copy_into(tables, spec_.weights)};
}

void LineFilter::run(const View<const float>& sinograms, const View<float>& filtered,
                     const Context& context) const {
  const auto filter = active_kernels<DirectKernels>().filter;
  for_each_piece(context, sinograms.rows, spec_.weights.size(), 2 * fft_lanes(),
                 [&](std::size_t row, Range angles, Worker& worker) {
                   filter(plan_, sinograms, filtered, row, angles.begin,
                          worker.scratch.take<float>(fft_buffer_floats(plan_.padding.length)).data());
                 });
}

}  // namespace sinoflow::methods
