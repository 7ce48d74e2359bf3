#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "methods/centre/sinogram_observer.hpp"
#include "methods/centre/slice_metrics.hpp"
#include "methods/common/shared_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

/// Another method, planned for one slice in the sinogram pattern.
class InnerMethod {
 public:
  InnerMethod(const MethodName& name, const Value::Map& arguments, const Volume& input)
      : method_(Registry::global().find(name)->make()) {
    Parameters parameters;
    method_->declare(parameters);
    for (const Value::Entry& argument : arguments) parameters.assign(argument.key, argument.value);
    output_ = method_->plan(input).output;
  }

  const Volume& output() const { return output_; }

  /// Its tables and its output count as scratch.
  Footprint footprint() const {
    const Footprint own = method_->footprint(1);
    return {.shared = round_up(own.tables, cache_line) + round_up(own.shared, cache_line) + output_bytes(),
            .per_worker = own.per_worker};
  }

  /// The result lies in the scratch of `context`.
  Block run(const ConstBlock& input, Context& context) {
    const Block result =
        Block::dense(context.scratch.take<std::byte>(output_bytes()).data(), output_, Pattern::sinogram);
    Context lent = context.for_batch(1);
    Arena tables(lent.scratch.take<std::byte>(method_->footprint(1).tables));
    Context starting = lent;
    method_->start(tables, starting);
    dynamic_cast<BlockMethod&>(*method_).run(input, result, lent);
    return result;
  }

 private:
  Bytes output_bytes() const { return round_up(output_.bytes(), cache_line); }

  std::unique_ptr<Method> method_;
  Volume output_;
};

class FindCenterMetricRecon : public SinogramObserver {
 public:
  void declare(Parameters& parameters) override {
    parameters
        .add("metric_type", metric_,
             "What is least in the best slice: its gradient, its entropy, or its Laplacian's variance.")
        .one_of({"tv", "entropy", "sharpness"});
    parameters.add("range", reach_, "How far the search goes on either side.").in("pixels");
    parameters.add("step", step_, "From one trial to the next.").in("pixels").above(0);
    parameters.add("reconstruction_method", algorithm_, "What makes the trial slices.")
        .one_of({"LPRec3d_tomobar", "FBP3d_tomobar", "SIRT3d_tomobar", "CGLS3d_tomobar"});
    declare_row(parameters);
    parameters.add("recon_iterations", iterations_, "Of SIRT or CGLS; null is 15.").in("count").at_least(1);
    parameters.add("cor_initialisation_value", guess_, "The middle of the search; null is the middle column.")
        .in("pixels");
    parameters
        .add("squared_mask_x_y_size", square_,
             "The column and the row of the middle of the square that is measured, and its side in % of the "
             "slice's; null is the middle half.")
        .in("pixels, pixels and %")
        .at_least(0)
        .at_most(1e6);
    parameters.add("gaussian_filter_sigma", sigma_, "Smooths the square first, against noise.")
        .in("pixels")
        .above(0)
        .at_most(1000);
    parameters.add_custom("save_recon_tiff", "null", Value(),
                          "Trial slices are not saved; a sweep of 'center' writes them.",
                          [](const Value& value) { return value.is_null(); });
    declare_gpu_runner(parameters);
  }

  void check() const override {
    if (square_ && square_->size() != 3)
      throw ParameterError("squared_mask_x_y_size", "must be [x, y, size]", "For example, [1280, 900, 25].");
    if (iterations_ && !iterates())
      throw ParameterError("recon_iterations", "has no meaning for " + algorithm_,
                           "Remove it, or choose SIRT or CGLS.");
    if (2 * static_cast<double>(reach_) / step_ >= most_trials)
      throw ParameterError("step", fmt::format("makes more than {} trials", most_trials),
                           "Use a larger one, or a smaller range.");
  }

  Needs plan(const Volume& input) override {
    Needs needs = plan_sample(input);
    sinogram_ = input.as(DType::f32);
    sinogram_.shape.rows = 1;
    const std::size_t width = input.binning.detector_columns(input.shape.columns);
    const std::size_t middle = width / 2;
    const double first = guess_.value_or(middle) - static_cast<double>(reach_);
    const auto count = static_cast<std::size_t>(std::ceil(2 * static_cast<double>(reach_) / step_ + 1));
    trials_.clear();
    for (std::size_t trial = 0; trial < count; ++trial) {
      const double column = first + static_cast<double>(trial) * step_;
      if (column >= 0 && column <= static_cast<double>(width - 1)) trials_.push_back(column);
    }
    if (trials_.empty()) {
      throw ParameterError("cor_initialisation_value",
                           fmt::format("is far outside the columns 0 to {}", width - 1),
                           "It counts from the start of the preview.");
    }
    place_square(input);
    reconstruction(trials_.front());
    return needs;
  }

  Footprint footprint(std::size_t /*batch*/) const override {
    Footprint total = reconstruction(trials_.front()).footprint();
    total.tables = table_bytes();
    total.shared += bytes_for<float>(square().shape.voxels()) + bytes_for<std::size_t>(bins());
    if (!sigma_) return total;
    const Footprint smoothing = smoother().footprint();
    return {total.tables, total.shared + smoothing.shared, std::max(total.per_worker, smoothing.per_worker)};
  }

  void finish(Context& context) override {
    reduce_mean(context);
    std::vector<Curve::Point> curve;
    for (const double column : trials_) curve.push_back({column, measure(column, context)});
    auto best = std::ranges::min_element(curve, {}, &Curve::Point::y);
    if (const auto dip = sharper_dip(curve, best - curve.begin())) {
      context.warn(
          fmt::format("the metric is least at column {:g}, but dips far more sharply at {:g}, which is taken",
                      best->x, curve[*dip].x));
      best = curve.begin() + static_cast<std::ptrdiff_t>(*dip);
    }
    if (curve.size() > 1 && (best == curve.begin() || best + 1 == curve.end())) {
      context.warn(fmt::format(
          "the best column, {:g}, is at an end of the search, so the axis may lie beyond it", best->x));
    }
    context.publish("cor", best->x);
    context.illustrate({"Column", "Metric of the slice", curve, best->x});
  }

