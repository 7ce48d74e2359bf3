#include "kernels/interpolate/spline_coefficients.cuh"
#include "methods/correct/distortion.hpp"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {
namespace {

template <std::size_t order>
struct Warped {
  /// Fills `weights`, and returns the first coefficient that they are for.
  __device__ static std::size_t taps(float shift, std::size_t place, std::size_t padded_length,
                                     float* weights) {
    const auto last_place = static_cast<float>(padded_length - 2 * spline_margin(order) - 1);
    const float offset = spline_offset<order>(shift, static_cast<float>(place), last_place);
    spline_weights<order>(offset - floorf(offset), weights);
    return place + static_cast<std::ptrdiff_t>(floorf(offset)) + spline_margin(order) - order / 2;
  }

  __device__ float operator()(std::size_t slice, std::size_t row, std::size_t column) const {
    const float dx = static_cast<float>(column) - shift.centre_x;
    const float dy = static_cast<float>(row) - shift.centre_y;
    const float stretch = shift.stretch<OneLane>(dx, dy);
    float across[order + 1];
    float down[order + 1];
    const std::size_t left = taps(stretch * dx, column, spline.columns, across);
    const std::size_t top = taps(stretch * dy, row, spline.lines, down);
    float sum = 0;
#pragma unroll
    for (std::size_t line = 0; line <= order; ++line) {
      float in_line = 0;
#pragma unroll
      for (std::size_t tap = 0; tap <= order; ++tap)
        in_line = fmaf(spline(slice, top + line, left + tap), across[tap], in_line);
      sum = fmaf(in_line, down[line], sum);
    }
    return as_counts ? rintf(minimum(maximum(sum, 0.0F), 65535.0F)) : sum;
  }

  ConstPlanes spline;
  RadialShift shift;
  bool as_counts;
};

class DeviceDistortionCorrection : public DeviceMethod {
 public:
  explicit DeviceDistortionCorrection(const DistortionSpec& spec)
      : spec_(spec),
        margin_(spline_margin(spec.order)),
        halfway_{spec.rows, spec.columns + 2 * margin_},
        spline_{spec.rows + 2 * margin_, halfway_.columns} {}

  DeviceFootprint footprint(std::size_t batch) const override {
    return {bytes_for<float>(spec_.shift.terms), halfway_.bytes(batch) + spline_.bytes(batch)};
  }

  void start(Arena& tables, DeviceContext& context) override {
    shift_ = spec_.shift;
    shift_.factors = context.upload(tables, std::span(shift_.factors, shift_.terms));
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    const Planes halfway = halfway_.take(context.scratch, input.slices.size());
    const Planes spline = spline_.take(context.scratch, input.slices.size());
    generate(halfway,
             SplineCoefficients({planes_of<float>(input), false}, spec_.order, spec_.extension, margin_),
             context.stream);
    generate(spline, SplineCoefficients({halfway, true}, spec_.order, spec_.extension, margin_),
             context.stream);
    with_spline_order(spec_.order, [&](auto order) {
      const Warped<decltype(order)::value> warped{spline, shift_, output.dtype == DType::u16};
      warped.as_counts ? generate(planes_of<std::uint16_t>(output), warped, context.stream)
                       : generate(planes_of<float>(output), warped, context.stream);
    });
  }

 private:
  DistortionSpec spec_;
  std::size_t margin_;
  PlaneShape halfway_;
  PlaneShape spline_;
  RadialShift shift_;
};

const DeviceRegistration<DistortionSpec, DeviceDistortionCorrection> registration;

}  // namespace
}  // namespace sinoflow::methods
