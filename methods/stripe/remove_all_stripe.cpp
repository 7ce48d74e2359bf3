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

  Footprint footprint(std::size_t batch) const override {
    const std::size_t together = SortedGroup::size_for(shape_, batch);
    const Footprint dead = dead_columns().footprint(together);
    return {.shared = std::max(dead.shared, together * SortedSinogram::bytes(shape_)),
            .per_worker = std::max({dead.per_worker, SortedSinogram::sorting_bytes(shape_),
                                    wide_.medians_bytes(), narrow_.unsorting_bytes()})};
  }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    const std::size_t together = SortedGroup::size_for(shape_, context.batch());
    for (std::size_t first = output.slices.begin; first < output.slices.end; first += together) {
      const Block part = output.part(output.slices.piece(first, together));
      if (input.data != output.data) copy_lines(input.view<float>(), part.view<float>(), context);
      dead_columns().apply(part.view<float>(), context);

      SortedGroup group(shape_, part, part.slices, context.scratch, context);
      // Until they are unsorted, the sinograms' own memory is free.
      remove_wide_stripes(group, part.view<float>(), context);
      narrow_.smooth_and_unsort(group, part, SortedSinogram::NonFinite::replace, context);
    }
  }

 private:
  DeadColumnFilter dead_columns() const { return {shape_, snr_, wide_size_, zero_divisor_}; }

  void copy_lines(const View<const float>& from, const View<float>& to, const Context& context) const {
    context.for_each(to.rows.size() * shape_.angles, [&](std::size_t task, Worker& /*worker*/) {
      const std::size_t angle = task % shape_.angles;
      const std::size_t row = to.rows.begin + task / shape_.angles;
      std::copy_n(from.line(angle, row), shape_.columns, to.line(angle, row));
    });
  }

  /// For each sinogram, each column's mean over that of its medians. These go to the sinogram's place in
  /// `medians`, column after column.
  std::vector<std::vector<float>> measure_gains(SortedGroup& group, const View<float>& medians,
                                                const Context& context) const {
    const Range ranks = ranks_for_gain(shape_.angles);
    const auto middle_sum = [&, sum = kernels<StripeKernels>().sum](const float* column) {
      return sum(column + ranks.begin, ranks.size());
    };
    std::vector gains(group.rows().size(), std::vector<float>(shape_.columns));
    group.for_each_tile(
        context, [&](const SortedSinogram& sorted, std::size_t row, std::size_t tile, Worker& worker) {
          const std::span<const float> smooth = wide_.medians(sorted, tile, worker.scratch);
          const Range columns = sorted.columns_of(tile);
          for (std::size_t x = columns.begin; x < columns.end; ++x) {
            const float* const column = &smooth[(x - columns.begin) * sorted.column_stride()];
            gains[row - group.rows().begin][x] =
                static_cast<float>(quotient(middle_sum(sorted.column(x)), middle_sum(column), zero_divisor_));
            std::copy_n(column, shape_.angles, medians.line(0, row) + x * shape_.angles);
          }
        });
    return gains;
  }

  void remove_wide_stripes(SortedGroup& group, const View<float>& medians, const Context& context) const {
    const std::vector<std::vector<float>> gains = measure_gains(group, medians, context);
    std::vector<std::vector<bool>> marked(gains.size());
    context.for_each(gains.size(), [&](std::size_t member, Worker& /*worker*/) {
      marked[member] = detect_stripes(gains[member], snr_);
    });
    group.for_each_tile(context,
                        [&](SortedSinogram& sorted, std::size_t row, std::size_t tile, Worker& worker) {
                          const std::size_t member = row - group.rows().begin;
                          const Range columns = sorted.columns_of(tile);
                          for (std::size_t x = columns.begin; x < columns.end; ++x) {
                            if (normalize_) sorted.divide(x, gains[member][x], zero_divisor_, worker.scratch);
                            if (marked[member][x])
                              sorted.replace(x, medians.line(0, row) + x * shape_.angles, worker.scratch);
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
