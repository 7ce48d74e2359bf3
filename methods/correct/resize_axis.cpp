// TomoPy's methods that change the length of one axis.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>

#include "kernels/borders/padded_axis.hpp"
#include "kernels/interpolate/geometry_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "kernels/simd/planes.hpp"
#include "methods/common/parallel_loops.hpp"
#include "methods/common/shared_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

/// For axis 0 or 1, it runs in the pattern whose slices hold all of that axis, as their lines.
class AxisResizer : public BlockMethod {
 public:
  void declare(Parameters& parameters) final {
    parameters
        .add("axis", axis_, "The axis whose length changes; not auto, and 0 only after a reconstruction.")
        .required(2);
    declare_own(parameters);
    declare_tomopy_threads(parameters);
  }

  void check() const override {
    if (!axis_.number) {
      throw ParameterError("axis", "is auto, which does not say which length should change",
                           "Name another axis: 2 for the columns, or 1 for the rows.");
    }
  }

  Needs plan(const Volume& input) final {
    const int axis = *axis_.number;
    if (axis == 0 && !input.is_reconstructed) {
      throw ParameterError("axis", "is 0, but the projections would no longer match their angles",
                           "Name another axis: 2 for the columns, or 1 for the rows.");
    }
    Needs needs{.output = input.as(DType::f32), .keeps_finite = true, .keeps_quantity = true};
    if (axis != 2) needs.pattern = axis == 0 ? Pattern::sinogram : Pattern::projection;
    Shape& shape = needs.output.shape;
    std::size_t& length = axis == 0 ? shape.angles : axis == 1 ? shape.rows : shape.columns;
    length = plan_length(length, input, needs);
    return needs;
  }

  void run(const ConstBlock& input, const Block& output, Context& context) final {
    const bool is_along_lines = axis_.number == 2;
    for_each_piece(
        context, output.slices, output.lines, pack_lines, [&](std::size_t slice, Range lines, Worker&) {
          for (std::size_t line = lines.begin; line < lines.end; ++line) {
            std::byte* const to = output.slice(slice).data() + line * output.line_bytes();
            if (is_along_lines) {
              resize_line(input.slice(slice).data() + line * input.line_bytes(), input.columns, to);
            } else {
              make_line(input.part({slice, slice + 1}), line, to);
            }
          }
        });
  }

 protected:
  bool is_along_rows() const { return axis_.number == 1; }
  double& step_in(Needs& needs) const { return needs.output.placement.steps.at(axis_.number.value()); }

 private:
  virtual void declare_own(Parameters& parameters) = 0;
  /// The axis's new length. It may also change what the method needs.
  virtual std::size_t plan_length(std::size_t length, const Volume& input, Needs& needs) = 0;
  /// For axis 2.
  virtual void resize_line(const void* input, std::size_t columns, void* output) const = 0;
  /// For the other axes: line `index` of what becomes of one slice.
  virtual void make_line(const ConstBlock& slice, std::size_t index, void* output) const = 0;

  AxisChoice axis_;
};

class Pad : public AxisResizer {
 public:
  void check() const override {
    AxisResizer::check();
    if (mode_ == "edge" && constant_ != 0) {
      throw ParameterError("constant_values", "has no meaning with 'mode: edge'",
                           "Remove it, or use 'mode: constant'.");
    }
  }

 private:
  void declare_own(Parameters& parameters) override {
    parameters.add("npad", given_count_, "How much is added at either end; null makes the axis 41% longer.")
        .in("pixels");
    parameters.add("mode", mode_, "Whether to add a constant, or to repeat the values at the edge.")
        .one_of({"constant", "edge"});
    parameters.add("constant_values", constant_, "The constant.").in("data units");
  }

  std::size_t plan_length(std::size_t length, const Volume& input, Needs& needs) override {
    needs.input = needs.output.dtype = dtype_ = input.dtype;
    repeats_edge_ = mode_ == "edge";
    with_type(dtype_, [&]<class T>(T) {
      if (constant_ < std::numeric_limits<T>::lowest() || constant_ > std::numeric_limits<T>::max()) {
        throw ParameterError(
            "constant_values",
            fmt::format("is {}, which the data's type, {}, cannot hold", constant_, name_of(dtype_)),
            "Use another value, or pad at a place where the data are float32.");
      }
    });
    if (dtype_ != DType::f32 && constant_ != std::floor(constant_)) {
      needs.warnings.push_back(
          fmt::format("the data are {} here, so 'constant_values' loses its fraction", name_of(dtype_)));
    }
    const double to_diagonal = static_cast<double>(length) * (std::numbers::sqrt2 - 1) / 2;
    count_ = given_count_.value_or(static_cast<std::size_t>(std::ceil(to_diagonal)));
    if (is_along_rows())
      needs.output.placement.first_row -= std::llround(static_cast<double>(count_) * step_in(needs));
    return length + 2 * count_;
  }

