#include "kernels/projectors/slice_groups.cuh"
#include "methods/reconstruct/line_filter.cuh"

namespace sinoflow::methods {
namespace {

constexpr unsigned block_threads = 256;

/// A block for each pair and slice.
__global__ void filter_pairs(LinePairs spectra, const float* __restrict__ response) {
  float2* const spectrum = spectra.line(blockIdx.x, blockIdx.y);
  for (unsigned bin = threadIdx.x; bin < spectra.length; bin += block_threads) {
    const float2 value = spectrum[bin];
    spectrum[bin] = make_float2(value.x * response[bin], value.y * response[bin]);
  }
}

}  // namespace

DeviceLineFilter::DeviceLineFilter(LineFilterSpec spec)
    : spec_(std::move(spec)),
      lines_{.length = spec_.padding.length, .count = divide_up(spec_.weights.size(), 2)} {}

std::size_t DeviceLineFilter::slice_stride() const { return plane_stride(lines_.count * lines_.length); }

Bytes DeviceLineFilter::result_bytes(std::size_t slices) const {
  return bytes_for<float2>(slices * slice_stride());
}

DeviceFootprint DeviceLineFilter::footprint(std::size_t slices) const {
  return {.tables = bytes_for<float>(spec_.weights.size()) + bytes_for<float>(lines_.length),
          .scratch = result_bytes(slices) + Fft::scratch_bytes(lines_)};
}

void DeviceLineFilter::start(Arena& tables, DeviceContext& context) {
  std::vector<float> response(lines_.length);
  for (std::size_t bin = 0; bin < response.size(); ++bin) response[bin] = spec_.response(bin);
  response_ = context.upload(tables, response);
  weights_ = context.upload(tables, spec_.weights);
  fft_.emplace(lines_);
}

LinePairs DeviceLineFilter::run(const View<const float>& sinograms, Arena& scratch, Stream& stream) const {
  const std::size_t slices = sinograms.rows.size();
  const LinePairs lines{scratch.take<float2>(slices * slice_stride()).data(), 0, lines_.count, lines_.length,
                        slice_stride()};
  load_line_pairs(sinograms, spec_.padding, weights_, lines, stream);
  for (std::size_t slice = 0; slice < slices; ++slice) {
    fft_->forward(lines.line(0, slice), lines.line(0, slice), scratch, stream);
  }
  const dim3 grid(static_cast<unsigned>(lines.pairs), static_cast<unsigned>(slices));
  launch(filter_pairs, {grid, block_threads}, stream, lines, response_);
  for (std::size_t slice = 0; slice < slices; ++slice) {
    fft_->inverse(lines.line(0, slice), lines.line(0, slice), scratch, stream);
  }
  return lines;
}

}  // namespace sinoflow::methods
