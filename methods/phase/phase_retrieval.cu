#include <algorithm>
#include <optional>
#include <vector>

#include "kernels/phase/phase_filter.hpp"
#include "kernels/simd/value_maths.hpp"
#include "runtime/device/cuda/fft.cuh"
#include "runtime/device/cuda/launch.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {
namespace {

/// In each of the kernels, a block of this many takes one row.
constexpr unsigned threads = 128;

__device__ std::size_t sample_at(const PaddedAxis& axis, unsigned place) {
  return neighbour(place, -static_cast<std::ptrdiff_t>(axis.before), axis.size,
                   axis.extension == Extension::symmetric ? Border::symmetric : Border::edge);
}

__global__ void __launch_bounds__(threads)
    pad(const float* __restrict__ projection, float* __restrict__ padded, PaddedAxis rows,
        PaddedAxis columns) {
  const float* const from = projection + sample_at(rows, blockIdx.x) * columns.size;
  float* const to = padded + blockIdx.x * columns.length;
  const auto length = static_cast<unsigned>(columns.length);
  for (unsigned x = threadIdx.x; x < length; x += threads) to[x] = from[sample_at(columns, x)];
}

__global__ void __launch_bounds__(threads)
    apply_response(float2* __restrict__ spectrum, const Dampings<float>* __restrict__ rows,
                   const Dampings<float>* __restrict__ columns, unsigned bins, float scale) {
  float2* const line = spectrum + std::size_t{blockIdx.x} * bins;
  const Dampings<float> down = rows[blockIdx.x];
  for (unsigned bin = threadIdx.x; bin < bins; bin += threads) {
    const float response = summed_responses(columns[bin], down, scale);
    const float2 value = line[bin];
    line[bin] = make_float2(value.x * response, value.y * response);
  }
}

__global__ void __launch_bounds__(threads)
    crop(const float* __restrict__ padded, float* __restrict__ projection, PaddedAxis rows,
         PaddedAxis columns, bool takes_logarithm, float floor) {
  const float* const from = padded + (rows.before + blockIdx.x) * columns.length + columns.before;
  float* const to = projection + blockIdx.x * columns.size;
  const auto size = static_cast<unsigned>(columns.size);
  for (unsigned x = threadIdx.x; x < size; x += threads) {
    const float value = floor > 0 ? maximum(from[x], floor) : from[x];
    to[x] = takes_logarithm ? negative_logarithm<OneLane>(value) : value;
  }
}

/// One projection at a time: a real one fills the card, and cuFFT's rounding may not depend on the batch.
class DevicePhaseRetrieval : public DeviceMethod {
 public:
  explicit DevicePhaseRetrieval(const PhaseFilter& filter) : filter_(filter), columns_(filter.columns) {
    // A real transform wants two values. Repeating a single one leaves the second bin empty.
    columns_.length = std::max<std::size_t>(columns_.length, 2);
  }

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    return {.tables = bytes_for<Dampings<float>>(height()) + bytes_for<Dampings<float>>(bins()),
            .scratch = bytes_for<float>(height() * columns_.length) + bytes_for<float2>(height() * bins()) +
                       std::max(Fft::scratch_bytes(shape(FftShape::Kind::real_to_complex)),
                                Fft::scratch_bytes(shape(FftShape::Kind::complex_to_real)))};
  }

  void start(Arena& tables, DeviceContext& context) override {
    const auto upload = [&](const PaddedAxis& axis, std::size_t count) {
      std::vector<Dampings<float>> dampings(count);
      for (std::size_t bin = 0; bin < count; ++bin) dampings[bin] = filter_.dampings(axis, bin);
      return context.upload(tables, dampings);
    };
    row_dampings_ = upload(filter_.rows, height());
    column_dampings_ = upload(filter_.columns, bins());
    forward_.emplace(shape(FftShape::Kind::real_to_complex));
    inverse_.emplace(shape(FftShape::Kind::complex_to_real));
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    float* const padded = context.scratch.take<float>(height() * columns_.length).data();
    float2* const spectrum = context.scratch.take<float2>(height() * bins()).data();
    const Launch padded_rows{.grid = static_cast<unsigned>(height()), .block = threads};
    const Launch kept_rows{.grid = static_cast<unsigned>(filter_.rows.size), .block = threads};
    // The mean of the two responses, and the factor that the transforms leave out.
    const float scale = 0.5F / static_cast<float>(height() * columns_.length);

    Stream& stream = context.stream;
    for (std::size_t angle = output.slices.begin; angle < output.slices.end; ++angle) {
      launch(pad, padded_rows, stream, input.view<float>().line(angle, 0), padded, filter_.rows, columns_);
      forward_->forward(padded, spectrum, context.scratch, stream);
      launch(apply_response, padded_rows, stream, spectrum, row_dampings_, column_dampings_,
             static_cast<unsigned>(bins()), scale);
      inverse_->inverse(spectrum, padded, context.scratch, stream);
      launch(crop, kept_rows, stream, padded, output.view<float>().line(angle, 0), filter_.rows, columns_,
             filter_.takes_logarithm, filter_.floor);
    }
  }

 private:
  std::size_t height() const { return filter_.rows.length; }
  std::size_t bins() const { return columns_.length / 2 + 1; }
  FftShape shape(FftShape::Kind kind) const { return {kind, columns_.length, height()}; }

  PhaseFilter filter_;
  PaddedAxis columns_;
  const Dampings<float>* row_dampings_ = nullptr;
  const Dampings<float>* column_dampings_ = nullptr;
  std::optional<Fft> forward_;
  std::optional<Fft> inverse_;
};

const DeviceRegistration<PhaseFilter, DevicePhaseRetrieval> registration;

}  // namespace
}  // namespace sinoflow::methods
