#include "runtime/pipeline/lookup.hpp"

#include <fmt/format.h>

#include <set>

#include "runtime/core/wording.hpp"
#include "runtime/pipeline/written_step.hpp"

namespace sinoflow::inline runtime {
namespace {

/// One part of each registered name that `is_wanted`, sorted and each once.
template <class Predicate>
std::vector<std::string> collect(const Registry& registry, std::string MethodName::*part,
                                 Predicate is_wanted) {
  std::set<std::string> found;
  for (const MethodEntry& entry : registry.entries()) {
    for (const MethodName& name : entry.about.names) {
      if (is_wanted(name)) found.insert(name.*part);
    }
  }
  return {found.begin(), found.end()};
}

std::vector<std::string> modules_with(const std::string& method, const Registry& registry) {
  return collect(registry, &MethodName::module,
                 [&](const MethodName& name) { return name.method == method; });
}

std::string hint_for_unknown(const MethodName& unknown, const Registry& registry) {
  for (const auto& [name, nearest_method, difference] : left_out_methods()) {
    if (name.method.empty() ? name.module != unknown.module : name.method != unknown.method) continue;
    return fmt::format("sinoflow leaves {} out. The nearest is '{}', of {}, which {}.",
                       name.method.empty() ? "that module" : "it", nearest_method.method,
                       nearest_method.module, difference);
  }

  const std::vector<std::string> neighbours = collect(
      registry, &MethodName::method, [&](const MethodName& name) { return name.module == unknown.module; });
  if (!nearest(unknown.method, neighbours).empty()) return suggestion(unknown.method, neighbours);

  const std::string similar =
      nearest(unknown.method, collect(registry, &MethodName::method, [](const MethodName&) { return true; }));
  if (!similar.empty()) {
    return fmt::format("Did you mean '{}', of {}?", similar, listed(modules_with(similar, registry), "or"));
  }
  const std::string all = "'sinoflow methods' lists all methods.";
  return neighbours.empty() ? all : fmt::format("It has {}. {}", listed(neighbours, "and"), all);
}

/// A further line, for a package that no known method is in.
std::string plugin_hint(const MethodName& unknown, const Registry& registry) {
  const auto is_related = [&](const MethodName& name) { return name.package() == unknown.package(); };
  if (!collect(registry, &MethodName::module, is_related).empty()) return {};
  return "\n  For a method of your own, give its file with --plugin, or in Python import its module first.";
}

}  // namespace

const MethodEntry& look_up_method(const WrittenStep& step, const Registry& registry) {
  if (const MethodEntry* entry = registry.find(step.name)) return *entry;

  const auto& [module, method] = step.name;
  const std::string place = step.method_where.prefix();
  if (method == loader_name().method) {
    throw Error(place + "the loader must be the first step, and there can be only one", "Remove this step.");
  }
  if (method == "save_intermediate_data") {
    throw Error(place + "save_intermediate_data cannot be written as a step",
                "Add 'save_result: true' to the step whose output you want to keep.");
  }
  if (const std::vector<std::string> modules = modules_with(method, registry); !modules.empty()) {
    throw Error(
        fmt::format("{}there is no method '{}' in '{}'", step.module_where.prefix(), method, module),
        fmt::format("Its module_path is {}.{}", listed(modules, "or"), plugin_hint(step.name, registry)));
  }
  throw Error(fmt::format("{}there is no method '{}' in '{}'", place, method, module),
              hint_for_unknown(step.name, registry) + plugin_hint(step.name, registry));
}

void expect_loader(const WrittenStep& step) {
  const MethodName loader = loader_name();
  if (step.name == loader) return;
  if (step.name.method == loader.method) {
    throw Error(fmt::format("{}there is no loader in '{}'", step.module_where.prefix(), step.name.module),
                fmt::format("Its module_path is {}.", loader.module));
  }
  throw Error(fmt::format("{}the first step must be the loader, but is '{}'", step.method_where.prefix(),
                          step.name.method),
              fmt::format("Start with '- method: {}' and 'module_path: {}'.", loader.method, loader.module));
}

const std::vector<LeftOut>& left_out_methods() {
  static const std::vector<LeftOut> all = [] {
    const std::string filters = "tomopy.misc.corr";
    const std::string stripes = "tomopy.prep.stripe";
    const std::string ours = "sinoflow.methods";
    const MethodName centre{"tomopy.recon.rotation", "find_center_vo"};
    const MethodName all_stripes{stripes, "remove_all_stripe"};
    return std::vector<LeftOut>{
        {{filters, "adjust_range"}, {ours, "rescale"}, "clips to its 'limits' and makes integers"},
        {{filters, "sobel_filter"}, {filters, "gaussian_filter"}, "takes derivatives with 'order'"},
        {{filters, "remove_outlier1d"}, {filters, "remove_outlier"}, "takes the median of a square"},
        {{filters, "median_filter_nonfinite"}, {filters, "remove_nan"}, "puts a constant in place of NaN"},
        {{"tomopy.prep.normalize", "normalize_nf"}, {ours, "flat_field"}, "interpolates the flats in time"},
        {{"tomopy.misc.morph", "trim_sinogram"}, loader_name(), "crops the scan with 'preview'"},
        {{"tomopy.recon.rotation", "find_center"}, centre, "needs no trial reconstructions"},
        {{stripes, "stripes_detect3d"}, all_stripes, "finds stripes and removes them"},
        {{stripes, "stripes_mask3d"}, all_stripes, "finds stripes and removes them"},
        {{"tomopy.prep.alignment", "distortion_correction_proj"},
         {"httomolibgpu.prep.alignment", "distortion_correction_proj_discorpy"},
         "takes the same coefficients"},
        {{"tomopy.prep.alignment", ""}, centre, "finds the axis, but moves no projection"},
        {{"tomopy.sim.project", ""}, {ours, "reconstruct"}, "projects only within its iterations"},
        {{"tomopy.recon.wrappers", ""}, {ours, "reconstruct"}, "has direct and iterative algorithms"}};
  }();
  return all;
}

}  // namespace sinoflow::inline runtime
