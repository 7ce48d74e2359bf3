#include "methods/correct/window_filter.hpp"

#include <algorithm>

#include "kernels/simd/dispatch.hpp"

namespace sinoflow::methods {
namespace {

template <class Byte>
Byte* line_of(const BasicBlock<Byte>& block, std::size_t slice, std::size_t line) {
  return block.slice(slice).data() + line * block.line_bytes();
}

}  // namespace

Needs WindowFilter::plan_filter(const Volume& input, DType output, MedianWindow window,
                                Replacement replacement) {
  const DType taken = input.dtype == DType::u16 ? DType::u16 : DType::f32;
  if (taken == DType::f32) output = DType::f32;
  const auto& table = active_kernels<MedianKernels>();
  filters_ = taken == DType::f32 ? table.f32 : output == DType::u16 ? table.u16 : table.u16_to_f32;
  shape_ = input.shape;
  window_ = std::move(window);
  window_bytes_ = window_.values() * table.vector_bytes;
  replacement_ = replacement;
  // One step past an end, all the borders agree.
  form_ = shape_.columns < MedianKernels::least_columns ? Form::other : window_.form();
  if (form_ == Form::cube_of_three && filters_.cube == nullptr) form_ = Form::other;
  // A dezinger hardly ever needs the median itself.
  if (form_ == Form::cube_of_five &&
      (filters_.wide_cube == nullptr || replacement.which != Replacement::Which::all))
    form_ = Form::other;
  return {.input = taken,
          .output = input.as(output),
          .halo = window_.halo(),
          .keeps_finite = true,
          .keeps_quantity = true};
}

std::unique_ptr<DeviceMethod> WindowFilter::on_device() const {
  return DeviceVersion<WindowSpec>::of({shape_, window_, replacement_});
}

Footprint WindowFilter::footprint(std::size_t /*batch*/) const {
  if (form_ != Form::other) return {};
  return {.per_worker = bytes_for<WindowLine>(window_.runs.size()) + bytes_for<std::byte>(window_bytes_)};
}

void WindowFilter::run(const ConstBlock& input, const Block& output, Context& context) {
  const std::size_t lines_per_task = form_ == Form::other          ? 1
                                     : form_ == Form::cube_of_five ? WideCubeTask::most_lines
                                                                   : 2 * CubeTask::most_lines;
  const std::size_t slices = output.slices.size();
  // Tasks that follow each other take the same lines of the next slice, most of whose input is in the cache.
  context.for_each(divide_up(output.lines, lines_per_task) * slices, [&](std::size_t task, Worker& worker) {
    const Band band{input, output, output.slices.begin + task % slices,
                    Range{0, output.lines}.piece(task / slices * lines_per_task, lines_per_task)};
    switch (form_) {
      case Form::other: return filter_windows(band, worker.scratch);
      case Form::square_of_three: return filter_squares(band);
      case Form::cube_of_three: return filter_cubes(band);
      case Form::cube_of_five: return filter_wide_cubes(band);
    }
  });
}

const void* WindowFilter::input_line(const Band& band, std::size_t line, const MedianWindow::Run& run) const {
  const bool by_angle = band.input.pattern == Pattern::projection;
  return band.input.line(neighbour(by_angle ? band.slice : line, run.angle, shape_.angles, window_.border),
                         neighbour(by_angle ? line : band.slice, run.row, shape_.rows, window_.border));
}

void WindowFilter::filter_windows(const Band& band, Arena& scratch) const {
  const std::span<WindowLine> lines = scratch.take<WindowLine>(window_.runs.size());
  void* const keys = scratch.take<std::byte>(window_bytes_).data();
  for (std::size_t line = band.lines.begin; line < band.lines.end; ++line) {
    std::ranges::transform(window_.runs, lines.begin(), [&](const MedianWindow::Run& run) {
      return WindowLine{input_line(band, line, run), run.first_column, run.columns};
    });
    filters_.window({lines.data(), lines.size(), line_of(band.input, band.slice, line),
                     line_of(band.output, band.slice, line), shape_.columns, window_.border, replacement_,
                     keys});
  }
}

void WindowFilter::filter_squares(const Band& band) const {
  for (std::size_t line = band.lines.begin; line < band.lines.end; ++line) {
    const void* lines[3];
    for (std::size_t index = 0; index < 3; ++index)
      lines[index] = input_line(band, line, window_.runs[index]);
    filters_.square(lines, line_of(band.output, band.slice, line), shape_.columns, replacement_);
  }
}

void WindowFilter::filter_cubes(const Band& band) const {
  const std::size_t slices = shape_.slices(band.input.pattern);
  for (std::size_t first = band.lines.begin; first < band.lines.end; first += CubeTask::most_lines) {
    CubeTask task{.line_count = band.lines.piece(first, CubeTask::most_lines).size(),
                  .columns = shape_.columns,
                  .replacement = replacement_};
    for (std::ptrdiff_t index = 0; index < std::ssize(task.inputs); ++index) {
      const std::size_t line = neighbour(first, index - 1, band.input.lines, Border::edge);
      for (std::ptrdiff_t side = 0; side < 3; ++side) {
        task.inputs[index][side] =
            line_of(band.input, neighbour(band.slice, side - 1, slices, Border::edge), line);
      }
    }
    for (std::size_t index = 0; index < task.line_count; ++index) {
      task.outputs[index] = line_of(band.output, band.slice, first + index);
    }
    filters_.cube(task);
  }
}

void WindowFilter::filter_wide_cubes(const Band& band) const {
  const std::size_t slices = shape_.slices(band.input.pattern);
  const std::size_t lines = band.input.lines;
  WideCubeTask task{.columns = shape_.columns, .border = window_.border};
  for (std::size_t first = band.lines.begin; first < band.lines.end; first += task.line_count) {
    // What a window sees past an end may depend on its centre, so those lines share nothing.
    task.line_count = first < 2 || first + 2 >= lines ? 1 : std::min(band.lines.end, lines - 2) - first;
    for (std::size_t index = 0; index < task.line_count + 4; ++index) {
      const std::size_t line = neighbour(first, static_cast<std::ptrdiff_t>(index) - 2, lines, task.border);
      for (std::ptrdiff_t side = 0; side < 5; ++side)
        task.inputs[index][side] =
            line_of(band.input, neighbour(band.slice, side - 2, slices, task.border), line);
    }
    for (std::size_t index = 0; index < task.line_count; ++index)
      task.outputs[index] = line_of(band.output, band.slice, first + index);
    filters_.wide_cube(task);
  }
}

}  // namespace sinoflow::methods
