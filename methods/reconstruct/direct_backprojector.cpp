#include "methods/reconstruct/direct_backprojector.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/simd/dispatch.hpp"
#include "methods/reconstruct/line_filter.hpp"
#include "methods/reconstruct/reconstructor.hpp"

namespace sinoflow::methods {

std::vector<Direction> direction_table(const std::vector<double>& angles) {
  std::vector<Direction> table;
  table.reserve(angles.size());
  for (const double angle : angles) table.push_back({std::cos(angle), std::sin(angle)});
  return table;
}

Bytes backprojection_scratch(std::size_t slices) {
  return bytes_for<float>(DirectPlan::patch_scratch_floats(
      std::bit_ceil(std::min(slices, active_kernels<DirectKernels>().most_slices))));
}

void backproject_lines(const DirectPlan& plan, const View<const float>& lines, const View<float>& slices,
                       const Context& context) {
  const DirectKernels& kernel = active_kernels<DirectKernels>();
  constexpr std::size_t side = DirectPlan::patch_side;
  const std::size_t across = divide_up(plan.geometry.columns, side);
  const std::size_t patches = divide_up(plan.geometry.rows, side) * across;
  const std::size_t groups = divide_up(slices.rows.size(), kernel.most_slices);
  context.for_each(groups * patches, [&](std::size_t task, Worker& worker) {
    const Range group =
        slices.rows.piece(slices.rows.begin + task / patches * kernel.most_slices, kernel.most_slices);
    const std::size_t patch = task % patches;
    kernel.backproject(
        plan, just_rows(lines, group), just_rows(slices, group), patch / across * side, patch % across * side,
        worker.scratch.take<float>(backprojection_scratch(group.size()) / sizeof(float)).data());
  });
}

namespace {

class DirectBackprojector : public Reconstructor {
 public:
  explicit DirectBackprojector(const DirectSpec& spec)
      : spec_(spec),
        filter_(spec.line_filter()),
        plan_{.geometry = spec.geometry, .centre = spec.centre + static_cast<double>(spec.padding.before)} {}

  std::size_t lanes() const override { return active_kernels<DirectKernels>().most_slices; }
  std::unique_ptr<DeviceMethod> on_device() const override { return DeviceVersion<DirectSpec>::of(spec_); }

  Footprint footprint(std::size_t batch) const override {
    const Footprint filtering = filter_.footprint();
    const std::size_t slices = std::min(batch, lanes());
    return {.tables = filtering.tables + bytes_for<Direction>(spec_.angles.size()),
            .shared = bytes_for<float>(slices * spec_.angles.size() * line_stride()),
            .per_worker = std::max(filtering.per_worker, backprojection_scratch(slices))};
  }

  void start(Arena& tables) override {
    filter_.start(tables);
    plan_.directions = copy_into(tables, direction_table(spec_.angles));
  }

  void run(const View<const float>& sinograms, const View<float>& slices, Context& context) const override {
    const std::size_t count = sinograms.rows.size();
    const std::size_t sinogram_floats = spec_.angles.size() * line_stride();
    const View<float> filtered{.data = context.scratch.take<float>(count * sinogram_floats).data(),
                               .angles = sinograms.angles,
                               .rows = sinograms.rows,
                               .columns = spec_.kept,
                               .angle_stride = line_stride(),
                               .row_stride = sinogram_floats};
    filter_.run(sinograms, filtered, context);
    backproject_lines(plan_, filtered, slices, context);
  }

 private:
  std::size_t line_stride() const { return bytes_for<float>(spec_.kept) / sizeof(float); }

  DirectSpec spec_;
  LineFilter filter_;
  DirectPlan plan_;
};

}  // namespace

std::unique_ptr<Reconstructor> make_reconstructor(const DirectSpec& spec) {
  return std::make_unique<DirectBackprojector>(spec);
}

}  // namespace sinoflow::methods
