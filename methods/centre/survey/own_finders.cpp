#include "methods/centre/survey/own_finders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "methods/centre/overlap.hpp"
#include "methods/centre/sinogram_observer.hpp"
#include "methods/centre/survey/blank_views.hpp"
#include "methods/common/shared_parameters.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

constexpr std::size_t most_level_columns = 256;

class OwnFinder : public SurveyingFinder {
 public:
  SurveyOptions survey_options(const Volume& input) const override {
    return {.row = row_.is_given() ? std::optional(row_.rows_in(input, 0).begin) : std::nullopt,
            .checks_angles = checks_angles_};
  }

  Needs plan(const Volume& input) override {
    input_ = input;
    seen_row_ = row_.rows_in(input, 0).begin;
    return {.input = input.dtype,
            .output = input,
            .effect = Effect::observes,
            .sample = Sample{Pattern::sinogram, {{seen_row_, seen_row_ + 1}}}};
  }

  Footprint footprint(std::size_t /*batch*/) const override {
    return {.tables = bytes_for<ViewLevels>(input_.shape.angles),
            .per_worker = bytes_for<float>(most_level_columns)};
  }

  void start(Arena& tables, Context& /*context*/) override {
    levels_ = tables.take<ViewLevels>(input_.shape.angles);
    std::ranges::fill(levels_, ViewLevels{});
  }

  void run(const ConstBlock& block, const Block& /*output*/, Context& context) override {
    if (!block.rows().contains(seen_row_)) return;
    const std::size_t bin = divide_up(block.columns, most_level_columns);
    with_type(block.dtype, [&]<class T>(T /*zero*/) {
      const View<const T> view = block.view<T>();
      context.for_each(view.angles.size(), [&](std::size_t task, Worker& worker) {
        const std::span<float> binned = worker.scratch.take<float>(view.columns / bin);
        const T* line = view.line(view.angles.begin + task, seen_row_);
        for (float& value : binned) {
          value = attenuation_of(mean_of(std::span(line, bin)));
          line += bin;
        }
        levels_[view.angles.begin + task] = ViewLevels::of(binned);
      });
    });
  }

  void finish(Context& context) override {
    context.reducer().all_reduce_or(std::as_writable_bytes(levels_));
    const std::optional<RotationAxis>& axis = input_.acquisition.axis;
    if (!axis) context.warn("no axis was found, so it gives the middle column");
    publish_axis(axis ? input_.binning.detector_column(axis->column) : static_cast<double>(columns() - 1) / 2,
                 context);
    const std::vector<std::size_t> blank = finds_blank_views_ ? blank_views() : std::vector<std::size_t>();
    context.publish("left_out", Value::List(blank.begin(), blank.end()));
    if (!blank.empty())
      context.warn(
          fmt::format("{} of {} had no beam or were blocked", blank.size(), counted(levels_.size(), "view")));
  }

 protected:
  virtual void publish_axis(double column, const Context& context) const = 0;

  void declare_checks(Parameters& parameters) {
    parameters.add("check_angles", checks_angles_,
                   "Refuse angles whose span the views contradict, and many turns of a sample that changes.");
    parameters.add("find_blank_views", finds_blank_views_,
                   "List blank and blocked views as 'left_out', for reconstruct to leave out.");
  }

  /// Of the detector, in whose own pixels `publish_axis` is given its column.
  std::size_t columns() const { return input_.binning.detector_columns(input_.shape.columns); }

  RowChoice row_{
      "A row of the preview that is to be among those measured; a negative one counts from the end."};

 private:
  float attenuation_of(double value) const {
    if (!std::isfinite(value)) return 0;
    return static_cast<float>(input_.is_logarithmic ? value : -std::log(std::max(value, 1e-5)));
  }

  std::vector<std::size_t> blank_views() const {
    if (input_.angles.size() != levels_.size()) return {};
    const std::vector<std::size_t> order = Turn(input_.angles).order;
    std::vector<ViewLevels> by_angle(order.size());
    std::ranges::transform(order, by_angle.begin(), [this](std::size_t view) { return levels_[view]; });
    std::vector<std::size_t> views = find_blank_views(by_angle);
    for (std::size_t& view : views) view = order[view];
    std::ranges::sort(views);
    return views;
  }

  bool checks_angles_ = true;
  bool finds_blank_views_ = true;
  Volume input_;
  std::size_t seen_row_ = 0;
  std::span<ViewLevels> levels_;
};

