#include <benchmark/benchmark.h>

#include "benchmarks/kernels/figures.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

void stitch(benchmark::State& state, const MethodName& name, const Arguments& arguments, Shape shape,
            DType dtype) {
  MethodRig rig(name, arguments, Array::random(shape, dtype, 20000, 21000, 1));
  rig.load_first_batch();
  for ([[maybe_unused]] const auto iteration : state) rig.compute();
  state.counters["voxels"] = rate_of(shape.voxels());
}

const MethodName half_turns{"httomolibgpu.misc.morph", "sino_360_to_180"};
const MethodName tomopy_half_turns{"tomopy.misc.morph", "sino_360_to_180"};
const MethodName two_cameras{"httomolibgpu.misc.blend", "seam_blend_stitched_data"};
const MethodName frame_means{"httomolibgpu.misc.morph", "average_projection_frames"};
const Arguments overlap_400{{"overlap", 400}};
const Arguments middle_seam{{"overlap", 100}, {"seam_index", 1280}};
constexpr Shape full_turn{3601, 1, 2560};

BENCHMARK_CAPTURE(stitch, sino_360_to_180_f32, half_turns, overlap_400, full_turn, DType::f32);
BENCHMARK_CAPTURE(stitch, sino_360_to_180_u16, half_turns, overlap_400, full_turn, DType::u16);
BENCHMARK_CAPTURE(stitch, tomopy_sino_360_to_180_f32, tomopy_half_turns, overlap_400, full_turn, DType::f32);
BENCHMARK_CAPTURE(stitch, seam_blend_f32, two_cameras, middle_seam, Shape{1, 2160, 2560}, DType::f32);
BENCHMARK_CAPTURE(stitch, average_frames_f32, frame_means, {}, Shape{1801, 1, 2560}, DType::f32);
BENCHMARK_CAPTURE(stitch, average_frames_u16, frame_means, {}, Shape{1801, 1, 2560}, DType::u16);

}  // namespace
}  // namespace sinoflow::testing
