#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "methods/centre/half_turn.hpp"
#include "methods/centre/seam_scorer.hpp"
#include "methods/centre/sinogram_observer.hpp"
#include "methods/common/shared_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

constexpr std::size_t least_angles = 2;
constexpr std::size_t least_columns = 10;

/// The parameters that the variants share.
struct SearchRange {
  double step;
  int low = -50;
  int high = 50;
  double radius = 6;

  void declare(Parameters& parameters) {
    parameters.add("smin", low, "One end of the coarse search, from where it starts.").in("pixels");
    parameters.add("smax", high, "The other end of the coarse search.").in("pixels");
    parameters.add("srad", radius, "The radius of the fine search.").in("pixels");
    parameters.add("step", step, "The step of the fine search; no less than 0.1 is used.").in("pixels");
  }
};

/// The variants differ only in the candidates that they try.
class VoCentreFinder : public SinogramObserver {
 public:
  Needs plan(const Volume& input) override {
    const Shape& shape = input.shape;
    if (shape.angles < least_angles || shape.columns < least_columns ||
        std::max(2 * shape.angles, shape.columns) > longest_fft) {
      throw Error(fmt::format("the axis cannot be found in a sinogram of {} x {} (angles x columns)",
                              shape.angles, shape.columns),
                  fmt::format("It takes at least {} x {}. Widen the preview, or give the centre as a number.",
                              least_angles, least_columns));
    }
    search_ = describe(shape, input.binning);
    Needs needs = plan_sample(input);
    needs.objection = expect_half_turn(input);
    return needs;
  }

  Footprint footprint(std::size_t /*batch*/) const override {
    Footprint most{.tables = table_bytes()};
    for (const Scale& scale : {search_.overview_scale(), search_.coarse_scale(), VoSearch::fine_scale()}) {
      const Footprint one = SeamScorer::footprint(search_.angles, search_.columns, scale);
      most.shared = std::max(most.shared, one.shared);
      most.per_worker = std::max(most.per_worker, one.per_worker);
    }
    return most;
  }

  void finish(Context& context) override {
    reduce_mean(context);
    SeamScorer scorer(mean(), wedge_, context);
    const SearchOutcome outcome = search_.run(scorer);
    if (outcome.warning) context.warn(*outcome.warning);
    const double axis = answer(outcome.axis);
    context.publish("cor", binning().detector_column(axis));
    illustrate({"Column", "Log score, across the width", outcome.overview, axis}, context);
    illustrate({"Column", "Log score, in the fine search", outcome.close_up, axis}, context);
  }

 protected:
  virtual VoSearch describe(const Shape& shape, const Binning& binning) = 0;
  virtual double answer(double best_axis) const { return best_axis; }

  void declare_wedge(Parameters& parameters) {
    parameters.add("ratio", wedge_.ratio, "The sample's size over the detector's width.")
        .in("ratio")
        .above(0);
    parameters.add("drop", wedge_.drop, "Low angular frequencies that the score leaves out.")
        .in("frequency bins");
  }

 private:
  Wedge wedge_;
  VoSearch search_;
};

class FindCenterVo : public VoCentreFinder {
 public:
  void declare(Parameters& parameters) override {
    declare_row(parameters);
    declare_averaging(parameters);
    parameters.add("cor_initialisation_value", guess_, "Where the search starts; null is the middle.")
        .in("pixels");
    range_.declare(parameters);
    declare_wedge(parameters);
    declare_gpu_runner(parameters);
  }

 private:
  VoSearch describe(const Shape& shape, const Binning& binning) override {
    const std::size_t bin = shape.columns > 2000 ? 4 : 1;
    const std::size_t last_bin = shape.columns / bin - 1;
    const std::size_t widest_radius = shape.columns / 10 - 1;
    start_ = guess_ ? binning.column(*guess_) : static_cast<double>(shape.columns - 1) / 2;
    const auto binned = [&](int shift) {
      return std::clamp((start_ + binning.length(shift)) / static_cast<double>(bin), 0.0,
                        static_cast<double>(last_bin));
    };
    const auto [low, high] = std::minmax(range_.low, range_.high);
    return {.angles = shape.angles,
            .columns = shape.columns,
            .angle_bin = shape.angles > 2000 ? 2U : 1U,
            .column_bin = bin,
            .coarse = {std::floor(binned(low)), std::ceil(binned(high)), 1},
            .coarse_origin = bin == 4 ? 2.0 : 0.0,
            .fine_radius = std::min<double>(std::max<double>(range_.radius, bin), widest_radius),
            .fine_step = std::clamp(std::abs(range_.step), 0.1, 1.1)};
  }

  double answer(double best_axis) const override { return best_axis == 0 ? start_ : best_axis; }

  std::optional<double> guess_;
  SearchRange range_{.step = 0.5};
  double start_ = 0;
};

class TomopyFindCenterVo : public VoCentreFinder {
 public:
  void declare(Parameters& parameters) override {
    declare_row(parameters);
    range_.declare(parameters);
    declare_wedge(parameters);
    declare_tomopy_threads(parameters);
  }

 private:
  VoSearch describe(const Shape& shape, const Binning& binning) override {
    const std::size_t bin = shape.angles * shape.columns > 4'000'000 ? 4 : 1;
    const std::size_t width = shape.columns / bin;
    const std::size_t middle = width / 2;
    const double farthest = static_cast<double>(width - 1) / 2;
    const auto binned = [&](int shift) {
      return static_cast<double>(middle) +
             std::trunc(std::clamp(binning.length(shift) / static_cast<double>(bin), -farthest, farthest));
    };
    const auto [low, high] = std::minmax(range_.low, range_.high);
    const double radius = std::clamp(std::abs(range_.radius), 1.0, static_cast<double>(shape.columns) / 4);
    return {.angles = shape.angles,
            .columns = shape.columns,
            .column_bin = bin,
            .coarse = {binned(low), binned(high), 0.5},
            .fine_radius = radius,
            .fine_step = std::clamp(std::abs(range_.step), 0.1, radius)};
  }

  SearchRange range_{.step = 0.25};
};

About about(const char* module) {
  return {.names = {{module, "find_center_vo"}},
          .summary = "Find the rotation axis of a scan over half a turn, from one sinogram.",
          .sets_auto_axis = Pattern::projection,
          .side_outputs = {{"cor", 15.5}}};
}

const Registration<FindCenterVo> find_center_vo(about("httomolibgpu.recon.rotation"));
const Registration<TomopyFindCenterVo> tomopy_find_center_vo(about("tomopy.recon.rotation"));

}  // namespace
}  // namespace sinoflow::methods
