// Two ways to even out the beam with a part of each projection that holds no sample.
#include <fmt/format.h>

#include <numeric>

#include "kernels/lines/line_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "methods/common/parallel_loops.hpp"
#include "methods/common/shared_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

class NormalizeBackground : public LineMethod {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("air", air_.columns, "The width of the air at each end of a row.")
        .in("pixels")
        .at_least(1);
    declare_tomopy_threads(parameters);
  }

  Needs plan(const Volume& input) override {
    if (air_.columns > input.shape.columns) {
      throw ParameterError("air",
                           fmt::format("is {}, but a row has {} pixels", air_.columns, input.shape.columns),
                           "Give the width of the air at one end.");
    }
    // Not in place: on a device, the threads of a line all read its ends.
    return {.output = input.as(DType::f32)};
  }

  std::unique_ptr<DeviceMethod> on_device() const override { return DeviceVersion<AirAtEnds>::of(air_); }

  void run(const Line& line) override {
    const auto* const input = static_cast<const float*>(line.input);
    active_kernels<LineKernels>().divide(input, static_cast<float*>(line.output), line.columns,
                                         air_.ramp(input, line.columns));
  }

 private:
  AirAtEnds air_;
};

class NormalizeRegion : public BlockMethod {
 public:
  void declare(Parameters& parameters) override {
    parameters
        .add("roi", box_, "The top, left, bottom and right of the air; the last two are just outside it.")
        .in("pixels")
        .at_least(0);
    declare_tomopy_threads(parameters);
  }

  void check() const override {
    if (box_.size() == 4 && box_[0] < box_[2] && box_[1] < box_[3]) return;
    throw ParameterError("roi", "must be [top, left, bottom, right], with at least one pixel in it",
                         "For example, [0, 0, 10, 10] is the first 10 columns of the first 10 rows.");
  }

  Needs plan(const Volume& input) override {
    const std::size_t bin = input.binning.factor;
    rows_ = Range{box_[0] / bin, divide_up(box_[2], bin)}.overlap({0, input.shape.rows});
    columns_ = Range{box_[1] / bin, divide_up(box_[3], bin)}.overlap({0, input.shape.columns});
    if (rows_.empty() || columns_.empty()) {
      throw ParameterError("roi",
                           fmt::format("lies outside the {} x {} pixels of a projection", input.shape.rows,
                                       input.shape.columns),
                           "It counts from the first row and column of the preview.");
    }
    return {.output = input.as(DType::f32),
            .pattern = Pattern::projection,
            .effect = Effect::transforms_in_place};
  }

  Footprint footprint(std::size_t batch) const override {
    return {.shared = bytes_for<double>(batch * rows_.size()) + bytes_for<float>(batch)};
  }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    constexpr std::size_t rows_per_task = 8;
    const LineKernels& loops = active_kernels<LineKernels>();
    const View<const float> from = input.view<float>();
    const View<float> to = output.view<float>();
    const std::span<const float> means = means_of(from, context);
    for_each_piece(context, to.angles, to.rows.size(), rows_per_task,
                   [&](std::size_t angle, Range band, Worker&) {
                     const float mean = means[angle - to.angles.begin];
                     for (std::size_t row = band.begin; row < band.end; ++row)
                       loops.divide(from.line(angle, row), to.line(angle, row), to.columns,
                                    {.first = mean == 0 ? 1 : mean});
                   });
  }

 private:
  std::span<const float> means_of(const View<const float>& projections, Context& context) const {
    const std::size_t height = rows_.size();
    const std::span<float> means = context.scratch.take<float>(projections.angles.size());
    const std::span<double> sums = context.scratch.take<double>(means.size() * height);
    context.for_each(sums.size(), [&](std::size_t task, Worker& /*worker*/) {
      const float* const line =
          projections.line(projections.angles.begin + task / height, rows_.begin + task % height);
      sums[task] = active_kernels<LineKernels>().summarise(line + columns_.begin, columns_.size()).sum;
    });
    for (std::size_t index = 0; index < means.size(); ++index) {
      const std::span<const double> own = sums.subspan(index * height, height);
      means[index] = static_cast<float>(std::accumulate(own.begin(), own.end(), 0.0) /
                                        static_cast<double>(height * columns_.size()));
    }
    return means;
  }

  std::vector<std::size_t> box_{0, 0, 10, 10};
  Range rows_;
  Range columns_;
};

const Registration<NormalizeBackground> normalize_bg(
    {.names = {{"tomopy.prep.normalize", "normalize_bg"}},
     .summary = "Divide each row by a line through the air at its ends.",
     .sets_auto_axis = Pattern::projection});

const Registration<NormalizeRegion> normalize_roi(
    {.names = {{"tomopy.prep.normalize", "normalize_roi"}},
     .summary = "Divide each projection by its mean over a box.",
     .sets_auto_axis = Pattern::projection});

}  // namespace
}  // namespace sinoflow::methods
