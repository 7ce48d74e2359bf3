// After Vo, Atwood and Drakopoulos, Opt. Express 23, 32859 (2015).
#include "methods/correct/distortion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/simd/dispatch.hpp"
#include "methods/common/pack_loops.hpp"
#include "methods/common/shared_parameters.hpp"
#include "methods/correct/parameter_files.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

/// Far more than any detector has, and few enough for float32 to hold each index and half of one.
constexpr double longest_warped_side = 1'000'000;

class DistortionCorrection : public BlockMethod {
 public:
  void declare(Parameters& parameters) override {
    parameters
        .add("metadata_path", path_,
             "Discorpy's text file, which replaces the next three parameters: a line for each number.")
        .names_file(read_distortion_file);
    declare_centre(
        parameters.add("xcenter", centre_x_, "The column of the centre of distortion on the full detector."));
    declare_centre(
        parameters.add("ycenter", centre_y_, "The row of the centre of distortion on the full detector."));
    parameters
        .add("list_fact", factors_,
             "The factors c0, c1, ...: a pixel at r pixels from the centre is read at r (c0 + c1 r + ...).")
        .in("1 / pixels to the power of its place")
        .required_without_file(Value::List{1.0, 1e-5});
    parameters.add("order", order_, "The order of the spline that reads between pixels.")
        .in("degree")
        .at_most(highest_spline_order);
    parameters
        .add("mode", mode_,
             "How the spline goes on past the edges, in SciPy's words; no pixel is read from outside them.")
        .one_of({"constant", "mirror", "wrap", "nearest", "reflect", "grid-mirror", "grid-wrap",
                 "grid-constant"});
    for (const char* name : {"preview", "shift_xy", "step_xy"}) {
      parameters.add_without_effect(name, "The loader's preview is taken into account.");
    }
    declare_gpu_runner(parameters);
  }

  void check() const override {
    const bool has_factors = factors_ && !factors_->empty();
    if (centre_x_ && centre_y_ && has_factors) return;
    throw ParameterError(!centre_x_   ? "xcenter"
                         : !centre_y_ ? "ycenter"
                                      : "list_fact",
                         "has no value",
                         "Name a file in 'metadata_path', or give 'xcenter', 'ycenter' and 'list_fact'.");
  }

  Needs plan(const Volume& input) override {
    rows_ = input.shape.rows;
    columns_ = input.shape.columns;
    if (static_cast<double>(std::max(rows_, columns_)) > longest_warped_side) {
      throw Error(fmt::format("the projections are {} x {}, but a side can be at most {}", rows_, columns_,
                              longest_warped_side),
                  "Crop them with the loader's 'preview'.");
    }
    const Binning bins{input.binning.factor};
    find_shift(bins.column(*centre_x_ - static_cast<double>(input.origin.column)),
               bins.column(*centre_y_ - static_cast<double>(input.origin.row)), bins);
    const bool keeps_counts = input.dtype == DType::u16;
    return {.output = input.as(keeps_counts ? DType::u16 : DType::f32),
            .pattern = Pattern::projection,
            .row_reach = row_reach(),
            .effect = keeps_counts ? Effect::transforms : Effect::transforms_in_place,
            .moves_pixels = true,
            .keeps_quantity = true};
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<DistortionSpec>::of({rows_, columns_, order_, extension(), shift_});
  }

