// The methods that detect stripes: Vo, Atwood and Drakopoulos, Opt. Express 26, 28396 (2018), algorithms 3
// to 6. Each is a choice among the steps of remove_all_stripe.
//
// The paper sorts three times. Here the sinogram stays sorted from the search for wide stripes to the end.
#include <algorithm>

#include "kernels/simd/dispatch.hpp"
#include "methods/stripes/dead_columns.hpp"
#include "methods/stripes/rank_smoother.hpp"
#include "methods/stripes/sinogram_filter.hpp"
#include "methods/stripes/stripe_package.hpp"

namespace sinoflow {
namespace {

class DetectedStripes : public SinogramFilter {
 public:
  Needs plan(const Volume& input) override {
    Needs needs = SinogramFilter::plan(input);
    needs.keeps_finite = spec_.ends_finite;
    return needs;
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<DetectedStripesSpec>::of(spec_);
  }

 protected:
  void declare_detection(Parameters& parameters, const std::string& size_name) {
    parameters
        .add("snr", spec_.snr, "How far a column must stand out to count as a stripe; smaller finds more.")
        .in("ratio")
        .above(0);
    RankSmoother::bound_size(
        parameters.add(size_name, spec_.wide_size, "The width of the median for wide and dead stripes."));
  }

  void declare_normalization(Parameters& parameters, const std::string& name) {
    parameters.add(name, spec_.normalize, "Divide each column by its brightness relative to its neighbours.");
  }

  void prepare() override {
    spec_.shape = shape();
    SortedSinogram::check(shape());
    wide_ = RankSmoother(shape(), spec_.wide_size, 1);
    narrow_ = RankSmoother(shape(), spec_.narrow.size, spec_.narrow.dimensions);
    spec_.narrow = narrow_.window();
  }

  DetectedStripesSpec spec_;

 private:
  using Marks = std::vector<std::vector<bool>>;

  DeadColumnFilter dead_columns() const { return {shape(), spec_.snr, spec_.wide_size, spec_.zero_divisor}; }

  Footprint footprint_for(std::size_t sinograms) const override {
    const Footprint dead = spec_.fills_dead_columns ? dead_columns().footprint(sinograms) : Footprint{};
    if (spec_.wide == WideStripes::not_sought) return dead;
    return {.shared = std::max(dead.shared, sinograms * SortedSinogram::bytes(shape())),
            .per_worker = std::max({dead.per_worker, SortedSinogram::sorting_bytes(shape()),
                                    wide_.medians_bytes(), narrow_.unsorting_bytes()})};
  }

  void filter(const Block& sinograms, const Context& context) const override {
    if (spec_.fills_dead_columns) dead_columns().apply(sinograms.view<float>(), context);
    if (spec_.wide == WideStripes::not_sought) return;

    SortedGroup group(shape(), sinograms, sinograms.slices, context.scratch, context);
    // Until they are unsorted, the sinograms' own memory is free.
    const Marks marked = treat_wide_stripes(group, sinograms.view<float>(), context);
    narrow_.smooth_and_unsort(group, sinograms, spec_.ends_finite ? NonFinite::replace : NonFinite::keep,
                              context);
    if (spec_.wide != WideStripes::are_interpolated) return;

    std::vector<std::vector<Gap>> gaps(marked.size());
    std::ranges::transform(marked, gaps.begin(), gaps_of);
    fill_gaps(sinograms.view<float>(), shape(), gaps, context);
  }

  /// For each sinogram, each column's mean over that of its medians. These go to the sinogram's place in
  /// `medians`, column after column.
  std::vector<std::vector<float>> measure_gains(SortedGroup& group, const View<float>& medians,
                                                const Context& context) const {
    const Range ranks = spec_.ranks_for_gain();
    const auto middle_sum = [&, sum = kernels<StripeKernels>().sum](const float* column) {
      return sum(column + ranks.begin, ranks.size());
    };
    std::vector gains(group.rows().size(), std::vector<float>(shape().columns));
    group.for_each_tile(
        context, [&](const SortedSinogram& sorted, std::size_t row, std::size_t tile, Worker& worker) {
          const Range columns = sorted.columns_of(tile);
          const auto medians_of = [&](std::size_t x) { return medians.line(0, row) + x * shape().angles; };
          wide_.store_medians(sorted, tile, medians_of(columns.begin), worker.scratch);
          for (std::size_t x = columns.begin; x < columns.end; ++x) {
            gains[row - group.rows().begin][x] = static_cast<float>(
                quotient(middle_sum(sorted.column(x)), middle_sum(medians_of(x)), spec_.zero_divisor));
          }
        });
    return gains;
  }

