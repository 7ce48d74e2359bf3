// Vo, Atwood and Drakopoulos, Opt. Express 26, 28396 (2018), algorithm 1.
#include <numeric>

#include "kernels/lines/linear_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "kernels/stripes/detection.hpp"
#include "kernels/stripes/stripe_kernels.hpp"
#include "methods/stripes/linear/gaussian_window.hpp"
#include "methods/stripes/sinogram_filter.hpp"

namespace sinoflow::methods {
namespace {

/// Savitzky and Golay's weight for the sample at `offset` from the middle of a window. It is the sum of
/// p(0) p(offset) over the polynomials that are orthonormal on the window, which follow from a recurrence.
double savitzky_golay_weight(std::size_t offset, std::size_t window, std::size_t order) {
  const auto count = static_cast<double>(window);
  const auto link = [&](double k) {
    return k == 0 ? 0 : k / 2 * std::sqrt((count * count - k * k) / (4 * k * k - 1));
  };
  struct Polynomials {
    double x;
    double last = 0;
    double current = 1;
  };
  Polynomials at[] = {{0}, {static_cast<double>(offset)}};
  double sum = 1;
  for (std::size_t degree = 0; degree < order; ++degree) {
    const auto k = static_cast<double>(degree);
    for (Polynomials& p : at) p = {p.x, p.current, (p.x * p.current - link(k) * p.last) / link(k + 1)};
    sum += at[0].current * at[1].current;
  }
  return sum / count;
}

class RemoveStripeBasedFitting : public SinogramFilter {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("order", order_, "The degree of the polynomial that is fitted to each column.")
        .in("degree")
        .at_most(30);
    parameters
        .add("sigma", sigmas_,
             "The widths of the fit's low-pass filter, along the detector and along the angles.")
        .in("frequency bins")
        .above(0);
    declare_package_options(Package::tomopy, parameters);
  }

  void check() const override {
    if (sigmas_.size() == 2) return;
    throw ParameterError("sigma", "must be two numbers",
                         "Give that along the detector first, as in [5, 20].");
  }

  void start(Arena& tables, Context& context) override {
    const std::span<float> weights = tables.take<float>(reach() + 1);
    for (std::size_t offset = 0; offset < weights.size(); ++offset) {
      weights[offset] =
          static_cast<float>(savitzky_golay_weight(offset, 2 * reach() + 1, std::min(order_, 2 * reach())));
    }
    context.for_each(1, [&](std::size_t /*task*/, Worker& worker) {
      fit_ = make_even_convolution(fitted_angles(), weights, tables, worker.scratch);
    });
    across_ = make_axis_filter(columns(), gaussian_window(columns().length, sigmas_[0]), tables);
    down_ = make_axis_filter(angles(), gaussian_window(angles().length, sigmas_[1]), tables);
    across_.alternates = down_.alternates = down_.pads_with_mean = true;
  }

 private:
  struct Fits {
    View<float> fit;
    /// The smoothed fit. Between its two passes it is complex.
    View<float> smooth;
    View<float> imaginary;
  };

  /// Of the fit's window, on either side of its middle.
  std::size_t reach() const { return (shape().angles - 1) / 2; }
  PaddedAxis fitted_angles() const {
    return {shape().angles, reach(), fast_fft_length(shape().angles + 2 * reach()), Extension::mirror};
  }
  PaddedAxis angles() const {
    return PaddedAxis::by(shape().angles, window_margin(shape()), Extension::edge);
  }
  PaddedAxis columns() const {
    return PaddedAxis::by(shape().columns, window_margin(shape()), Extension::edge);
  }
  std::size_t strips() const { return divide_up(shape().angles, fft_lanes()); }

  void prepare() override {
    check_filter_length(PaddedAxis::by(shape().angles, reach(), Extension::mirror));
    check_filter_length(columns());
  }

  Footprint footprint_for(std::size_t sinograms) const override {
    Footprint total{.tables = bytes_for<float>(reach() + 1),
                    .shared = 3 * PlaneShape{shape().angles, shape().columns}.bytes(sinograms) +
                              2 * bytes_for<double>(sinograms * strips())};
    for (const PaddedAxis& axis : {fitted_angles(), angles(), columns()}) {
      total.tables += axis_filter_bytes(axis);
      total.per_worker = std::max(total.per_worker, axis_buffer_bytes(axis));
    }
    return total;
  }