  Footprint footprint(std::size_t batch) const override {
    const std::size_t side = std::max(rows_, columns_);
    return {.shared = images_bytes(batch, rows_ + 2 * margin(), columns_ + 2 * margin()),
            .per_worker = pack_loop_bytes(side, side + 2 * margin())};
  }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    const Planes spline = spline_through(input, context);
    const auto warp_row = active_kernels<GeometryKernels>().splines[order_].warp_row;
    for_each_piece(
        context, {0, spline.slices}, rows_, pack_lines,
        [&](std::size_t image, Range rows, Worker& /*worker*/) {
          for (std::size_t row = rows.begin; row < rows.end; ++row) {
            warp_row({shift_, spline.line(image, margin()) + margin(), spline.line_stride, rows_, columns_,
                      row, output.line(output.slices.begin + image, row), output.dtype == DType::u16});
          }
        });
  }

 private:
  static void declare_centre(Parameter& centre) {
    centre.in("pixels")
        .at_least(-longest_warped_side)
        .at_most(longest_warped_side)
        .required_without_file(10.5);
  }

  std::size_t margin() const { return spline_margin(order_); }

  /// The largest vertical shift, and the rows over which the spline's prefilter dies away.
  std::size_t row_reach() const {
    constexpr int samples = 1024;
    const double furthest_row =
        std::max<double>(shift_.centre_y, static_cast<double>(rows_) - shift_.centre_y);
    double largest = 0;
    for (int sample = 1; sample <= samples; ++sample) {
      const double radius = static_cast<double>(sample) / samples;
      double factor = 0;
      for (std::size_t term = shift_.terms; term-- > 0;) factor = factor * radius + shift_.factors[term];
      largest = std::max(largest, std::abs(factor) * std::min(radius / shift_.radius_scale, furthest_row));
    }
    return static_cast<std::size_t>(std::min(largest, longest_warped_side)) + 2 + 3 * order_;
  }

  Extension extension() const {
    if (mode_ == "nearest") return Extension::edge;
    if (mode_ == "reflect" || mode_ == "grid-mirror") return Extension::symmetric;
    if (mode_ == "grid-wrap") return Extension::periodic;
    return mode_ == "grid-constant" ? Extension::zero : Extension::mirror;
  }

  /// With radii scaled to at most 1, every term that matters is within the range of float32.
  void find_shift(double x, double y, const Binning& bins) {
    const double reach = std::hypot(std::max(x, static_cast<double>(columns_) - x),
                                    std::max(y, static_cast<double>(rows_) - y));
    shift_factors_.clear();
    for (const double factor : *factors_) {
      const std::size_t power = shift_factors_.size();
      const double term = factor == 0 ? 0 : factor * std::pow(bins.detector_length(reach), power);
      if (std::abs(term) > 1e30) {
        throw ParameterError(
            "list_fact",
            fmt::format("has c{} = {}, which throws the pixels far off the detector", power, factor),
            "Check the order of the factors: c0 is near 1, and the others fall quickly.");
      }
      shift_factors_.push_back(static_cast<float>(power == 0 ? term - 1 : term));
    }
    shift_ = {static_cast<float>(x), static_cast<float>(y), static_cast<float>(1 / reach),
              shift_factors_.data(), shift_factors_.size()};
  }

  /// The coefficients of each projection, with the margin on all sides.
  Planes spline_through(const ConstBlock& input, Context& context) const {
    const auto along = [this, extended = extension()](std::size_t length) {
      return [this, extended, length](const PackedValues* samples, PackedValues* coefficients,
                                      Arena& /*scratch*/) {
        active_kernels<GeometryKernels>().splines[order_].coefficients(samples, length, extended, margin(),
                                                                       coefficients);
      };
    };
    const Planes spline =
        take_images(context.scratch, input.slices.size(), rows_ + 2 * margin(), columns_ + 2 * margin());
    const Planes halfway = spline.lines_in({0, rows_});
    map_rows(planes_of<float>(input), halfway, along(columns_), context);
    map_columns(halfway, spline, along(rows_), context);
    return spline;
  }

  std::optional<std::string> path_;
  std::optional<double> centre_x_;
  std::optional<double> centre_y_;
  std::optional<std::vector<double>> factors_;
  std::size_t order_ = 3;
  std::string mode_ = "constant";

  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::vector<float> shift_factors_;
  RadialShift shift_;
};

const Registration<DistortionCorrection> distortion_correction(
    {.names = {{"httomolibgpu.prep.alignment", "distortion_correction_proj_discorpy"}},
     .summary = "Undo the radial distortion of the detector's lens.",
     .sets_auto_axis = Pattern::projection});

}  // namespace
}  // namespace sinoflow::methods
