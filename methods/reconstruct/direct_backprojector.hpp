#pragma once

#include "kernels/projectors/backprojection.hpp"
#include "kernels/projectors/direct_kernels.hpp"
#include "methods/reconstruct/reconstructor.hpp"

namespace sinoflow {

template <class T>
View<T> just_rows(View<T> view, Range rows) {
  view.data = view.line(0, rows.begin);
  view.rows = rows;
  return view;
}

std::vector<Direction> direction_table(const std::vector<double>& angles);

/// What `backproject_lines` takes from each worker.
Bytes backprojection_scratch(std::size_t slices);

/// The backprojection alone, of any number of slices. It needs only the plan's geometry, directions and
/// centre.
void backproject_lines(const DirectPlan& plan, const View<const float>& lines, const View<float>& slices,
                       const Context& context);

/// Carries a DirectSpec out on the host.
class DirectBackprojector : public Reconstructor {
 public:
  static std::size_t lanes();

  explicit DirectBackprojector(const DirectSpec& spec);

  std::unique_ptr<DeviceMethod> on_device() const override { return DeviceVersion<DirectSpec>::of(spec_); }

  Footprint footprint(std::size_t batch) const override;

  void start(Arena& tables) override;

  /// For up to `lanes()` slices.
  void run(const View<const float>& sinograms, const View<float>& slices, Context& context) const override;

 private:
  std::size_t line_stride() const;

  DirectSpec spec_;
  DirectPlan plan_;
};

}  // namespace sinoflow