  /// Finds them, and does what can be done while the columns are sorted.
  Marks treat_wide_stripes(SortedGroup& group, const View<float>& medians, const Context& context) const {
    const std::vector<std::vector<float>> gains = measure_gains(group, medians, context);
    Marks marked(gains.size());
    context.for_each(gains.size(), [&](std::size_t member, Worker& /*worker*/) {
      marked[member] = detect_stripes(gains[member], spec_.snr);
    });
    const auto treat = [&](SortedSinogram& sorted, std::size_t row, std::size_t tile, Worker& worker) {
      const std::size_t member = row - group.rows().begin;
      const Range columns = sorted.columns_of(tile);
      for (std::size_t x = columns.begin; x < columns.end; ++x) {
        if (spec_.normalize) sorted.divide(x, gains[member][x], spec_.zero_divisor, worker.scratch);
        if (marked[member][x] && spec_.wide == WideStripes::take_medians) {
          sorted.replace(x, medians.line(0, row) + x * shape().angles, worker.scratch);
        }
      }
    };
    group.for_each_tile(context, treat);
    return marked;
  }

  RankSmoother wide_;
  RankSmoother narrow_;
};

class RemoveAllStripe : public DetectedStripes {
 public:
  explicit RemoveAllStripe(Package package) : package_(package) {
    const bool is_tomopy = package == Package::tomopy;
    spec_ = {.wide_size = 61,
             .zero_divisor = is_tomopy ? ZeroDivisor::gives_one : ZeroDivisor::gives_infinity,
             .fills_dead_columns = true,
             .normalize = is_tomopy,
             .narrow = {.size = 21},
             .ends_finite = true};
  }

  void declare(Parameters& parameters) override {
    declare_detection(parameters, "la_size");
    RankSmoother::bound_size(
        parameters.add("sm_size", spec_.narrow.size, "The width of the median for narrow stripes."));
    RankSmoother::declare_dimensions(parameters, spec_.narrow.dimensions);
    if (package_ == Package::httomolibgpu) declare_normalization(parameters, "normalize");
    declare_package_options(package_, parameters);
  }

  void check() const override { RankSmoother::check("sm_size", spec_.narrow.size, spec_.narrow.dimensions); }

 private:
  Package package_;
};

class RemoveWideStripes : public DetectedStripes {
 public:
  RemoveWideStripes(WideStripes treatment, std::size_t size) {
    spec_ = {.wide_size = size, .wide = treatment};
  }

  void declare(Parameters& parameters) override {
    declare_detection(parameters, "size");
    parameters
        .add("drop_ratio", spec_.drop_ratio,
             "The share of a column's most extreme values that its brightness leaves out; it is "
             "clipped to between 0 and 0.8.")
        .in("ratio");
    declare_normalization(parameters, "norm");
    declare_package_options(Package::tomopy, parameters);
  }
};

class RemoveDeadStripe : public DetectedStripes {
 public:
  RemoveDeadStripe() { spec_ = {.wide_size = 51, .fills_dead_columns = true}; }

  void declare(Parameters& parameters) override {
    declare_detection(parameters, "size");
    parameters.add("norm", spec_.normalize,
                   "Go on with remove_large_stripe, which also evens out the columns.");
    declare_package_options(Package::tomopy, parameters);
  }

 private:
  void prepare() override {
    spec_.wide = spec_.normalize ? WideStripes::take_medians : WideStripes::not_sought;
    DetectedStripes::prepare();
  }
};

About about_all_stripes(Package package) {
  return about_stripe_filter(package, "remove_all_stripe",
                             "Remove dead, flickering, wide and narrow stripes from each sinogram.");
}

const Registration<RemoveAllStripe> gpu_all_stripes(about_all_stripes(Package::httomolibgpu),
                                                    Package::httomolibgpu);
const Registration<RemoveAllStripe> tomopy_all_stripes(about_all_stripes(Package::tomopy), Package::tomopy);

const Registration<RemoveWideStripes> remove_large_stripe(
    about_stripe_filter(Package::tomopy, "remove_large_stripe",
                        "Find wide stripes, and replace them by the median across the sorted columns."),
    WideStripes::take_medians, std::size_t{51});

const Registration<RemoveWideStripes> remove_stripe_based_interpolation(
    about_stripe_filter(Package::tomopy, "remove_stripe_based_interpolation",
                        "Find stripes by their brightness, and interpolate over them."),
    WideStripes::are_interpolated, std::size_t{31});

const Registration<RemoveDeadStripe> remove_dead_stripe(about_stripe_filter(
    Package::tomopy, "remove_dead_stripe", "Find dead and flickering columns, and interpolate over them."));

}  // namespace
}  // namespace sinoflow
