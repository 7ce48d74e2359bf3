// The forward projector has a thread for each ray. It reads a copy of the images that is turned so that the
// rays step through rows, with the slices side by side: a warp's loads are then neighbours at any angle, and
// each serves all slices. A block's warps take neighbouring angles, which share most of those loads in the
// first-level cache.
#include "methods/reconstruct/device_backend.cuh"
#include "methods/reconstruct/direct_backprojector.cuh"

namespace sinoflow::methods {
namespace {

constexpr unsigned block_threads = 256;
constexpr unsigned block_lines = block_threads / warp_size;
constexpr unsigned stacking_side = 16;
/// A ray's place is worked out anew in double precision after so many steps.
constexpr unsigned steps_at_once = 64;

/// Each step has a zero before its first voxel and after its last.
template <unsigned depth>
struct StackedImages {
  __device__ Stack<float, depth>* step(unsigned number) const {
    return data + std::size_t{number} * (width + 2);
  }

  Stack<float, depth>* data;
  unsigned steps;
  unsigned width;
  bool steps_through_columns;
};

std::size_t stacked_floats(const IterativeProblem& problem, std::size_t slices) {
  return group_depth(slices) * (problem.grid.rows + 2) * (problem.grid.columns + 2);
}

std::size_t most_columns(const IterativeProblem& problem) {
  return std::max(problem.grid.columns, problem.padding.length);
}

template <unsigned depth>
__global__ void stack_images(ConstPlanes images, StackedImages<depth> stacked) {
  const unsigned step = blockIdx.x * stacking_side + threadIdx.y;
  if (step >= stacked.steps) return;
  for (unsigned index = blockIdx.y * stacking_side + threadIdx.x; index < stacked.width + 2;
       index += gridDim.y * stacking_side) {
    const unsigned place = index - 1;
    Stack<float, depth> values{};
#pragma unroll
    for (unsigned slice = 0; slice < depth; ++slice) {
      if (place >= stacked.width || slice >= images.slices) continue;
      values.of[slice] =
          stacked.steps_through_columns ? images(slice, place, step) : images(slice, step, place);
    }
    stacked.step(step)[index] = values;
  }
}

/// Of the lines whose rays step the way that the images are stacked.
template <unsigned depth>
__global__ void __launch_bounds__(block_threads, 4)
    project_rays(StackedImages<depth> images, const Crossings* crossings_of_lines, Planes sinograms) {
  const unsigned bin = blockIdx.y * warp_size + threadIdx.x;
  const unsigned line = blockIdx.x * block_lines + threadIdx.y;
  if (bin >= sinograms.columns || line >= sinograms.lines) return;
  const Crossings crossings = crossings_of_lines[line];
  if (crossings.steps_through_columns != images.steps_through_columns) return;

  const auto per_step = static_cast<float>(crossings.per_step);
  Stack<float, depth> totals{};
  for (unsigned first = 0; first < images.steps; first += steps_at_once) {
    const double entry = crossings.origin + 1 + bin * crossings.per_bin + first * crossings.per_step;
    const int base = static_cast<int>(entry);
    const auto rest = static_cast<float>(entry - base);
    const unsigned count = min(steps_at_once, images.steps - first);
    Stack<float, depth> sums{};
#pragma unroll 4
    for (unsigned step = 0; step < count; ++step) {
      const float position = fmaf(static_cast<float>(step), per_step, rest);
      const float whole = floorf(position);
      const float fraction = position - whole;
      // A negative index becomes a very high one.
      const auto index = static_cast<unsigned>(base + static_cast<int>(whole));
      if (index > images.width) continue;
      const Stack<float, depth> low = images.step(first + step)[index];
      const Stack<float, depth> high = images.step(first + step)[index + 1];
#pragma unroll
      for (unsigned slice = 0; slice < depth; ++slice) {
        sums.of[slice] = fmaf(high.of[slice], fraction, fmaf(low.of[slice], 1 - fraction, sums.of[slice]));
      }
    }
#pragma unroll
    for (unsigned slice = 0; slice < depth; ++slice) totals.of[slice] += sums.of[slice];
  }
#pragma unroll
  for (unsigned slice = 0; slice < depth; ++slice) {
    if (slice < sinograms.slices)
      sinograms(slice, line, bin) = totals.of[slice] * static_cast<float>(fabs(crossings.per_bin));
  }
}

__global__ void sum_squares_of_columns(ConstPlanes planes, double* sums) {
  const unsigned column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= planes.columns) return;
  double sum = 0;
#pragma unroll 8
  for (std::size_t line = 0; line < planes.lines; ++line) {
    const double value = planes(blockIdx.y, line, column);
    sum += value * value;
  }
  sums[blockIdx.y * planes.columns + column] = sum;
}

/// A block of one thread for each slice.
__global__ void add_column_sums(const double* column_sums, std::size_t columns, double* sums) {
  double sum = 0;
#pragma unroll 8
  for (std::size_t column = 0; column < columns; ++column) sum += column_sums[blockIdx.x * columns + column];
  sums[blockIdx.x] = sum;
}

}  // namespace