 private:
  static constexpr std::size_t most_trials = 10'000;

  bool iterates() const { return algorithm_.starts_with("SIRT") || algorithm_.starts_with("CGLS"); }
  std::size_t bins() const { return std::max<std::size_t>(rows_.size() / 10, 1); }
  Volume square() const { return {{rows_.size(), 1, columns_.size()}}; }

  /// The gradient has a cusp at the axis. Far from it, it may fall lower as details leave the square.
  std::optional<std::size_t> sharper_dip(const std::vector<Curve::Point>& curve, std::size_t least) const {
    if (metric_ != "tv" || sigma_) return std::nullopt;
    const auto reach = static_cast<std::size_t>(
        std::ceil(std::min(2 * static_cast<double>(sinogram_.binning.factor) / step_, 1e4)));
    const auto depth = [&](std::size_t trial) {
      if (trial < reach || trial + reach >= curve.size()) return 0.0;
      const std::span near = std::span(curve).subspan(trial - reach, 2 * reach + 1);
      const bool is_lowest = std::ranges::min(near, {}, &Curve::Point::y).y == curve[trial].y;
      return is_lowest ? near.front().y + near.back().y - 2 * curve[trial].y : 0;
    };
    std::size_t sharpest = least;
    for (std::size_t trial = 0; trial < curve.size(); ++trial)
      sharpest = std::ranges::max(sharpest, trial, {}, depth);
    return depth(sharpest) > 2 * depth(least) + 0.02 * curve[least].y ? std::optional(sharpest)
                                                                      : std::nullopt;
  }

  /// Only as much of the slice is made as reaches to the square.
  void place_square(const Volume& input) {
    const std::size_t side = input.shape.columns;
    const auto half = static_cast<std::size_t>(
                          std::nearbyint(static_cast<double>(side) * (square_ ? (*square_)[2] : 50) / 100)) /
                      2;
    const auto along = [&](std::size_t axis) {
      const std::size_t middle =
          square_ ? static_cast<std::size_t>(std::nearbyint(input.binning.length((*square_)[axis])))
                  : side / 2;
      return Range{middle - std::min(middle, half), middle + half}.overlap({0, side});
    };
    columns_ = along(0);
    rows_ = along(1);
    if (rows_.size() < 2 || columns_.size() < 2) {
      throw ParameterError("squared_mask_x_y_size",
                           fmt::format("leaves nothing to measure in a slice of {0} x {0}", side),
                           "Move the square into the slice, or enlarge it.");
    }
    margin_ = std::min({columns_.begin, rows_.begin, side - columns_.end, side - rows_.end});
  }

  InnerMethod reconstruction(double column) const {
    Value::Map arguments{{"center", column},
                         {"detector_pad", true},
                         {"recon_size", sinogram_.shape.columns - 2 * margin_},
                         {"recon_mask_radius", 2.0}};
    if (iterates()) arguments.push_back({"iterations", iterations_.value_or(15)});
    return {{"httomolibgpu.recon.algorithm", algorithm_}, arguments, sinogram_};
  }

  InnerMethod smoother() const {
    return {{"tomopy.misc.corr", "gaussian_filter"}, {{"sigma", sigma_.value()}, {"axis", 1}}, square()};
  }

  double measure(double column, Context context) const {
    Block image =
        Block::dense(context.scratch.take<std::byte>(square().bytes()).data(), square(), Pattern::sinogram);
    const std::span<std::size_t> counts = context.scratch.take<std::size_t>(bins());
    const Block slice = reconstruction(column).run(
        Block::dense(reinterpret_cast<std::byte*>(mean().values), sinogram_, Pattern::sinogram), context);
    for (std::size_t y = 0; y < rows_.size(); ++y) {
      const float* const line =
          slice.view<float>().line(rows_.begin - margin_ + y, 0) + columns_.begin - margin_;
      std::transform(line, line + columns_.size(), image.view<float>().line(y, 0),
                     [](float value) { return std::isfinite(value) ? value : 0; });
    }
    if (sigma_) image = smoother().run(image, context);
    const View<const float> values = ConstBlock(image).view<float>();
    return metric_ == "tv"        ? total_gradient(values)
           : metric_ == "entropy" ? histogram_entropy(values, counts)
                                  : variance_of_laplacian(values);
  }

  std::string metric_ = "tv";
  std::size_t reach_ = 10;
  double step_ = 0.5;
  std::string algorithm_ = "LPRec3d_tomobar";
  std::optional<std::size_t> iterations_;
  std::optional<double> guess_;
  std::optional<std::vector<double>> square_;
  std::optional<double> sigma_;

  Volume sinogram_;
  /// In the detector's own pixels.
  std::vector<double> trials_;
  /// Of the square, in the whole slice.
  Range rows_;
  Range columns_;
  /// What is not made of the slice, on each side.
  std::size_t margin_ = 0;
};

const Registration<FindCenterMetricRecon> find_center_metric_recon(
    {.names = {{"httomolibgpu.recon.rotation", "find_center_metric_recon"}},
     .summary =
         "Find the rotation axis by trial reconstructions of one slice, which needs no opposite views.",
     .sets_auto_axis = Pattern::projection,
     .side_outputs = {{"cor", 15.5}},
     .on_arrays = Expects::known_angles});

}  // namespace
}  // namespace sinoflow::methods