  void filter(const Block& sinograms, const Context& context) const override {
    const View<float> lines = sinograms.view<float>();
    Arena scratch = context.scratch;
    const auto take = [&] {
      return PlaneShape{shape().angles, lines.columns}.take(scratch, lines.rows).view<float>();
    };
    const Fits planes{take(), take(), take()};
    // For each strip of lines of each sinogram.
    const std::span<double> fit_sums = scratch.take<double>(lines.rows.size() * strips());
    const std::span<double> smooth_sums = scratch.take<double>(fit_sums.size());
    const auto sums_of = [&](std::span<double> sums, std::size_t row) {
      return sums.subspan((row - lines.rows.begin) * strips(), strips());
    };

    for_each_piece(context, lines.rows, lines.columns, real_columns_at_once(),
                   [&](std::size_t row, Range part, Worker& worker) {
                     filter_real_columns(fit_, lines, planes.fit, row, part, worker.scratch);
                     smooth_down(planes, row, part, worker.scratch);
                   });
    for_each_piece(context, lines.rows, shape().angles, fft_lanes(),
                   [&](std::size_t row, Range part, Worker& worker) {
                     smooth_across(planes, row, part, worker.scratch);
                     const auto sum = [&](const View<float>& plane) {
                       return active_kernels<StripeKernels>().sum(plane.line(part.begin, row),
                                                                  part.size() * plane.columns);
                     };
                     sums_of(fit_sums, row)[part.begin / fft_lanes()] = sum(planes.fit);
                     sums_of(smooth_sums, row)[part.begin / fft_lanes()] = sum(planes.smooth);
                   });
    for_each_piece(context, lines.rows, shape().angles, lines_per_task,
                   [&](std::size_t row, Range part, Worker& /*worker*/) {
                     const auto total = [](std::span<double> sums) {
                       return std::accumulate(sums.begin(), sums.end(), 0.0);
                     };
                     const double factor = quotient(total(sums_of(fit_sums, row)),
                                                    total(sums_of(smooth_sums, row)), ZeroDivisor::gives_one);
                     active_kernels<LinearKernels>().scale_by_quotients(
                         lines.line(part.begin, row), planes.smooth.line(part.begin, row),
                         planes.fit.line(part.begin, row), part.size() * lines.columns,
                         static_cast<float>(factor));
                   });
  }

  void smooth_down(const Fits& planes, std::size_t row, Range part, Arena scratch) const {
    float* const buffer = scratch.take<float>(fft_buffer_floats(down_.axis.length)).data();
    const std::size_t width = shape().columns;
    for (std::size_t x = part.begin; x < part.end; x += fft_lanes()) {
      const std::size_t count = part.piece(x, fft_lanes()).size();
      active_kernels<AxisKernels>().down_columns(
          down_, {.real = {planes.fit.line(0, row) + x, count, width}},
          {{planes.smooth.line(0, row) + x, count, width}, {planes.imaginary.line(0, row) + x, count, width}},
          buffer);
    }
  }

  void smooth_across(const Fits& planes, std::size_t row, Range part, Arena scratch) const {
    const std::size_t width = shape().columns;
    float* const real = planes.smooth.line(part.begin, row);
    active_kernels<AxisKernels>().along_lines(
        across_, {{real, part.size(), width}, {planes.imaginary.line(part.begin, row), part.size(), width}},
        {.real = {real, part.size(), width}},
        scratch.take<float>(fft_buffer_floats(across_.axis.length)).data());
  }

  std::size_t order_ = 3;
  std::vector<double> sigmas_{5, 20};
  AxisFilter fit_;
  AxisFilter down_;
  AxisFilter across_;
};

const Registration<RemoveStripeBasedFitting> remove_stripe_based_fitting(about_stripe_filter(
    Package::tomopy, "remove_stripe_based_fitting",
    "Remove stripes from transmission data, by smoothing a polynomial fit of each column."));

}  // namespace
}  // namespace sinoflow::methods