DeviceFootprint DeviceProblem::footprint(std::size_t slices) const {
  const std::size_t lines = problem_.all_lines().size();
  return {.tables = SolverTables::bytes(problem_) + bytes_for<Projection>(lines),
          .scratch = bytes_for<double>(slices * most_columns(problem_)) +
                     bytes_for<float>(stacked_floats(problem_, slices))};
}

void DeviceProblem::start(Arena& tables, DeviceContext& context) {
  const auto keep = [&](const auto& values) { return context.upload(tables, values); };
  tables_ = SolverTables::of(problem_, keep);
  projections_ = keep(projection_table(problem_.angles_of_lines(), problem_.grid, problem_.padded_centre()));
}

CudaBackend::CudaBackend(const DeviceProblem& problem, std::size_t slices, DeviceContext& context)
    : device_(problem),
      context_(context),
      column_sums_(context.scratch.take<double>(slices * most_columns(problem.problem_)).data()),
      stacked_images_(context.scratch.take<float>(stacked_floats(problem.problem_, slices)).data()) {}

void CudaBackend::project(const ConstPlanes& images, Range subset, const Planes& sinograms) const {
  const Launch rays{{blocks_for(sinograms.lines, block_lines), blocks_for(sinograms.columns, warp_size)},
                    {warp_size, block_lines}};
  for (std::size_t first = 0; first < images.slices; first += deepest_group) {
    const Range group = Range{0, images.slices}.piece(first, deepest_group);
    for (const bool through_columns : {false, true}) {
      const auto steps = static_cast<unsigned>(through_columns ? images.columns : images.lines);
      const auto width = static_cast<unsigned>(through_columns ? images.lines : images.columns);
      const Launch voxels{{blocks_for(steps, stacking_side),
                           blocks_for(std::min<std::size_t>(width + 2, most_grid_rows), stacking_side)},
                          {stacking_side, stacking_side}};
      with_depth(group.size(), [&](auto constant) {
        constexpr unsigned depth = decltype(constant)::value;
        const StackedImages<depth> stacked{reinterpret_cast<Stack<float, depth>*>(stacked_images_), steps,
                                           width, through_columns};
        launch(stack_images<depth>, voxels, context_.stream, images.slices_in(group), stacked);
        launch(project_rays<depth>, rays, context_.stream, stacked, tables().crossings + subset.begin,
               sinograms.slices_in(group));
      });
    }
  }
}

void CudaBackend::backproject(const ConstPlanes& sinograms, Range subset, const Planes& images) const {
  for (std::size_t first = 0; first < images.slices; first += deepest_group) {
    const Range group = Range{0, images.slices}.piece(first, deepest_group);
    const DetectorLines lines{.data = sinograms.slices_in(group).data,
                              .slice_stride = sinograms.slice_stride,
                              .length = static_cast<unsigned>(sinograms.line_stride),
                              .kept = static_cast<unsigned>(sinograms.columns),
                              .pairing = 0,
                              .angles = static_cast<unsigned>(subset.size()),
                              .slices = static_cast<unsigned>(group.size()),
                              .projections = device_.projections_ + subset.begin};
    backproject_lines(lines, nullptr, view_of(images.slices_in(group)), context_.stream);
  }
}

void CudaBackend::sum_squares(const ConstPlanes& planes, SliceNumbers sums) const {
  const auto slices = static_cast<unsigned>(planes.slices);
  launch(sum_squares_of_columns, {{blocks_for(planes.columns, warp_size), slices}, warp_size},
         context_.stream, planes, column_sums_);
  launch(add_column_sums, {slices, 1}, context_.stream, column_sums_, planes.columns, sums.data);
}

Launch CudaBackend::line_blocks(const ConstPlanes& planes) {
  return {{static_cast<unsigned>(planes.lines), static_cast<unsigned>(planes.slices)},
          static_cast<unsigned>(std::min<std::size_t>(planes.columns, block_threads))};
}

}  // namespace sinoflow::methods
