// Vo, Atwood and Drakopoulos, Opt. Express 26, 28396 (2018), algorithm 3.
#include <algorithm>

#include "methods/shared_parameters.hpp"
#include "methods/stripe/rank_smoother.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow {
namespace {

struct SortingHabits {
  void (*declare)(Parameters&);
  std::optional<std::size_t> default_size;
  bool keeps_uint16;
};

class RemoveStripeBasedSorting : public BlockMethod {
 public:
  explicit RemoveStripeBasedSorting(SortingHabits habits) : habits_(habits), size_(habits.default_size) {}

  void declare(Parameters& parameters) override {
    RankSmoother::bound_size(
        parameters.add("size", size_, "The width of the median; null suits it to the detector."));
    RankSmoother::declare_dimensions(parameters, dimensions_);
    habits_.declare(parameters);
  }

  void check() const override {
    if (size_) RankSmoother::check("size", *size_, dimensions_);
  }

  Needs plan(const Volume& input) override {
    shape_ = input.shape;
    SortedSinogram::check(shape_);
    const std::size_t usual_size =
        shape_.columns > 2000 ? 21 : std::max<std::size_t>(5, shape_.columns / 100);
    smoother_ = RankSmoother(shape_, size_.value_or(usual_size), dimensions_);
    const DType dtype = habits_.keeps_uint16 && input.dtype == DType::u16 ? DType::u16 : DType::f32;
    return {.input = dtype,
            .output = input.as(dtype),
            .pattern = Pattern::sinogram,
            .effect = Effect::transforms_in_place,
            .keeps_finite = true};
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<StripeSortingRecipe>::of({shape_, smoother_.window()});
  }

  Footprint footprint(std::size_t batch) const override {
    return {.shared = SortedGroup::size_for(shape_, batch) * SortedSinogram::bytes(shape_),
            .per_worker = std::max(SortedSinogram::sorting_bytes(shape_), smoother_.unsorting_bytes())};
  }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    const std::size_t together = SortedGroup::size_for(shape_, context.batch());
    for (std::size_t first = output.slices.begin; first < output.slices.end; first += together) {
      SortedGroup group(shape_, input, output.slices.piece(first, together), context.scratch, context);
      smoother_.smooth_and_unsort(group, output, SortedSinogram::NonFinite::keep, context);
    }
  }

 private:
  SortingHabits habits_;
  std::optional<std::size_t> size_;
  int dimensions_ = 1;
  Shape shape_;
  RankSmoother smoother_;
};

About about_sorting(const char* module) {
  return {.names = {{module, "remove_stripe_based_sorting"}},
          .summary = "Remove narrow stripes, by a median across the sinogram's sorted columns.",
          .sets_auto_axis = Pattern::sinogram};
}

const Registration<RemoveStripeBasedSorting> gpu_sorting(about_sorting("httomolibgpu.prep.stripe"),
                                                         SortingHabits{.declare = declare_gpu_runner,
                                                                       .default_size = 11,
                                                                       .keeps_uint16 = true});

const Registration<RemoveStripeBasedSorting> tomopy_sorting(about_sorting("tomopy.prep.stripe"),
                                                            SortingHabits{.declare = declare_tomopy_threads,
                                                                          .keeps_uint16 = false});

}  // namespace
}  // namespace sinoflow
