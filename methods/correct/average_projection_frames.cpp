#include <cmath>
#include <numbers>

#include "kernels/simd/dispatch.hpp"
#include "kernels/stitch/stitch_kernels.hpp"
#include "methods/common/shared_parameters.hpp"
#include "methods/correct/stitching.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

/// An encoder may wrap round within the run, where 359 and 1 degrees have the mean 360, not 180.
double mean_angle(const Angles& angles, Range frames) {
  constexpr double turn = 2 * std::numbers::pi;
  double sum = angles[frames.begin];
  double turns = 0;
  for (std::size_t frame = frames.begin + 1; frame < frames.end; ++frame) {
    turns += std::round((angles[frame - 1] - angles[frame]) / turn);
    sum += angles[frame] + turns * turn;
  }
  return sum / static_cast<double>(frames.size());
}

class AverageProjectionFrames : public BlockMethod {
 public:
  void declare(Parameters& parameters) override {
    parameters
        .add("projection_averaging_factor", factor_,
             "How many projections become one; the last run may be shorter.")
        .in("projections")
        .at_least(1);
    declare_gpu_runner(parameters);
  }

  Needs plan(const Volume& input) override {
    expect_projections(input);
    std::vector<double> angles(divide_up(input.shape.angles, factor_));
    for (std::size_t index = 0; index < angles.size(); ++index) {
      const Range frames = Range{0, input.shape.angles}.piece(index * factor_, factor_);
      angles[index] = mean_angle(input.angles, frames);
    }
    Needs needs = stitching_needs(input);
    needs.output.shape.angles = angles.size();
    needs.output.angles = std::move(angles);
    needs.pattern = Pattern::sinogram;
    return needs;
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<FrameAveragingSpec>::of({factor_});
  }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    with_stitched_type(input.dtype, [&]<class T>(T /*zero*/) {
      const View<const T> from = input.view<T>();
      const View<T> to = output.view<T>();
      const auto average = active_kernels<StitchKernels<T>>().average;
      for_each_stitched_line(output, context, [&](std::size_t angle, std::size_t row) {
        const Range frames = from.angles.piece(angle * factor_, factor_);
        average(from.line(frames.begin, row), frames.size(), from.columns, to.line(angle, row));
      });
    });
  }

 private:
  std::size_t factor_ = 2;
};

const Registration<AverageProjectionFrames> average_projection_frames(
    {.names = {{"httomolibgpu.misc.morph", "average_projection_frames"}},
     .summary = "Replace each run of projections, and of their angles, by its mean.",
     .sets_auto_axis = Pattern::sinogram});

}  // namespace
}  // namespace sinoflow::methods
