#include "methods/stripes/sinogram_group.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::cuda {
namespace {

class DeviceStripeSorting : public DeviceMethod {
 public:
  explicit DeviceStripeSorting(const StripeSortingRecipe& recipe) : recipe_(recipe) {}

  std::size_t lanes() const override { return SinogramGroup::best_size(recipe_.shape); }

  DeviceFootprint footprint(std::size_t batch) const override {
    const Shape group = group_shape(recipe_.shape, batch);
    return {.scratch =
                SinogramGroup::bytes(group) + sort_scratch_bytes(group.angles, group.rows * group.columns)};
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    Stream& stream = context.stream;
    for_each_group(recipe_.shape, output.slices, context.scratch,
                   [&](const SinogramGroup& group, Range rows, Arena scratch) {
                     group.load(input.part(rows), stream);
                     sort_columns(group.columns, Ties::by_place, scratch, stream);
                     group.smooth(recipe_.window, stream);
                     group.unsort(stream);
                     group.store(output.part(rows), SinogramGroup::NonFinite::keep, stream);
                   });
  }

 private:
  StripeSortingRecipe recipe_;
};

const DeviceRegistration<StripeSortingRecipe, DeviceStripeSorting> registration;

}  // namespace
}  // namespace sinoflow::cuda
