// Vo, Atwood, Drakopoulos and Connolley, Opt. Express 29, 17849 (2021).
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/correlation/correlation_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "methods/centre/dips.hpp"
#include "methods/centre/half_turn.hpp"
#include "methods/centre/sinogram_observer.hpp"
#include "methods/centre/smoothing.hpp"
#include "methods/common/shared_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

constexpr Scale denoising{{2, 1}, {2, 1}};
/// With fewer, there are not the five windows that a dip is fitted to.
constexpr std::size_t least_columns_for_overlap = 7;

/// One less Pearson's correlation. It is infinite where a window is flat, or NaN came of evening it.
double mismatch(const WindowSums& sums, double count, bool scores_cross_fade) {
  constexpr double rounding = 1e-11;
  const auto of_pair = [&](double a, double b, double aa, double bb, double ab) {
    const double spread_a = aa - a * a / count;
    const double spread_b = bb - b * b / count;
    const bool both_vary = spread_a > rounding * aa && spread_b > rounding * bb;
    if (!both_vary) return HUGE_VAL;
    return std::max(1 - (ab - a * b / count) / std::sqrt(spread_a * spread_b), rounding);
  };
  const double direct = of_pair(sums.p, sums.q, sums.pp, sums.qq, sums.pq);
  if (!scores_cross_fade) return direct;
  return (direct + of_pair(sums.p, sums.c, sums.pp, sums.cc, sums.pc) +
          of_pair(sums.q, sums.c, sums.qq, sums.cc, sums.qc)) /
         3;
}

struct BestWindow {
  /// Of its first column, with a fraction.
  double place;
  double sharpness;
  /// The mismatch against the middle of the window.
  std::vector<Curve::Point> curve;
};

std::optional<BestWindow> best_window(std::span<const double> mismatches) {
  const auto lowest = std::ranges::min_element(mismatches);
  const auto place = std::clamp<std::size_t>(lowest - mismatches.begin(), 2, mismatches.size() - 3);
  const double* const m = &mismatches[place];
  const double sharpness = std::abs(2 * m[-2] - m[-1] - 2 * m[0] - m[1] + 2 * m[2]) / (14 * *lowest);
  if (!std::isfinite(sharpness)) return std::nullopt;
  const double vertex = vertex_of_parabola(m[-1], m[0], m[1]);
  return BestWindow{static_cast<double>(place) + (std::abs(vertex) <= 1 ? vertex : 0), sharpness};
}

class FindCenter360 : public SinogramObserver {
 public:
  void declare(Parameters& parameters) override {
    declare_row(parameters);
    parameters
        .add("win_width", window_,
             "The width of the strip that is matched; from 6 up to half of the columns is used.")
        .in("pixels");
    parameters.add_custom(
        "side", "left, right or null", Value(),
        "The edge of the detector that the axis is near; null tries both, and 0 and 1 are left and right.",
        [this](const Value& value) {
          may_be_left_ = value.is_null() || value.is_word("left") || value == Value(0);
          may_be_right_ = value.is_null() || value.is_word("right") || value == Value(1);
          return may_be_left_ || may_be_right_;
        });
    parameters.add("denoise", denoises_, "Blur the sinogram first.");
    parameters.add("norm", evens_rows_, "Even out the brightness of the two half turns, angle by angle.");
    parameters.add("use_overlap", scores_cross_fade_, "Also compare each half turn with their cross-fade.");
    declare_gpu_runner(parameters);
  }

  Needs plan(const Volume& input) override {
    const Shape shape = input.shape;
    if (shape.angles < 2 || shape.columns < least_columns_for_overlap) {
      throw Error(fmt::format("the overlap cannot be found in a sinogram of {} x {} (angles x columns)",
                              shape.angles, shape.columns),
                  fmt::format("It takes at least 2 x {}. Widen the preview.", least_columns_for_overlap));
    }
    half_turn_ = shape.angles / 2 + 1;
    columns_ = shape.columns;
    const std::size_t window = std::min<std::size_t>(std::max(window_, 6), columns_ / 2);
    half_window_ = window / 2;
    half_strip_ = std::min(window, columns_ / 2 - 1) / 2;
    Needs needs = plan_sample(input);
    needs.objection = expect_opposite(input, shape.angles / 2);
    return needs;
  }

