#include <benchmark/benchmark.h>

#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

void geometry_method(benchmark::State& state, const MethodName& name, Shape shape,
                     const Arguments& arguments) {
  const Pattern pattern = shape.angles == 1 ? Pattern::projection : Pattern::sinogram;
  MethodRig rig(name, arguments, Array::random(shape, DType::f32, 0.1, 1, 1), {.pattern = pattern});
  rig.load_first_batch();
  rig.compute();  // Its memory is mapped on first use.
  for ([[maybe_unused]] const auto iteration : state) rig.compute();
}

const bool geometry_benchmarks = [] {
  const auto add = [](const char* module, const char* method, const std::string& variant, Shape shape,
                      const Arguments& arguments) {
    benchmark::RegisterBenchmark(("geometry_method/" + (method + variant)).c_str(), geometry_method,
                                 MethodName{module, method}, shape, arguments)
        ->Unit(benchmark::kMillisecond);
  };
  constexpr Shape projection{1, 2160, 2560};
  constexpr Shape sinogram{1801, 1, 2560};
  constexpr Shape slice{2560, 1, 2560};
  for (const std::string interpolation : {"linear", "cubic", "quintic", "pchip"}) {
    add("httomolibgpu.misc.morph", "data_resampler", "/" + interpolation, slice,
        {{"newshape", Value::List{1024, 1024}}, {"axis", 1}, {"interpolation", interpolation}});
  }
  for (const int order : {1, 3, 5}) {
    // The corners move by 24 pixels.
    add("httomolibgpu.prep.alignment", "distortion_correction_proj_discorpy", "/" + std::to_string(order),
        projection,
        {{"xcenter", 1270.3},
         {"ycenter", 1091.8},
         {"list_fact", Value::List{1.0, -2e-6, -4e-9, 1e-13, -1e-17}},
         {"order", order}});
  }
  for (const char* method : {"pad", "downsample", "upsample"})
    add("tomopy.misc.morph", method, "", sinogram, {{"axis", 2}});
  add("tomopy.misc.corr", "circ_mask", "", slice, {{"axis", 1}});
  add("tomopy.misc.corr", "remove_ring", "", slice, {});
  return true;
}();

}  // namespace
}  // namespace sinoflow::testing
