// Vo, Atwood and Drakopoulos, Opt. Express 26, 28396 (2018), algorithm 3.
#include <algorithm>

#include "methods/stripes/rank_smoother.hpp"
#include "methods/stripes/sinogram_filter.hpp"

namespace sinoflow::methods {
namespace {

class RemoveStripeBasedSorting : public BlockMethod {
 public:
  explicit RemoveStripeBasedSorting(Package package) : package_(package) {
    if (package == Package::httomolibgpu) window_.size = 11;
  }

  void declare(Parameters& parameters) override {
    window_.declare(parameters);
    declare_package_options(package_, parameters);
  }

  void check() const override { window_.check(); }

  Needs plan(const Volume& input) override {
    shape_ = input.shape;
    SortedSinogram::check(shape_);
    smoother_ = window_.smoother(shape_);
    const DType dtype =
        package_ == Package::httomolibgpu && input.dtype == DType::u16 ? DType::u16 : DType::f32;
    return {.input = dtype,
            .output = input.as(dtype),
            .pattern = Pattern::sinogram,
            .effect = Effect::transforms_in_place,
            .keeps_finite = true};
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<DetectedStripesSpec>::of(
        {.shape = shape_, .wide = WideStripes::not_sought, .narrow = smoother_.window()});
  }

  Footprint footprint(std::size_t batch) const override {
    return {.shared = SortedGroup::size_for(shape_, batch) * SortedSinogram::bytes(shape_),
            .per_worker = std::max(SortedSinogram::sorting_bytes(shape_), smoother_.unsorting_bytes())};
  }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    const std::size_t together = SortedGroup::size_for(shape_, context.batch());
    for (std::size_t first = output.slices.begin; first < output.slices.end; first += together) {
      SortedGroup group(shape_, input, output.slices.piece(first, together), context.scratch, context);
      smoother_.smooth_and_unsort(group, output, NonFinite::keep, context);
    }
  }

 private:
  Package package_;
  WindowParameters window_;
  Shape shape_;
  RankSmoother smoother_;
};

About about_sorting(Package package) {
  return about_stripe_filter(package, "remove_stripe_based_sorting",
                             "Remove narrow stripes, by a median across the sinogram's sorted columns.");
}

const Registration<RemoveStripeBasedSorting> gpu_sorting(about_sorting(Package::httomolibgpu),
                                                         Package::httomolibgpu);
const Registration<RemoveStripeBasedSorting> tomopy_sorting(about_sorting(Package::tomopy), Package::tomopy);

}  // namespace
}  // namespace sinoflow::methods