  Footprint footprint(std::size_t /*batch*/) const override {
    return {.tables = table_bytes(),
            .shared =
                (denoises_ ? 2 * bytes_for<float>(half_turn_ * columns_) : 0) + bytes_for<double>(windows()),
            .per_worker =
                std::max(smoothing_worker_bytes(columns_, denoising), bytes_for<double>(line_length()))};
  }

  void finish(Context& context) override {
    reduce_mean(context);
    const Plane first = half_from(0, context);
    const Plane second = half_from(mean().rows - half_turn_, context);
    const BestWindow ruled_out{0, -1};
    const BestWindow left = may_be_left_ ? search(first, second, false, context) : ruled_out;
    const BestWindow right = may_be_right_ ? search(first, second, true, context) : ruled_out;
    const bool is_right = right.sharpness > left.sharpness;
    const double position = static_cast<double>(half_strip_) + (is_right ? right : left).place;
    const auto width = static_cast<double>(columns_);
    const double overlap = (is_right ? width - position : position) + static_cast<double>(half_window_);
    context.publish("cor", static_cast<double>(binning().detector_columns(columns_)));
    context.publish("overlap", binning().detector_overlap(overlap, is_right));
    context.publish("side", is_right ? "right" : "left");
    context.publish("overlap_position", binning().detector_column(position));
    illustrate({"Overlap position", is_right ? "Mismatch of the right edge" : "Mismatch of the left edge",
                (is_right ? right : left).curve, position},
               context);
  }

 private:
  std::size_t strip() const { return 2 * half_strip_; }
  std::size_t windows() const { return columns_ - strip(); }
  std::size_t line_length() const { return strip() + windows_at_once; }

  Plane half_from(std::size_t angle, Context& context) const {
    const Plane half{mean().values + angle * columns_, half_turn_, columns_};
    return denoises_ ? smoothed(half, denoising, context.scratch, context) : half;
  }

  BestWindow search(const Plane& first, const Plane& second, bool is_right, const Context& context) const {
    const EdgeSearch edge{.first_half = first,
                          .edge = second.values + (is_right ? columns_ : strip()) - 1,
                          .width = strip(),
                          .first_share = is_right ? 1.0 : 0.0,
                          .evens_rows = evens_rows_,
                          .scores_cross_fade = scores_cross_fade_};
    const std::span<double> mismatches = Arena(context.scratch).take<double>(windows());
    context.for_each(divide_up(windows(), windows_at_once), [&](std::size_t task, Worker& worker) {
      const Range places = Range{0, windows()}.piece(task * windows_at_once, windows_at_once);
      WindowSums sums[windows_at_once];
      active_kernels<CorrelationKernels>().sum_windows(
          edge, places.begin, worker.scratch.take<double>(line_length()).data(), sums);
      for (std::size_t i = 0; i < places.size(); ++i)
        mismatches[places.begin + i] =
            mismatch(sums[i], static_cast<double>(half_turn_ * strip()), scores_cross_fade_);
    });
    if (std::optional<BestWindow> best = best_window(mismatches)) {
      for (std::size_t place = 0; place < mismatches.size(); ++place)
        best->curve.push_back({static_cast<double>(half_strip_ + place), mismatches[place]});
      return *best;
    }
    throw Error(fmt::format("the {} edge of the sinogram has nothing to match: the correlation is not finite",
                            is_right ? "right" : "left"),
                "Choose a row through the sample with 'ind', a larger 'win_width', or the other 'side'.");
  }

  int window_ = 10;
  bool may_be_left_ = true;
  bool may_be_right_ = true;
  bool denoises_ = true;
  bool evens_rows_ = false;
  bool scores_cross_fade_ = false;

  std::size_t half_turn_ = 0;
  std::size_t columns_ = 0;
  /// The two differ only for the widest window.
  std::size_t half_window_ = 0;
  std::size_t half_strip_ = 0;
};

const Registration<FindCenter360> find_center_360(
    {.names = {{"httomolibgpu.recon.rotation", "find_center_360"}},
     .summary = "Find how the halves of a full turn overlap; 'cor' is the middle of the stitched data.",
     .sets_auto_axis = Pattern::projection,
     .side_outputs = {{"cor", 15.5}, {"overlap", 8.5}, {"side", "left"}, {"overlap_position", 3.5}},
     .on_arrays = Expects::full_turn});

}  // namespace
}  // namespace sinoflow::methods
