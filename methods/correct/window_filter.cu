#include <algorithm>

#include "kernels/median/window_kernels.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {
namespace {

template <class Task>
Launch strips_of(const Task& task, unsigned strip) {
  return {static_cast<unsigned>(std::min<std::size_t>(task.tiles(strip), INT_MAX)), filter_threads};
}

class DeviceWindowFilter : public DeviceMethod {
 public:
  explicit DeviceWindowFilter(WindowSpec spec) : spec_(std::move(spec)), form_(spec_.window.form()) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    if (form_ != MedianWindow::Form::other) return {};
    return {.tables = bytes_for<MedianWindow::Run>(spec_.window.runs.size())};
  }

  void start(Arena& tables, DeviceContext& context) override {
    if (form_ != MedianWindow::Form::other) return;
    const MedianWindow& window = spec_.window;
    table_ = {context.upload(tables, window.runs), static_cast<unsigned>(window.runs.size()),
              static_cast<unsigned>(window.values()), window.border, spec_.shape};
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    if (input.dtype == DType::f32) return filter<float, float>(input, output, context.stream);
    if (output.dtype == DType::f32) return filter<std::uint16_t, float>(input, output, context.stream);
    filter<std::uint16_t, std::uint16_t>(input, output, context.stream);
  }

 private:
  template <class In, class Out>
  void filter(const ConstBlock& input, const Block& output, Stream& stream) const {
    const View<const In> from = input.view<In>();
    const View<Out> to = output.view<Out>();
    FilterTask<In, Out> task{from.data,
                             to.data,
                             {from.angles, to.angles, from.angle_stride, to.angle_stride},
                             {from.rows, to.rows, from.row_stride, to.row_stride},
                             from.columns,
                             spec_.replacement};
    switch (form_) {
      case MedianWindow::Form::square_of_three:
        if (spec_.window.halo().projection == 0) std::swap(task.along, task.across);
        return launch(filter_squares<In, Out>, strips_of(task, square_strip), stream, task);
      case MedianWindow::Form::cube_of_three:
        // Strips run within a slice, so that they are long whatever the batch.
        if (input.pattern == Pattern::projection) std::swap(task.along, task.across);
        return launch(filter_cubes<In, Out>, strips_of(task, cube_strip), stream, task);
      case MedianWindow::Form::cube_of_five:
        if (input.pattern == Pattern::projection) std::swap(task.along, task.across);
        return launch(filter_cubes_of_five<In, Out>, strips_of(task, 2), stream, task, spec_.window.border);
      case MedianWindow::Form::other:
        return launch(filter_windows<In, Out>, strips_of(task, 1), stream, task, table_);
    }
  }

  WindowSpec spec_;
  MedianWindow::Form form_;
  WindowTable table_{};
};

const DeviceRegistration<WindowSpec, DeviceWindowFilter> registration;

}  // namespace
}  // namespace sinoflow::methods
