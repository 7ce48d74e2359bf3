#include <algorithm>

#include "kernels/interpolate/line_resampler.hpp"
#include "kernels/interpolate/monotone_slope.hpp"
#include "kernels/interpolate/spline_coefficients.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {
namespace {

struct ValuesAndSlopes {
  __device__ float operator()(std::size_t slice, std::size_t line, std::size_t column) const {
    const PlaneLine samples = from.through(slice, line, column);
    const std::size_t place = from.place(line, column);
    return place % 2 == 0 ? samples(place / 2) : monotone_slope(samples, place / 2, samples.length);
  }

  AlongAxis from;
};

struct Stencilled {
  __device__ float operator()(std::size_t slice, std::size_t line, std::size_t column) const {
    const std::size_t place = from.place(line, column);
    if (place >= count) return 0;
    const PlaneLine coefficients = from.through(slice, line, column);
    const Stencil& stencil = stencils[place];
    float sum = coefficients(stencil.first) * stencil.weights[0];
    for (std::size_t tap = 1; tap <= degree; ++tap)
      sum += coefficients(stencil.first + tap) * stencil.weights[tap];
    return sum;
  }

  AlongAxis from;
  const Stencil* stencils;
  std::size_t count;
  std::size_t degree;
};

/// A thread for each line or column, and a row of blocks for each slice.
__global__ void __launch_bounds__(warp_size, 1)
    impose_ends(Planes coefficients, bool goes_down, NotAKnot ends) {
  const unsigned index = blockIdx.x * warp_size + threadIdx.x;
  if (index >= (goes_down ? coefficients.columns : coefficients.lines)) return;
  goes_down ? ends.impose(coefficients.line(blockIdx.y, 0) + index, coefficients.line_stride)
            : ends.impose(coefficients.line(blockIdx.y, index), 1);
}

class AxisResampler {
 public:
  /// It works on `lines` lines or columns.
  AxisResampler(const LineResampler& resampler, bool goes_down, std::size_t lines)
      : resampler_(resampler), goes_down_(goes_down), lines_(lines) {}

  DeviceFootprint footprint(std::size_t slices) const {
    return {resampler_.table_bytes(), PlaneShape{lines_, resampler_.coefficient_count()}.bytes(slices)};
  }

  void start(Arena& tables, DeviceContext& context) {
    std::vector<Stencil> stencils(resampler_.output_length());
    count_ = resampler_.tabulate(stencils).size();
    stencils_ = context.upload(tables, stencils);
  }

  void run(const ConstPlanes& input, const Planes& output, Arena scratch, Stream& stream) const {
    AlongAxis from{input, goes_down_};
    if (resampler_.coefficient_count() > 0) {
      const Planes coefficients = from.resized(resampler_.coefficient_count()).take(scratch, input.slices);
      if (const std::optional<NotAKnot>& ends = resampler_.ends()) {
        generate(coefficients,
                 SplineCoefficients(from, resampler_.degree(), Extension::edge, resampler_.degree() / 2),
                 stream);
        launch(impose_ends, {{blocks_for(lines_, warp_size), static_cast<unsigned>(input.slices)}, warp_size},
               stream, coefficients, goes_down_, *ends);
      } else {
        generate(coefficients, ValuesAndSlopes{from}, stream);
      }
      from.planes = coefficients;
    }
    generate(output, Stencilled{from, stencils_, count_, resampler_.degree()}, stream);
  }

 private:
  LineResampler resampler_;
  bool goes_down_;
  std::size_t lines_;
  const Stencil* stencils_ = nullptr;
  std::size_t count_ = 0;
};

class DeviceDataResampler : public DeviceMethod {
 public:
  explicit DeviceDataResampler(const ResamplingSpec& spec)
      : halfway_{spec.along_columns.input_length(), spec.along_rows.output_length()},
        along_rows_(spec.along_rows, false, halfway_.lines),
        along_columns_(spec.along_columns, true, halfway_.columns) {}

  DeviceFootprint footprint(std::size_t batch) const override {
    const DeviceFootprint rows = along_rows_.footprint(batch);
    const DeviceFootprint columns = along_columns_.footprint(batch);
    return {rows.tables + columns.tables, halfway_.bytes(batch) + std::max(rows.scratch, columns.scratch)};
  }

  void start(Arena& tables, DeviceContext& context) override {
    along_rows_.start(tables, context);
    along_columns_.start(tables, context);
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    const Planes halfway = halfway_.take(context.scratch, input.slices.size());
    along_rows_.run(planes_of<float>(input), halfway, context.scratch, context.stream);
    along_columns_.run(halfway, planes_of<float>(output), context.scratch, context.stream);
  }

 private:
  PlaneShape halfway_;
  AxisResampler along_rows_;
  AxisResampler along_columns_;
};

const DeviceRegistration<ResamplingSpec, DeviceDataResampler> registration;

}  // namespace
}  // namespace sinoflow::methods
