#include <benchmark/benchmark.h>

#include "benchmarks/kernels/figures.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

void line_method(benchmark::State& state, const MethodName& name, const Arguments& arguments) {
  const Array projection = Array::random({1, 2160, 2560}, DType::f32, 0.1, 1, 1);
  MethodRig rig(name, arguments, projection);
  rig.load_first_batch();
  for ([[maybe_unused]] const auto iteration : state) rig.compute();
  state.counters["voxels"] = rate_of(projection.shape().voxels());
}

BENCHMARK_CAPTURE(line_method, normalize, {"tomopy.prep.normalize", "normalize"}, {});
BENCHMARK_CAPTURE(line_method, flat_field, {"sinoflow.methods", "flat_field"}, {});
BENCHMARK_CAPTURE(line_method, minus_log, {"tomopy.prep.normalize", "minus_log"}, {});
BENCHMARK_CAPTURE(line_method, normalize_bg, {"tomopy.prep.normalize", "normalize_bg"}, {{"air", 10}});
BENCHMARK_CAPTURE(line_method, normalize_roi, {"tomopy.prep.normalize", "normalize_roi"}, {});
BENCHMARK_CAPTURE(line_method, remove_nan, {"tomopy.misc.corr", "remove_nan"}, {});
BENCHMARK_CAPTURE(line_method, remove_neg, {"tomopy.misc.corr", "remove_neg"}, {});
BENCHMARK_CAPTURE(line_method, gaussian_filter, {"tomopy.misc.corr", "gaussian_filter"}, {});
BENCHMARK_CAPTURE(line_method, data_checker, {"httomolib.misc.utils", "data_checker"}, {});
BENCHMARK_CAPTURE(line_method, binary_thresholding, {"httomolib.misc.segm", "binary_thresholding"}, {});
BENCHMARK_CAPTURE(line_method, find_otsu_threshold, {"sinoflow.methods", "find_otsu_threshold"},
                  {{"glob_stats", Value::List{0.1, 1}}});
BENCHMARK_CAPTURE(line_method, find_percentiles, {"sinoflow.methods", "find_percentiles"}, {});
BENCHMARK_CAPTURE(line_method, rescale, {"sinoflow.methods", "rescale"}, {{"limits", Value::List{0.1, 1}}});

}  // namespace
}  // namespace sinoflow::testing