  void resize_line(const void* input, std::size_t columns, void* output) const override {
    with_type(dtype_, [&]<class T>(T) {
      const auto* const from = static_cast<const T*>(input);
      const auto constant = static_cast<T>(constant_);
      T* to = std::fill_n(static_cast<T*>(output), count_, repeats_edge_ ? from[0] : constant);
      to = std::copy_n(from, columns, to);
      std::fill_n(to, count_, repeats_edge_ ? from[columns - 1] : constant);
    });
  }

  void make_line(const ConstBlock& slice, std::size_t index, void* output) const override {
    const std::optional<std::size_t> line =
        PaddedAxis::by(slice.lines, count_, repeats_edge_ ? Extension::edge : Extension::zero)
            .sample_at(index);
    if (line) {
      std::memcpy(output, slice.data + *line * slice.line_bytes(), slice.line_bytes());
    } else {
      with_type(dtype_, [&]<class T>(T) {
        std::fill_n(static_cast<T*>(output), slice.columns, static_cast<T>(constant_));
      });
    }
  }

  std::optional<std::size_t> given_count_;
  std::string mode_ = "constant";
  double constant_ = 0;

  DType dtype_ = DType::f32;
  bool repeats_edge_ = false;
  std::size_t count_ = 0;
};

/// Changes the length by a power of two.
class PowerResizer : public AxisResizer {
 protected:
  std::size_t factor() const { return std::size_t{1} << level_; }

 private:
  void declare_own(Parameters& parameters) final {
    parameters.add("level", level_, "The length changes by a factor of 2 to this power.")
        .in("level")
        .at_most(16);
  }

  std::size_t level_ = 1;
};

class Downsample : public PowerResizer {
  std::size_t plan_length(std::size_t length, const Volume& /*input*/, Needs& needs) override {
    step_in(needs) *= static_cast<double>(factor());
    if (length >= factor()) return length / factor();
    throw ParameterError("level",
                         fmt::format("asks for means of {} values, but the axis has {}", factor(), length),
                         "Use a lower level: each one halves the length.");
  }

  void resize_line(const void* input, std::size_t columns, void* output) const override {
    active_kernels<GeometryKernels>().mean_along(static_cast<const float*>(input), factor(),
                                                 static_cast<float*>(output), columns / factor());
  }

  void make_line(const ConstBlock& slice, std::size_t index, void* output) const override {
    active_kernels<GeometryKernels>().mean_across(planes_of<float>(slice).line(0, index * factor()), factor(),
                                                  slice.columns, static_cast<float*>(output), slice.columns);
  }
};

class Upsample : public PowerResizer {
  std::size_t plan_length(std::size_t length, const Volume& /*input*/, Needs& needs) override {
    step_in(needs) /= static_cast<double>(factor());
    return length * factor();
  }

  void resize_line(const void* input, std::size_t columns, void* output) const override {
    active_kernels<GeometryKernels>().repeat_along(static_cast<const float*>(input), factor(),
                                                   static_cast<float*>(output), columns);
  }

  void make_line(const ConstBlock& slice, std::size_t index, void* output) const override {
    std::memcpy(output, planes_of<float>(slice).line(0, index / factor()), slice.line_bytes());
  }
};

const Registration<Pad> tomopy_pad({.names = {{"tomopy.misc.morph", "pad"}},
                                    .summary = "Lengthen one axis at both ends.",
                                    .on_arrays = Expects::any_volume});

const Registration<Downsample> tomopy_downsample(
    {.names = {{"tomopy.misc.morph", "downsample"}},
     .summary = "Shorten one axis by taking means of neighbours, and drop what is left over.",
     .on_arrays = Expects::any_volume});

const Registration<Upsample> tomopy_upsample({.names = {{"tomopy.misc.morph", "upsample"}},
                                              .summary = "Lengthen one axis by repeating each value.",
                                              .on_arrays = Expects::any_volume});

}  // namespace
}  // namespace sinoflow::methods