class OwnFindCenterVo : public OwnFinder {
 public:
  void declare(Parameters& parameters) override {
    row_.declare(parameters);
    parameters
        .add("average_radius", radius_,
             "The least rows on either side that each measured row is averaged with.")
        .in("pixels");
    parameters
        .add("cor_initialisation_value", guess_,
             "Decides between columns that fit alike, with smin and smax; the whole width is searched.")
        .in("pixels");
    parameters.add("smin", low_, "One end of the range around cor_initialisation_value.").in("pixels");
    parameters.add("smax", high_, "Its other end.").in("pixels");
    parameters.add("step", step_, "The answer is rounded to a multiple of this; no less than 0.01 is used.")
        .in("pixels");
    declare_checks(parameters);
    for (const char* name : {"srad", "ratio", "drop"})
      parameters.add_without_effect(name, "It tunes Vo's search, which this finder does not use.");
    declare_gpu_runner(parameters);
  }

  SurveyOptions survey_options(const Volume& input) const override {
    SurveyOptions options = OwnFinder::survey_options(input);
    row_.rows_in(input, radius_);
    options.radius = radius_;
    const Binning& binning = input.binning;
    options.step = std::max(binning.length(std::abs(step_)), options.step);
    if (guess_) {
      options.preferred = {binning.column(*guess_ + std::min(low_, high_)),
                           binning.column(*guess_ + std::max(low_, high_))};
    }
    return options;
  }

  Needs plan(const Volume& input) override {
    row_.rows_in(input, radius_);
    Needs needs = OwnFinder::plan(input);
    if (!guess_ && (low_ != -usual_reach || high_ != usual_reach))
      needs.warnings.emplace_back(
          "'smin' and 'smax' have no effect without 'cor_initialisation_value': the whole width is searched");
    return needs;
  }

 private:
  static constexpr int usual_reach = 50;

  void publish_axis(double column, const Context& context) const override { context.publish("cor", column); }

  std::size_t radius_ = 0;
  std::optional<double> guess_;
  int low_ = -usual_reach;
  int high_ = usual_reach;
  double step_ = 0.01;
};

class OwnFindCenter360 : public OwnFinder {
 public:
  void declare(Parameters& parameters) override {
    row_.declare(parameters);
    parameters.add_custom("side", "left, right or null", Value(),
                          "The edge of the detector that the axis is near, which decides between columns "
                          "that fit alike; 0 and 1 are left and right.",
                          [this](const Value& value) {
                            is_left_ = value.is_word("left") || value == Value(0);
                            is_right_ = value.is_word("right") || value == Value(1);
                            return is_left_ || is_right_ || value.is_null();
                          });
    declare_checks(parameters);
    for (const char* name : {"win_width", "denoise", "norm", "use_overlap"})
      parameters.add_without_effect(name, "It tunes HTTomo's search, which this finder does not use.");
    declare_gpu_runner(parameters);
  }

  SurveyOptions survey_options(const Volume& input) const override {
    SurveyOptions options = OwnFinder::survey_options(input);
    const double middle = static_cast<double>(input.shape.columns - 1) / 2;
    if (is_left_) options.preferred.last = middle;
    if (is_right_) options.preferred.first = middle;
    return options;
  }

 private:
  void publish_axis(double column, const Context& context) const override {
    const Overlap overlap = overlap_of(column, columns());
    context.publish("cor", static_cast<double>(columns()) - 0.5);
    context.publish("overlap", overlap.columns);
    context.publish("side", overlap.side());
    context.publish("overlap_position",
                    overlap.is_right ? static_cast<double>(columns()) - overlap.columns : overlap.columns);
  }

  bool is_left_ = false;
  bool is_right_ = false;
};

const Registration<OwnFindCenterVo> own_find_center_vo(
    {.names = {{"sinoflow.methods", "find_center_vo"}},
     .summary = "Find the rotation axis, its tilt and the blank views, for any angles; or stop the run with "
                "the cause.",
     .sets_auto_axis = Pattern::projection,
     .side_outputs = {{"cor", 15.5}, {"left_out", Value::List{3}}}});

const Registration<OwnFindCenter360> own_find_center_360(
    {.names = {{"sinoflow.methods", "find_center_360"}},
     .summary = "The same finder, with the axis of a full turn given as the overlap of its halves.",
     .sets_auto_axis = Pattern::projection,
     .side_outputs = {{"cor", 15.5},
                      {"overlap", 8.5},
                      {"side", "left"},
                      {"overlap_position", 3.5},
                      {"left_out", Value::List{3}}},
     .on_arrays = Expects::known_angles});

}  // namespace
}  // namespace sinoflow::methods
