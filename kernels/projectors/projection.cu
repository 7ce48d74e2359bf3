// There is a thread for each ray. It reads a copy of the images that is turned so that the rays step through
// rows, with the slices side by side: a warp's loads are then neighbours at any angle, and each serves all
// slices. A block's warps take neighbouring angles, which share most of those loads in the first-level cache.
// That cache's bandwidth is the limit.
#include "kernels/projectors/half_scales.cuh"
#include "kernels/projectors/projection.cuh"
#include "kernels/projectors/slice_groups.cuh"

namespace sinoflow::inline kernels {
namespace {

constexpr unsigned block_threads = 256;
constexpr unsigned block_lines = block_threads / warp_size;
constexpr unsigned stacking_side = 16;
/// A ray's place is worked out anew in double precision after so many steps.
constexpr unsigned steps_at_once = 64;

// The two ways to hold a voxel of some slices.

template <unsigned slices>
struct InFloats {
  static constexpr unsigned depth = slices;
  using Voxel = Stack<float, depth>;

  __device__ Voxel stack(const ConstPlanes& images, unsigned row, unsigned column) const {
    Voxel voxel;
#pragma unroll
    for (unsigned slice = 0; slice < depth; ++slice)
      voxel.of[slice] = slice < images.slices ? images(slice, row, column) : 0;
    return voxel;
  }
  __device__ static float value(const Voxel& voxel, unsigned slice) { return voxel.of[slice]; }
  __device__ float unit(unsigned /*slice*/) const { return 1; }
};

struct InHalves {
  static constexpr unsigned depth = HalfStack::depth;
  using Voxel = HalfStack;

  __device__ Voxel stack(const ConstPlanes& images, unsigned row, unsigned column) const {
    return scales.stack(0, [&](unsigned slice) { return images(slice, row, column); });
  }
  __device__ static float value(const Voxel& voxel, unsigned slice) {
    return slice % 2 == 0 ? __low2float(voxel.pairs[slice / 2]) : __high2float(voxel.pairs[slice / 2]);
  }
  __device__ float unit(unsigned slice) const { return scales.unit(slice); }

  HalfScales scales;
};

/// Each step has a zero before its first voxel and after its last. Voxels are loaded as plain words, or the
/// compiler would copy each pair of halves by itself.
template <class Format>
struct StackedImages {
  using Words = Stack<unsigned, sizeof(typename Format::Voxel) / sizeof(unsigned)>;

  __device__ Words* step(unsigned number) const { return data + std::size_t{number} * (width + 2); }

  __device__ typename Format::Voxel voxel(unsigned number, unsigned index) const {
    const Words words = step(number)[index];
    return *reinterpret_cast<const typename Format::Voxel*>(&words);
  }

  Words* data;
  unsigned steps;
  unsigned width;
  bool steps_through_columns;
};

template <class Format>
__global__ void stack_images(ConstPlanes images, Format format, StackedImages<Format> stacked) {
  const unsigned step = blockIdx.x * stacking_side + threadIdx.y;
  if (step >= stacked.steps) return;
  for (unsigned index = blockIdx.y * stacking_side + threadIdx.x; index < stacked.width + 2;
       index += gridDim.y * stacking_side) {
    const unsigned place = index - 1;
    typename Format::Voxel voxel{};
    if (place < stacked.width)
      voxel = stacked.steps_through_columns ? format.stack(images, place, step)
                                            : format.stack(images, step, place);
    stacked.step(step)[index] = *reinterpret_cast<const typename StackedImages<Format>::Words*>(&voxel);
  }
}

/// Of the lines whose rays step the way that the images are stacked.
template <class Format>
__global__ void __launch_bounds__(block_threads, 4)
    project_rays(StackedImages<Format> images, Format format, const Crossings* crossings_of_lines,
                 Planes sinograms) {
  constexpr unsigned depth = Format::depth;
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
      const auto low = images.voxel(first + step, index);
      const auto high = images.voxel(first + step, index + 1);
#pragma unroll
      for (unsigned slice = 0; slice < depth; ++slice) {
        sums.of[slice] = fmaf(Format::value(high, slice), fraction,
                              fmaf(Format::value(low, slice), 1 - fraction, sums.of[slice]));
      }
    }
#pragma unroll
    for (unsigned slice = 0; slice < depth; ++slice) totals.of[slice] += sums.of[slice];
  }
#pragma unroll
  for (unsigned slice = 0; slice < depth; ++slice) {
    if (slice < sinograms.slices)
      sinograms(slice, line, bin) =
          totals.of[slice] * static_cast<float>(fabs(crossings.per_bin)) * format.unit(slice);
  }
}

std::size_t stacked_voxels(PlaneShape image) { return (image.lines + 2) * (image.columns + 2); }

template <class Format>
void project_group(const Format& format, const ConstPlanes& images, const Crossings* crossings,
                   const Planes& sinograms, Arena scratch, Stream& stream) {
  auto* const memory =
      scratch.take<typename StackedImages<Format>::Words>(stacked_voxels({images.lines, images.columns}))
          .data();
  const Launch rays{{blocks_for(sinograms.lines, block_lines), blocks_for(sinograms.columns, warp_size)},
                    {warp_size, block_lines}};
  for (const bool through_columns : {false, true}) {
    const auto steps = static_cast<unsigned>(through_columns ? images.columns : images.lines);
    const auto width = static_cast<unsigned>(through_columns ? images.lines : images.columns);
    const Launch voxels{{blocks_for(steps, stacking_side),
                         blocks_for(std::min<std::size_t>(width + 2, most_grid_rows), stacking_side)},
                        {stacking_side, stacking_side}};
    const StackedImages<Format> stacked{memory, steps, width, through_columns};
    launch(stack_images<Format>, voxels, stream, images, format, stacked);
    launch(project_rays<Format>, rays, stream, stacked, format, crossings, sinograms);
  }
}

}  // namespace

Bytes DeviceProjection::scratch_bytes(PlaneShape image, std::size_t slices) const {
  if (!in_halves) return bytes_for<float>(group_depth(slices) * stacked_voxels(image));
  return HalfScales::bytes(HalfStack::depth) + bytes_for<HalfStack>(stacked_voxels(image));
}

void DeviceProjection::run(const ConstPlanes& images, const Crossings* crossings, const Planes& sinograms,
                           Arena scratch, Stream& stream) const {
  const std::size_t at_once = in_halves ? HalfStack::depth : deepest_group;
  for (std::size_t first = 0; first < images.slices; first += at_once) {
    const Range group = Range{0, images.slices}.piece(first, at_once);
    Arena memory = scratch;
    const auto project = [&](const auto& format) {
      project_group(format, images.slices_in(group), crossings, sinograms.slices_in(group), memory, stream);
    };
    if (in_halves) {
      project(InHalves{{images.slices_in(group), memory, stream}});
    } else {
      with_depth(group.size(), [&](auto depth) { project(InFloats<decltype(depth)::value>{}); });
    }
  }
}

}  // namespace sinoflow::inline kernels
