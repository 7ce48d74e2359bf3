// The methods that detect stripes: Vo, Atwood and Drakopoulos, Opt. Express 26, 28396 (2018), algorithms 3
// to 6. Each is a choice among the steps of remove_all_stripe.
//
// The paper sorts three times. Here the sinogram stays sorted from the search for wide stripes to the end.
#include <algorithm>

#include "kernels/median/median_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "methods/stripes/rank_smoother.hpp"
#include "methods/stripes/sinogram_filter.hpp"

namespace sinoflow::methods {
namespace {

std::size_t bands_of(const Shape& shape) { return divide_up(shape.angles, roughness_band); }

/// For each sinogram and column, the sum over the angles of its distance from its running mean.
std::vector<std::vector<float>> measure_roughness(const View<float>& sinograms, const Shape& shape,
                                                  const Context& context) {
  const std::size_t count = sinograms.rows.size();
  const std::size_t bands = bands_of(shape);
  Arena scratch = context.scratch;
  const std::span<float> partial = scratch.take<float>(count * bands * shape.columns);
  for_each_piece(context, {0, count}, shape.angles, roughness_band,
                 [&](std::size_t member, Range angles, Worker&) {
                   RoughnessTask task{
                       .line_count = angles.size(),
                       .columns = shape.columns,
                       .sums = &partial[(member * bands + angles.begin / roughness_band) * shape.columns]};
                   std::ptrdiff_t offset = first_offset(roughness_window);
                   for (const float*& line : task.lines) {
                     line = sinograms.line(neighbour(angles.begin, offset++, shape.angles, Border::symmetric),
                                           sinograms.rows.begin + member);
                   }
                   active_kernels<StripeKernels>().roughness(task);
                 });

  std::vector roughness(count, std::vector<float>(shape.columns));
  for_each_piece(
      context, {0, count}, shape.columns, tile_columns, [&](std::size_t member, Range columns, Worker&) {
        double sums[tile_columns]{};
        for (std::size_t band = 0; band < bands; ++band) {
          const float* const terms = &partial[(member * bands + band) * shape.columns + columns.begin];
          for (std::size_t index = 0; index < columns.size(); ++index) sums[index] += terms[index];
        }
        for (std::size_t index = 0; index < columns.size(); ++index) {
          // NaN then sorts last.
          roughness[member][columns.begin + index] = std::abs(static_cast<float>(sums[index]));
        }
      });
  return roughness;
}

std::vector<float> running_median(const std::vector<float>& values, std::size_t size, Arena& scratch) {
  const auto& table = active_kernels<MedianKernels>();
  std::vector<float> medians(values.size());
  const WindowLine line{values.data(), first_offset(size), size};
  table.f32.window({&line, 1, values.data(), medians.data(), values.size(), Border::symmetric, Replacement{},
                    scratch.take<std::byte>(size * table.vector_bytes).data()});
  return medians;
}

/// Interpolates over the gaps of each sinogram, in all of its lines.
void fill_gaps(const View<float>& sinograms, const Shape& shape, const std::vector<std::vector<Gap>>& gaps,
               const Context& context) {
  if (std::ranges::all_of(gaps, [](const std::vector<Gap>& of_one) { return of_one.empty(); })) return;
  for_each_piece(context, {0, gaps.size()}, shape.angles, roughness_band,
                 [&](std::size_t member, Range angles, Worker&) {
                   for (std::size_t angle = angles.begin; angle < angles.end; ++angle) {
                     float* const line = sinograms.line(angle, sinograms.rows.begin + member);
                     for (const Gap& gap : gaps[member])
                       line[gap.column] = gap.fill(line[gap.left], line[gap.right]);
                   }
                 });
}

Footprint dead_columns_footprint(const DetectedStripesSpec& spec, std::size_t sinograms) {
  return {.shared = bytes_for<float>(sinograms * bands_of(spec.shape) * spec.shape.columns),
          .per_worker = bytes_for<std::byte>(spec.wide_size * active_kernels<MedianKernels>().vector_bytes)};
}

/// Finds the columns that vary with the angle much less or much more than their neighbours, which are dead
/// or flicker, and interpolates over them. It borrows the context's scratch without using it up.
void fill_dead_columns(const View<float>& sinograms, const DetectedStripesSpec& spec,
                       const Context& context) {
  std::vector<std::vector<float>> roughness = measure_roughness(sinograms, spec.shape, context);
  std::vector<std::vector<Gap>> gaps(roughness.size());
  context.for_each(gaps.size(), [&](std::size_t member, Worker& worker) {
    std::vector<float>& scores = roughness[member];
    const std::vector<float> usual = running_median(scores, spec.wide_size, worker.scratch);
    for (std::size_t x = 0; x < spec.shape.columns; ++x)
      scores[x] = quotient(scores[x], usual[x], spec.zero_divisor);
    gaps[member] = gaps_of(detect_stripes(scores, spec.snr));
  });
  fill_gaps(sinograms, spec.shape, gaps, context);
}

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

  Footprint footprint_for(std::size_t sinograms) const override {
    const Footprint dead = spec_.fills_dead_columns ? dead_columns_footprint(spec_, sinograms) : Footprint{};
    if (!spec_.sorts) return dead;
    return {.shared = std::max(dead.shared, sinograms * SortedSinogram::bytes(shape())),
            .per_worker = std::max({dead.per_worker, SortedSinogram::sorting_bytes(shape()),
                                    wide_.medians_bytes(), narrow_.unsorting_bytes()})};
  }

  void filter(const Block& sinograms, const Context& context) const override {
    if (spec_.fills_dead_columns) fill_dead_columns(sinograms.view<float>(), spec_, context);
    if (!spec_.sorts) return;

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
    const auto middle_sum = [&, sum = active_kernels<StripeKernels>().sum](const float* column) {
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
    spec_.sorts = spec_.normalize;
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
}  // namespace sinoflow::methods
