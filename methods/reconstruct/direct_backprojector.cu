#include "kernels/projectors/backprojection.cuh"
#include "methods/reconstruct/line_filter.cuh"

namespace sinoflow::methods {
namespace {

class DeviceDirectBackprojector : public DeviceMethod {
 public:
  explicit DeviceDirectBackprojector(const DirectSpec& spec) : spec_(spec), filter_(spec.line_filter()) {}

  std::size_t lanes() const override { return projects_in_halves() ? most_half_slices : deepest_group; }

  DeviceFootprint footprint(std::size_t batch) const override {
    const std::size_t slices = std::min(batch, lanes());
    const DeviceFootprint filtering = filter_.footprint(slices);
    const Bytes packed =
        projects_in_halves() ? half_backprojection_scratch(spec_.angles.size(), spec_.kept, slices) : 0;
    return {.tables = filtering.tables + bytes_for<Projection>(spec_.angles.size()) +
                      bytes_for<KeptColumns>(spec_.geometry.rows),
            .scratch = std::max(filtering.scratch, filter_.result_bytes(slices) + packed)};
  }

  void start(Arena& tables, DeviceContext& context) override {
    filter_.start(tables, context);
    projections_ =
        context.upload(tables, projection_table(spec_.angles, spec_.geometry,
                                                spec_.centre + static_cast<double>(spec_.padding.before)));
    mask_ = context.upload(tables, mask_table(spec_.geometry));
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    for_each_group(input, output, lanes(),
                   [&](const View<const float>& sinograms, const View<float>& slices) {
                     Arena scratch = context.scratch;
                     const LinePairs pairs = filter_.run(sinograms, scratch, context.stream);
                     const DetectorLines lines{.data = reinterpret_cast<const float*>(pairs.data),
                                               .slice_stride = 2 * pairs.slice_stride,
                                               .length = static_cast<unsigned>(pairs.length),
                                               .kept = static_cast<unsigned>(spec_.kept),
                                               .pairing = 1,
                                               .angles = static_cast<unsigned>(spec_.angles.size()),
                                               .projections = projections_};
                     const BackprojectedSlices target{planes_of(slices), mask_};
                     projects_in_halves() ? backproject_in_halves(lines, target, scratch, context.stream)
                                          : backproject_in_floats(lines, target, context.stream);
                   });
  }

 private:
  DirectSpec spec_;
  DeviceLineFilter filter_;
  const Projection* projections_ = nullptr;
  const KeptColumns* mask_ = nullptr;
};

const DeviceRegistration<DirectSpec, DeviceDirectBackprojector> registration;

}  // namespace
}  // namespace sinoflow::methods
