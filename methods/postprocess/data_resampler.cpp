#include <fmt/format.h>

#include <algorithm>

#include "kernels/interpolate/line_resampler.hpp"
#include "methods/common/pack_loops.hpp"
#include "methods/common/shared_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

class DataResampler : public BlockMethod {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("newshape", new_shape_, "The two new lengths of a slice, the columns last.")
        .in("pixels")
        .at_least(1)
        .at_most(100'000)
        .required(Value::List{32, 32});
    parameters.add("axis", axis_, "The axis that is left alone; it cannot be 2.");
    parameters
        .add("interpolation", interpolation_,
             "How to read between samples; cubic and quintic are splines, and pchip never overshoots.")
        .one_of({"linear", "slinear", "nearest", "cubic", "quintic", "pchip"});
    declare_gpu_runner(parameters);
  }

  void check() const override {
    if (new_shape_.size() != 2) {
      throw ParameterError("newshape", fmt::format("must hold two lengths, but holds {}", new_shape_.size()),
                           "Give those of one slice, as in [256, 256].");
    }
    if (axis_.number == 2) {
      throw ParameterError("axis", "is 2, but one step cannot change the lengths of both axis 0 and axis 1",
                           "Use two steps: 'axis: 0' resizes axes 1 and 2, and 'axis: 1' axes 0 and 2.");
    }
  }

  Needs plan(const Volume& input) override {
    const Pattern pattern = axis_.resolve(input.auto_axis) == 0 ? Pattern::projection : Pattern::sinogram;
    lines_ = input.shape.lines(pattern);
    columns_ = input.shape.columns;
    if (const std::size_t least = least_samples(interpolant()); std::min(lines_, columns_) < least) {
      throw ParameterError("interpolation",
                           fmt::format("is {}, which needs slices of at least {} x {}, but they are {} x {}",
                                       interpolation_, least, least, lines_, columns_),
                           "Use linear or pchip.");
    }
    along_rows_ = LineResampler(interpolant(), columns_, new_shape_[1]);
    along_columns_ = LineResampler(interpolant(), lines_, new_shape_[0]);

    Needs needs{
        .output = input.as(DType::f32), .pattern = pattern, .moves_pixels = true, .keeps_quantity = true};
    Shape& shape = needs.output.shape;
    (pattern == Pattern::projection ? shape.rows : shape.angles) = new_shape_[0];
    shape.columns = new_shape_[1];
    const auto ratio = [](std::size_t old_length, std::size_t length) {
      return static_cast<double>(old_length) / static_cast<double>(length);
    };
    needs.output.placement.steps.at(pattern == Pattern::projection ? 1 : 0) *= ratio(lines_, new_shape_[0]);
    needs.output.placement.steps[2] *= ratio(columns_, new_shape_[1]);
    return needs;
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<ResamplingSpec>::of({along_rows_, along_columns_});
  }

  Footprint footprint(std::size_t batch) const override {
    return {.tables = along_rows_.table_bytes() + along_columns_.table_bytes(),
            .shared = images_bytes(batch, lines_, new_shape_[1]),
            .per_worker = std::max(pack_loop_bytes(columns_, new_shape_[1]) + along_rows_.scratch_bytes(),
                                   pack_loop_bytes(lines_, new_shape_[0]) + along_columns_.scratch_bytes())};
  }

  void start(Arena& tables, Context& /*context*/) override {
    along_rows_.start(tables);
    along_columns_.start(tables);
  }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    const Planes halfway = take_images(context.scratch, input.slices.size(), lines_, output.columns);
    map_rows(planes_of<float>(input), halfway, along_rows_, context);
    map_columns(halfway, planes_of<float>(output), along_columns_, context);
  }

 private:
  Interpolant interpolant() const {
    if (interpolation_ == "nearest") return Interpolant::nearest;
    if (interpolation_ == "cubic") return Interpolant::cubic;
    if (interpolation_ == "quintic") return Interpolant::quintic;
    return interpolation_ == "pchip" ? Interpolant::pchip : Interpolant::linear;
  }

  std::vector<std::size_t> new_shape_;
  AxisChoice axis_;
  std::string interpolation_ = "linear";

  std::size_t lines_ = 0;
  std::size_t columns_ = 0;
  LineResampler along_rows_;
  LineResampler along_columns_;
};

const Registration<DataResampler> data_resampler(
    {.names = {{"httomolibgpu.misc.morph", "data_resampler"}},
     .summary = "Give each slice a new size by interpolation, without smoothing it first."});

}  // namespace
}  // namespace sinoflow::methods
