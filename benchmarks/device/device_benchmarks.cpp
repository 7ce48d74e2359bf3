// Each method's device version on one batch of real size, without the copies to and from the card.
// With --tiny the batches are small enough for the emulated device, and the times mean nothing.
#include <benchmark/benchmark.h>

#include <cstring>
#include <iostream>

#include "tests/support/device_rig.hpp"

namespace sinoflow::testing {
namespace {

struct Case {
  const char* name;
  MethodName method;
  Arguments arguments;
  Pattern pattern = Pattern::projection;
  DType dtype = DType::f32;
  /// It works in place, and would be quicker on its own output.
  bool needs_fresh_input = false;
  /// An update adds one projection's value to one voxel.
  bool counts_updates = false;
  /// Sinograms in the batch.
  std::size_t sinograms = 16;
  /// Calls of it to take the mean of.
  int repeats = 10;
};

std::vector<Case> cases() {
  const std::string normalize = "httomolibgpu.prep.normalize";
  const std::string stripe = "httomolibgpu.prep.stripe";
  const std::string recon = "httomolibgpu.recon.algorithm";
  const std::string denoise = "httomolibgpu.misc.denoise";
  const MethodName outliers{"httomolibgpu.misc.corr", "remove_outlier"};
  const Arguments dezinger{{"dif", 5000}};
  constexpr Pattern projection = Pattern::projection;
  constexpr Pattern sinogram = Pattern::sinogram;
  return {
      // This release of it has no mask, so every update is really made.
      {.name = "direct_backprojection",
       .method = {recon, "FBP"},
       .pattern = sinogram,
       .counts_updates = true,
       .sinograms = 64},
      {.name = "direct_backprojection_of_16",
       .method = {recon, "FBP"},
       .pattern = sinogram,
       .counts_updates = true},
      {"CGLS3d_tomobar_one_iteration", {recon, "CGLS3d_tomobar"}, {{"iterations", 1}}, sinogram},
      {.name = "reconstruct_tv",
       .method = {"sinoflow.methods", "reconstruct"},
       .arguments = {{"algorithm", "tv"}},
       .pattern = sinogram,
       .repeats = 2},
      {.name = "reconstruct_cgls_20_iterations",
       .method = {"sinoflow.methods", "reconstruct"},
       .arguments = {{"algorithm", "cgls"}},
       .pattern = sinogram,
       .repeats = 2},
      {"total_variation_PD_100_iterations", {denoise, "total_variation_PD"}, {{"iterations", 100}}, sinogram},
      {"total_variation_ROF_100_iterations",
       {denoise, "total_variation_ROF"},
       {{"iterations", 100}},
       sinogram},
      {"LPRec3d_tomobar", {recon, "LPRec3d_tomobar"}, {}, sinogram},
      {"gridrec", {"tomopy.recon.algorithm", "recon"}, {{"algorithm", "gridrec"}}, sinogram},
      {"remove_outlier_3x3x3_uint16", outliers, dezinger, projection, DType::u16},
      {"remove_outlier_3x3x3_float32", outliers, dezinger},
      {"remove_outlier_3x3_uint16", {"tomopy.misc.corr", "remove_outlier"}, dezinger, projection, DType::u16},
      {"median_filter_5x5x5_uint16",
       {outliers.module, "median_filter"},
       {{"kernel_size", 5}},
       projection,
       DType::u16},
      {"remove_outlier_5x5x5_uint16", outliers, {{"dif", 5000}, {"kernel_size", 5}}, projection, DType::u16},
      {"distortion_correction",
       {"httomolibgpu.prep.alignment", "distortion_correction_proj_discorpy"},
       {{"xcenter", 1290}, {"ycenter", 1070}, {"list_fact", Value::List{1.0, 1e-6, 1e-9}}}},
      {"data_resampler_cubic",
       {"httomolibgpu.misc.morph", "data_resampler"},
       {{"newshape", Value::List{1024, 1024}}, {"axis", 0}, {"interpolation", "cubic"}}},
      {"remove_stripe_fw", {stripe, "remove_stripe_fw"}, {}, sinogram},
      {"raven_filter", {stripe, "raven_filter"}, {}, sinogram},
      {"remove_stripe_based_sorting",
       {stripe, "remove_stripe_based_sorting"},
       {},
       sinogram,
       DType::f32,
       true},
      {"remove_all_stripe", {stripe, "remove_all_stripe"}, {}, sinogram, DType::f32, true},
      {"paganin_filter", {"httomolibgpu.prep.phase", "paganin_filter"}},
      {"dark_flat_field_correction", {normalize, "dark_flat_field_correction"}},
      {"minus_log", {normalize, "minus_log"}},
      {"calculate_stats", {"httomo.methods", "calculate_stats"}},
      {"rescale_to_int",
       {"httomolibgpu.misc.rescale", "rescale_to_int"},
       {{"glob_stats", Value::List{0, 30000}}}}};
}

/// Noise, with a dead and a bright column in every hundred.
Array striped_noise(Shape shape, DType dtype) {
  // Each line is one of a few, since an Array makes its values slowly.
  constexpr std::size_t kinds = 251;
  const Array noise = Array::random({kinds, 1, shape.columns}, DType::f32, 18000, 22000, 1);
  const Array lines(noise.shape(), dtype, [&](std::size_t kind, std::size_t row, std::size_t column) {
    return column % 100 == 20 ? 10000 : noise(kind, row, column) + (column % 100 == 70 ? 4000 : 0);
  });
  Volume volume = Array::random({shape.angles, 1, 1}, dtype, 0, 1, 1).volume;
  volume.shape = shape;
  Array array(volume);
  for (std::size_t line = 0; line < shape.angles * shape.rows; ++line) {
    std::memcpy(array.line(line / shape.rows, line % shape.rows), lines.line(line % kinds, 0),
                volume.line_bytes());
  }
  return array;
}

void measure(benchmark::State& state, const Case& what, const Shape& shape) {
  const Array input = striped_noise(shape, what.dtype);
  DeviceRig rig(what.method, what.arguments, input, {what.pattern, shape.slices(what.pattern)});
  rig.load_first_batch();
  rig.compute();  // The first call loads the kernels.
  for ([[maybe_unused]] const auto iteration : state) {
    if (what.needs_fresh_input) {
      state.PauseTiming();
      rig.load_first_batch();
      state.ResumeTiming();
    }
    rig.compute();
  }
  const auto work = static_cast<double>(shape.voxels() * (what.counts_updates ? shape.columns : 1));
  state.counters["G"] = {work / 1e9, benchmark::Counter::kIsIterationInvariantRate};
  state.SetLabel(what.counts_updates ? "G updates/s" : "G values/s");
}

void register_all(bool tiny) {
  const PerPattern<Shape> shapes = tiny ? PerPattern<Shape>{{2, 6, 32}, {24, 2, 64}}
                                        : PerPattern<Shape>{{16, 2160, 2560}, {1801, 16, 2560}};
  for (const Case& what : cases()) {
    Shape shape = shapes[what.pattern];
    if (!tiny && what.pattern == Pattern::sinogram) shape.rows = what.sinograms;
    // A fixed count, or each trial of the library's would set the method up again.
    benchmark::RegisterBenchmark(what.name, measure, what, shape)
        ->Iterations(tiny ? 1 : (what.needs_fresh_input ? 3 : what.repeats))
        ->UseRealTime()
        ->Unit(benchmark::kMillisecond);
  }
}

}  // namespace
}  // namespace sinoflow::testing

int main(int count, char** words) {
  constexpr int skipped = 77;
  benchmark::Initialize(&count, words);
  const bool tiny = count == 2 && std::string_view(words[1]) == "--tiny";
  if (!tiny && benchmark::ReportUnrecognizedArguments(count, words)) return 1;
  try {
    sinoflow::testing::test_device();
  } catch (const sinoflow::Error& error) {
    std::cerr << "No benchmark has run: " << error.what() << "\n";
    return skipped;
  }
  try {
    sinoflow::testing::register_all(tiny);
    return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << "\n";
    return 1;
  }
}
