#include "methods/stripes/sinogram_group.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::cuda {
namespace {

class DeviceStripeSorting : public DeviceMethod {
 public:
  explicit DeviceStripeSorting(const StripeSortingSpec& spec) : spec_(spec) {}

  std::size_t lanes() const override { return SinogramGroup::best_size(spec_.shape); }

  DeviceFootprint footprint(std::size_t batch) const override {
    const Shape group = group_shape(spec_.shape, batch);
    return {.scratch =
                SinogramGroup::bytes(group) + sort_scratch_bytes(group.angles, group.rows * group.columns)};
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    Stream& stream = context.stream;
    for_each_group(spec_.shape, output.slices, context.scratch,
                   [&](const SinogramGroup& group, Range rows, Arena scratch) {
                     group.load(input.part(rows), stream);
                     sort_columns(group.columns, Ties::by_place, scratch, stream);
                     group.smooth(spec_.window, stream);
                     group.unsort(stream);
                     group.store(output.part(rows), NonFinite::keep, stream);
                   });
  }

 private:
  StripeSortingSpec spec_;
};

const DeviceRegistration<StripeSortingSpec, DeviceStripeSorting> registration;

}  // namespace
}  // namespace sinoflow::cuda
