#include "engine/run/earlier_release.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "engine/sweep/sweep.hpp"
#include "methods/centre/turn.hpp"
#include "runtime/pipeline/declared.hpp"
#include "stores/results/snapshot.hpp"

namespace sinoflow::engine {
namespace {

constexpr const char* own_module = "sinoflow.methods";

std::string built_in_then(const std::string& name) {
  const auto step = [](const char* module, const char* method, const std::string& parameters,
                       const char* rest = "") {
    return fmt::format("- method: {}\n  module_path: {}\n  parameters: {{{}}}\n{}", method, module,
                       parameters, rest);
  };
  const auto link = [](const char* parameter, const char* id, const char* output) {
    return fmt::format("{}: '${{{{{}.side_outputs.{}}}}}'", parameter, id, output);
  };
  const char* const centering = "  id: centering\n  side_outputs: {cor: centre_of_rotation}\n";
  const std::string stripes = step("httomolibgpu.prep.stripe", "remove_stripe_based_sorting", "size: 7");
  std::string text = step("httomo.data.hdf.loaders", "standard_tomo", "", "  id: loader\n");
  text += step(own_module, "flat_field",
               name == "fast"    ? ""
               : name == "phase" ? "references: median, minus_log: false"
                                 : "references: median");
  if (name != "fast") text += step("httomolibgpu.misc.corr", "remove_outlier", "kernel_size: 3, dif: 0.2");
  if (name == "full-turn") {
    text += step("httomolibgpu.recon.rotation", "find_center_360", "",
                 "  id: halves\n  side_outputs: {overlap: overlap, side: side}\n");
    text += stripes + step("httomolibgpu.misc.morph", "sino_360_to_180",
                           link("overlap", "halves", "overlap") + ", " + link("side", "halves", "side"));
    text +=
        step("httomolibgpu.recon.rotation", "find_center_vo", "smin: -10, smax: 10, step: 0.25", centering);
  } else {
    text += step(own_module, "find_center_vo", "step: 0.25", centering);
    if (name == "phase")
      text += step("httomolibgpu.prep.phase", "paganin_filter",
                   "pixel_size: 1.28, distance: 0.1, energy: 53, ratio_delta_beta: 50");
    if (name != "fast") text += stripes;
  }
  text += step(own_module, "reconstruct",
               link("center", "centering", "centre_of_rotation") +
                   (name == "iterative" ? ", algorithm: cgls, iterations: 15" : ""),
               "  id: volume\n");
  return text + step(own_module, "rescale", "bits: 8") +
         step("httomolib.misc.images", "save_to_images", "subfolder_name: slices, file_format: tif");
}

void drop_argument(Step& step, const char* parameter, double value) {
  std::erase_if(step.arguments, [&](const Argument& given) {
    return given.parameter == parameter && given.value.number() == value;
  });
}

}  // namespace

bool uses_corrected_methods(const Job& job) {
  const Volume& scan = job.scan().layout().volume;
  // It took a turn with such a gap for half of one.
  const double gap = 360 - methods::Turn(scan.angles).span / one_degree;
  const bool is_nearly_full = gap > 9 && gap < 31;
  return std::ranges::any_of(job.pipeline().steps, [&](const Step& step) {
    if (step.name.module != own_module) return false;
    if (finds_centre(*step.entry)) return true;
    if (!step.entry->about.is_reconstruction) return false;
    const Argument* const algorithm = find_argument(step, "algorithm");
    const Argument* const tilt = find_argument(step, "tilt");
    return (algorithm != nullptr && (algorithm->value.is_word("sirt") || algorithm->value.is_word("cgls"))) ||
           (tilt != nullptr && tilt->value.number().value_or(0) != 0) || scan.acquisition.shifts ||
           is_nearly_full;
  });
}

std::optional<Pipeline> pipeline_in_first_release(const Job& job) try {
  Pipeline pipeline = job.pipeline();
  if (PipelineText text = job.text(); text.origin == PipelineText::Origin::built_in) {
    text.text = built_in_then(text.name.stem());
    pipeline = load_pipeline(text, job.request());
    if (job.request().save_snapshots && !has_sweep(pipeline))
      stores::add_snapshots(pipeline, job.scan().layout());
  }
  // On half a turn its finder was HTTomo's, and its fingerprint says so.
  const methods::Turn turn(job.scan().layout().volume.angles);
  const bool was_httomos = turn.span <= 181 * one_degree + turn.step;
  for (Step& step : pipeline.steps) {
    if (step.name == MethodName{own_module, "reconstruct"}) drop_argument(step, "tilt", 0);
    if (step.name != MethodName{own_module, "find_center_vo"}) continue;
    for (const auto& [parameter, value] : {std::pair("step", 0.5), {"srad", 6}, {"ratio", 0.5}, {"drop", 20}})
      drop_argument(step, parameter, value);
    if (was_httomos) step.name.module = "httomolibgpu.recon.rotation";
  }
  return pipeline;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace sinoflow::engine
