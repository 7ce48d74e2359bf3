#include <benchmark/benchmark.h>

#include "benchmarks/kernels/figures.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

const MethodName median_filter{"httomolibgpu.misc.corr", "median_filter"};
const MethodName remove_outlier{"httomolibgpu.misc.corr", "remove_outlier"};
const MethodName tomopy_remove_outlier{"tomopy.misc.corr", "remove_outlier"};

/// One slice at a time, which is the least that a tight budget gives.
void median(benchmark::State& state, const MethodName& name, const Arguments& arguments, DType dtype,
            std::size_t rows) {
  MethodRig rig(name, arguments, Array::random({2, rows, 2560}, dtype, 20000, 21000, 1));
  rig.load_first_batch();
  for ([[maybe_unused]] const auto iteration : state) rig.compute();
  state.counters["voxels"] = rate_of(rows * 2560);
}

const Arguments dezinger{{"dif", 5000}};
const Arguments dezinger_5{{"dif", 5000}, {"kernel_size", 5}};

BENCHMARK_CAPTURE(median, cube_3_u16, remove_outlier, dezinger, DType::u16, 2160);
BENCHMARK_CAPTURE(median, cube_3_f32, remove_outlier, dezinger, DType::f32, 2160);
BENCHMARK_CAPTURE(median, square_3_u16, tomopy_remove_outlier, dezinger, DType::u16, 2160);
BENCHMARK_CAPTURE(median, square_3_f32, tomopy_remove_outlier, dezinger, DType::f32, 2160);
BENCHMARK_CAPTURE(median, tomopy_square_3, {"tomopy.misc.corr", "median_filter"}, {}, DType::f32, 2160);
BENCHMARK_CAPTURE(median, tomopy_square_5, {"tomopy.misc.corr", "median_filter"}, {{"size", 5}}, DType::f32,
                  2160);
BENCHMARK_CAPTURE(median, tomopy_cube_3, {"tomopy.misc.corr", "median_filter3d"}, {}, DType::f32, 2160);
BENCHMARK_CAPTURE(median, tomopy_dezinger_3, {"tomopy.misc.corr", "remove_outlier3d"}, dezinger, DType::f32,
                  2160);
BENCHMARK_CAPTURE(median, dezinger_5_u16, remove_outlier, dezinger_5, DType::u16, 128);
BENCHMARK_CAPTURE(median, cube_5_u16, median_filter, {{"kernel_size", 5}}, DType::u16, 128);
BENCHMARK_CAPTURE(median, cube_5_f32, median_filter, {{"kernel_size", 5}}, DType::f32, 128);
BENCHMARK_CAPTURE(median, cube_13_u16, median_filter, {{"kernel_size", 13}}, DType::u16, 16);

}  // namespace
}  // namespace sinoflow::testing
