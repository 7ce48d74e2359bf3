#include "kernels/variation/variation_schemes.hpp"
#include "methods/common/denoise.hpp"
#include "runtime/device/cuda/launch.cuh"

namespace sinoflow::methods {
namespace {

constexpr unsigned voxel_threads = 256;

/// A thread for each voxel of a slice. It walks through the slices, so the one behind is still in the cache.
template <class Step, class Box, class... Scheme>
__global__ void step_voxels(Box box, Scheme... scheme) {
  const std::size_t voxel = std::size_t{blockIdx.x} * voxel_threads + threadIdx.x;
  const std::size_t line = voxel / box.data.columns;
  if (line >= box.data.lines) return;
  const ColumnPlace place{voxel % box.data.columns, box.data.columns};
  for (std::size_t slice = 0; slice < box.data.slices; ++slice) Step(box, slice, line, scheme...)(place);
}

template <class Step, class Box, class... Scheme>
void step_box(Stream& stream, const Box& box, Scheme... scheme) {
  const unsigned blocks = blocks_for(box.data.lines * box.data.columns, voxel_threads);
  launch(step_voxels<Step, Box, Scheme...>, {blocks, voxel_threads}, stream, box, scheme...);
}

struct FieldPair {
  ConstPlanes data;
  Planes to;
};

struct CopyStep {
  __device__ CopyStep(const FieldPair& fields, std::size_t slice, std::size_t line)
      : from(fields.data.line(slice, line)), to(fields.to.line(slice, line)) {}

  __device__ void operator()(const ColumnPlace& at) const { at.put(to, at.get(from)); }

  const float* from;
  float* to;
};

}  // namespace

void denoise_by_variation(const Variation& variation, const VariationBox& box, DeviceContext& context) {
  step_box<StartStep>(context.stream, box);
  with_scheme(variation, [&](auto scheme) {
    for (std::size_t iteration = 0; iteration < variation.iterations; ++iteration) {
      step_box<FluxStep<decltype(scheme)>>(context.stream, box, scheme);
      step_box<EstimateStep<decltype(scheme)>>(context.stream, box, scheme);
    }
  });
}

void copy_field(const ConstPlanes& from, const Planes& to, DeviceContext& context) {
  step_box<CopyStep>(context.stream, FieldPair{from, to});
}

}  // namespace sinoflow::methods
