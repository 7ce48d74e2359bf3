#include <algorithm>
#include <cmath>
#include <vector>

#include "methods/stripes/linear/titarenko.hpp"
#include "runtime/device/cuda/launch.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {
namespace {

// In each kernel, a thread takes a column of the sinogram `blockIdx.y`.
constexpr unsigned threads = 64;

__device__ __forceinline__ std::size_t own_column() {
  return std::size_t{blockIdx.x} * threads + threadIdx.x;
}

__global__ void __launch_bounds__(threads) average_angles(const View<const float> sinograms, float* means) {
  const std::size_t x = own_column();
  if (x >= sinograms.columns) return;
  const float* const column = sinograms.data + blockIdx.y * sinograms.row_stride + x;
  double sum = 0;
#pragma unroll 8
  for (std::size_t angle = 0; angle < sinograms.angles.size(); ++angle)
    sum += column[angle * sinograms.columns];
  means[blockIdx.y * sinograms.columns + x] =
      static_cast<float>(sum / static_cast<double>(sinograms.angles.size()));
}

__global__ void __launch_bounds__(threads)
    add_corrections(const View<const float> input, const View<float> output, const TitarenkoSpec spec,
                    const float* means, const float* weights) {
  const std::size_t x = own_column();
  if (x >= input.columns) return;
  const float* const mean = means + blockIdx.y * input.columns;
  const float first = mean[0];
  float correction = first - mean[x];
#pragma unroll 4
  for (std::size_t offset = 0; offset < spec.circle(); ++offset) {
    correction = fmaf(weights[offset], mean[spec.column_at(x + offset)] - first, correction);
  }
  const float* const from = input.data + blockIdx.y * input.row_stride + x;
  float* const to = output.data + blockIdx.y * output.row_stride + x;
#pragma unroll 4
  for (std::size_t angle = 0; angle < spec.shape.angles; ++angle) {
    to[angle * input.columns] = from[angle * input.columns] + correction;
  }
}

class DeviceTitarenko : public DeviceMethod {
 public:
  explicit DeviceTitarenko(const TitarenkoSpec& spec) : spec_(spec) {}

  /// The columns of one sinogram are too few threads for a card.
  std::size_t lanes() const override { return 16; }

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    return {.tables = bytes_for<float>(spec_.circle()), .scratch = bytes_for<float>(mean_count())};
  }

  void start(Arena& tables, DeviceContext& context) override {
    std::vector<float> weights(spec_.circle());
    for (std::size_t offset = 0; offset < weights.size(); ++offset) {
      const auto distance = static_cast<double>(std::min(offset, weights.size() - offset));
      weights[offset] = static_cast<float>(spec_.beta * std::pow(spec_.decay(), distance));
    }
    weights_ = context.upload(tables, weights);
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    float* const means = context.scratch.take<float>(mean_count()).data();
    for (std::size_t first = output.slices.begin; first < output.slices.end; first += lanes()) {
      const Range rows = output.slices.piece(first, lanes());
      const Launch each_column{dim3(blocks_for(output.columns, threads), static_cast<unsigned>(rows.size())),
                               threads};
      const View<const float> sinograms = input.part(rows).view<float>();
      launch(average_angles, each_column, context.stream, sinograms, means);
      launch(add_corrections, each_column, context.stream, sinograms, output.part(rows).view<float>(), spec_,
             means, weights_);
    }
  }

 private:
  std::size_t mean_count() const { return lanes() * spec_.shape.columns; }

  TitarenkoSpec spec_;
  const float* weights_ = nullptr;
};

const DeviceRegistration<TitarenkoSpec, DeviceTitarenko> registration;

}  // namespace
}  // namespace sinoflow::methods
