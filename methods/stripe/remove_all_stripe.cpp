// Vo, Atwood and Drakopoulos, Opt. Express 26, 28396 (2018), algorithms 3 to 6.
//
// The paper sorts three times. Here the sinogram stays sorted from the search for wide stripes to the end.
#include <algorithm>

#include "methods/shared_parameters.hpp"
#include "methods/simd/dispatch.hpp"
#include "methods/stripe/dead_columns.hpp"
#include "methods/stripe/rank_smoother.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow {
namespace {

enum class Package : std::uint8_t { httomolibgpu, tomopy };

class RemoveAllStripe : public BlockMethod {
 public:
  explicit RemoveAllStripe(Package package)
      : package_(package),
        normalize_(package == Package::tomopy),
        zero_divisor_(package == Package::tomopy ? ZeroDivisor::gives_one : ZeroDivisor::gives_infinity) {}

  void declare(Parameters& parameters) override {
    parameters.add("snr", snr_, "How far a column must stand out to count as a stripe; smaller finds more.")
        .above(0);
    RankSmoother::bound_size(
        parameters.add("la_size", wide_size_, "The width of the median for wide and dead stripes."));
    RankSmoother::bound_size(
        parameters.add("sm_size", narrow_size_, "The width of the median for narrow stripes."));
    RankSmoother::declare_dimensions(parameters, dimensions_);
    if (package_ == Package::tomopy) return declare_tomopy_threads(parameters);
    parameters.add("normalize", normalize_,
                   "Divide each column by its brightness relative to its neighbours.");
    declare_gpu_runner(parameters);
  }

  void check() const override { RankSmoother::check("sm_size", narrow_size_, dimensions_); }

  Needs plan(const Volume& input) override {
    shape_ = input.shape;
    SortedSinogram::check(shape_);
    wide_ = RankSmoother(shape_, wide_size_, 1);
    narrow_ = RankSmoother(shape_, narrow_size_, dimensions_);
    return {.output = input.as(DType::f32),
            .pattern = Pattern::sinogram,
            .effect = Effect::transforms_in_place,
            .keeps_finite = true};
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<AllStripeRecipe>::of(
        {shape_, snr_, wide_size_, narrow_.window(), normalize_, zero_divisor_});
  }

  Footprint footprint(std::size_t /*batch*/) const override {
    return {.shared = std::max(dead_columns().footprint().shared, SortedSinogram::bytes(shape_)),
            .per_worker = std::max(
                {SortedSinogram::sorting_bytes(shape_), wide_.medians_bytes(), narrow_.unsorting_bytes()})};
  }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    for (std::size_t row = output.slices.begin; row < output.slices.end; ++row) {
      if (input.data != output.data) std::ranges::copy(input.slice(row), output.slice(row).begin());
      float* const sinogram = output.view<float>().line(0, row);
      dead_columns().apply(sinogram, context);

      Arena scratch = context.scratch;
      SortedSinogram sorted(shape_, scratch);
      sorted.sort(output, row, context);
      // Until it is unsorted, the sinogram's own memory is free.
      remove_wide_stripes(sorted, sinogram, context);
      narrow_.smooth_and_unsort(sorted, output, row, SortedSinogram::NonFinite::replace, context);
    }
  }

 private:
  DeadColumnFilter dead_columns() const { return {shape_, snr_, wide_size_, zero_divisor_}; }

  /// Each column's mean over that of its medians, which go to `medians`, column after column.
  std::vector<float> measure_gains(const SortedSinogram& sorted, float* medians,
                                   const Context& context) const {
    const Range ranks = ranks_for_gain(shape_.angles);
    const auto middle_sum = [&, sum = kernels<StripeKernels>().sum](const float* column) {
      return sum(column + ranks.begin, ranks.size());
    };
    std::vector<float> gains(shape_.columns);
    context.for_each(sorted.tiles(), [&](std::size_t tile, Worker& worker) {
      const std::span<const float> smooth = wide_.medians(sorted, tile, worker.scratch);
      const Range columns = sorted.columns_of(tile);
      for (std::size_t x = columns.begin; x < columns.end; ++x) {
        const float* const column = &smooth[(x - columns.begin) * sorted.column_stride()];
        gains[x] =
            static_cast<float>(quotient(middle_sum(sorted.column(x)), middle_sum(column), zero_divisor_));
        std::copy_n(column, shape_.angles, medians + x * shape_.angles);
      }
    });
    return gains;
  }

  void remove_wide_stripes(SortedSinogram& sorted, float* medians, const Context& context) const {
    const std::vector<float> gains = measure_gains(sorted, medians, context);
    const std::vector<bool> marked = detect_stripes(gains, snr_);
    context.for_each(sorted.tiles(), [&](std::size_t tile, Worker& worker) {
      const Range columns = sorted.columns_of(tile);
      for (std::size_t x = columns.begin; x < columns.end; ++x) {
        if (normalize_) sorted.divide(x, gains[x], zero_divisor_, worker.scratch);
        if (marked[x]) sorted.replace(x, medians + x * shape_.angles, worker.scratch);
      }
    });
  }

  Package package_;
  bool normalize_;
  ZeroDivisor zero_divisor_;
  double snr_ = 3;
  std::size_t wide_size_ = 61;
  std::size_t narrow_size_ = 21;
  int dimensions_ = 1;
  Shape shape_;
  RankSmoother wide_;
  RankSmoother narrow_;
};

About about_all_stripes(const char* module) {
  return {.names = {{module, "remove_all_stripe"}},
          .summary = "Remove dead, flickering, wide and narrow stripes from each sinogram.",
          .sets_auto_axis = Pattern::sinogram};
}

const Registration<RemoveAllStripe> gpu_all_stripes(about_all_stripes("httomolibgpu.prep.stripe"),
                                                    Package::httomolibgpu);
const Registration<RemoveAllStripe> tomopy_all_stripes(about_all_stripes("tomopy.prep.stripe"),
                                                       Package::tomopy);

}  // namespace
}  // namespace sinoflow
