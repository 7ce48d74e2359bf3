#include <cmath>
#include <numeric>

#include "kernels/borders/border.hpp"
#include "kernels/borders/padded_axis.hpp"
#include "kernels/lines/linear_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "methods/common/parallel_loops.hpp"
#include "methods/common/shared_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

/// The weights of the samples from `radius` before a place to `radius` after it.
void fill_gaussian(std::span<float> weights, std::size_t radius, double sigma, int order) {
  const auto distance = [&](std::size_t tap) {
    return (static_cast<double>(tap) - static_cast<double>(radius)) / sigma;
  };
  const auto bell = [](double u) { return std::exp(-u * u / 2); };
  double total = 0;
  for (std::size_t tap = 0; tap < weights.size(); ++tap) total += bell(distance(tap));
  for (std::size_t tap = 0; tap < weights.size(); ++tap) {
    const double u = distance(tap);
    const double derivative = order == 0 ? 1 : order == 1 ? u / sigma : (u * u - 1) / sigma / sigma;
    weights[tap] = static_cast<float>(derivative * bell(u) / total);
  }
}

class GaussianFilter : public BlockMethod {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("sigma", sigma_, "The standard deviation of the Gaussian.")
        .in("pixels")
        .above(0)
        .at_most(1000);
    parameters.add("order", order_, "The derivative that is taken along both axes of a plane.")
        .one_of({0, 1, 2});
    parameters.add("axis", axis_choice_, "The filter works in the planes across this axis.");
    declare_tomopy_threads(parameters);
  }

  Needs plan(const Volume& input) override {
    shape_ = input.shape;
    axis_ = axis_choice_.resolve(input.auto_axis);
    radius_ = static_cast<std::size_t>(std::floor(4 * sigma_ + 0.5));
    Needs needs{.output = input.as(DType::f32),
                .halo = {axis_ == 0 ? 0 : radius_, axis_ == 1 ? 0 : radius_},
                .keeps_quantity = order_ == 0};
    if (axis_ == 2) {
      needs.pattern = pattern_ = input.auto_axis;  // It fixes the order of the two passes.
    } else if (radius_ > widest_halo) {
      needs.pattern = axis_ == 0 ? Pattern::projection : Pattern::sinogram;
    }
    return needs;
  }

  Footprint footprint(std::size_t /*batch*/) const override {
    return {.tables = bytes_for<float>(taps()),
            .shared = axis_ == 2 ? bytes_for<float>(shape_.lines(pattern_) * shape_.columns) : 0,
            .per_worker = bytes_for<const float*>(taps()) + bytes_for<float>(shape_.columns + 2 * radius_)};
  }

  void start(Arena& tables, Context& /*context*/) override {
    weights_ = tables.take<float>(taps());
    fill_gaussian(weights_, radius_, sigma_, order_);
  }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    if (axis_ == 2) return filter_across_lines(input, output, context);
    const View<const float> from = input.view<float>();
    const View<float> to = output.view<float>();
    const Range planes = axis_ == 0 ? to.angles : to.rows;
    const Range lines = axis_ == 0 ? to.rows : to.angles;
    for_each_piece(
        context, planes, lines.size(), lines_per_task, [&](std::size_t plane, Range band, Worker& worker) {
          const std::span<const float*> sources = worker.scratch.take<const float*>(taps());
          const std::span<float> extended = worker.scratch.take<float>(shape_.columns + 2 * radius_);
          const auto line_of = [&](const auto& view, std::size_t line) {
            return axis_ == 0 ? view.line(plane, line) : view.line(line, plane);
          };
          for (std::size_t line = lines.begin + band.begin; line < lines.begin + band.end; ++line) {
            mix_lines(line, axis_ == 0 ? shape_.rows : shape_.angles, sources, &extended[radius_],
                      [&](std::size_t index) { return line_of(from, index); });
            mix_columns(extended, sources, line_of(to, line));
          }
        });
  }

 private:
  /// Beyond it, whole planes take less memory than a halo across them is likely to.
  static constexpr std::size_t widest_halo = 16;
  /// Neighbouring lines share most of their input.
  static constexpr std::size_t lines_per_task = 8;

  std::size_t taps() const { return 2 * radius_ + 1; }

  std::size_t source_of(std::size_t centre, std::size_t tap, std::size_t length) const {
    return neighbour(centre, first_offset(taps()) + static_cast<std::ptrdiff_t>(tap), length,
                     Border::symmetric);
  }

  void sum_up(std::span<const float*> sources, float* output) const {
    active_kernels<LinearKernels>().weighted_sum(sources.data(), weights_.data(), taps(), output,
                                                 shape_.columns);
  }

  /// The filter at `centre` of an axis of `length`, whose lines `line_at` finds.
  template <class LineAt>
  void mix_lines(std::size_t centre, std::size_t length, std::span<const float*> sources, float* output,
                 LineAt line_at) const {
    for (std::size_t tap = 0; tap < taps(); ++tap) sources[tap] = line_at(source_of(centre, tap, length));
    sum_up(sources, output);
  }

  /// The filter along a line that has a radius to spare at each end.
  void mix_columns(std::span<float> extended, std::span<const float*> sources, float* output) const {
    fill_padding(PaddedAxis::by(shape_.columns, radius_, Extension::symmetric), extended.data());
    std::iota(sources.begin(), sources.end(), extended.data());
    sum_up(sources, output);
  }

  /// In the planes of angles and rows: first across the slices, and then across the lines of each.
  void filter_across_lines(const ConstBlock& input, const Block& output, Context& context) const {
    const std::size_t columns = shape_.columns;
    float* const between = context.scratch.take<float>(output.lines * columns).data();
    for (std::size_t slice = output.slices.begin; slice < output.slices.end; ++slice) {
      context.for_each(output.lines, [&](std::size_t line, Worker& worker) {
        mix_lines(slice, shape_.slices(pattern_), worker.scratch.take<const float*>(taps()),
                  between + line * columns, [&](std::size_t index) {
                    return reinterpret_cast<const float*>(input.slice(index).data()) + line * columns;
                  });
      });
      context.for_each(output.lines, [&](std::size_t line, Worker& worker) {
        mix_lines(line, output.lines, worker.scratch.take<const float*>(taps()),
                  reinterpret_cast<float*>(output.slice(slice).data()) + line * columns,
                  [&](std::size_t index) { return between + index * columns; });
      });
    }
  }

  double sigma_ = 3;
  int order_ = 0;
  AxisChoice axis_choice_;
  Shape shape_;
  int axis_ = 0;
  Pattern pattern_ = Pattern::projection;
  std::size_t radius_ = 0;
  std::span<float> weights_;
};

const Registration<GaussianFilter> gaussian_filter({.names = {{"tomopy.misc.corr", "gaussian_filter"}},
                                                    .summary = "Blur each plane with a Gaussian."});

}  // namespace
}  // namespace sinoflow::methods
