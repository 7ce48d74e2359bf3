#include "runtime/pipeline/saving.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/pipeline/declared.hpp"

namespace sinoflow::inline runtime {
namespace {

/// A name may have 255 bytes, and a result needs some more while it is written.
constexpr std::size_t longest_stem = 200;

std::string name_suffix(const Step& step) {
  const std::string& parameter = step.entry->about.file_name_parameter;
  if (parameter.empty()) return {};
  const Value value = given_or_default(step, Declared(*step.entry).parameters.at(parameter));
  if (value.is_null()) return {};
  std::string text = value.kind() == Value::Kind::text ? value.text() : value.to_yaml();
  std::replace(text.begin(), text.end(), '/', '_');
  return "-" + text;
}

void check_stem(const std::string& stem) {
  const auto is_forbidden = [](unsigned char letter) { return letter == '/' || letter < ' '; };
  if (stem.empty() || stem.size() > longest_stem || std::ranges::any_of(stem, is_forbidden)) {
    throw Error(
        fmt::format("--recon-filename-stem is {}, which is not a plain file name", Value(stem).to_yaml()),
        fmt::format("Use 1 to {} characters and no '/'. OUT_DIR says where results go.", longest_stem));
  }
}

void rename_reconstruction(Pipeline& pipeline, const std::string& stem) {
  check_stem(stem);
  const std::string name = stem + ".h5";
  std::vector<Step>& steps = pipeline.steps;
  const auto is_saved_reconstruction = [](const Step& step) {
    return step.saved_as && step.entry->about.is_reconstruction;
  };
  const auto last = std::find_if(steps.rbegin(), steps.rend(), is_saved_reconstruction);
  if (last == steps.rend()) {
    pipeline.warnings.emplace_back(
        "--recon-filename-stem has no effect: the pipeline saves no reconstruction");
    return;
  }
  if (std::ranges::count_if(steps, is_saved_reconstruction) > 1) {
    pipeline.warnings.push_back(
        fmt::format("several reconstructions are saved; only the last is called {}", name));
  }
  for (const Step& step : steps) {
    if (&step != &*last && step.saved_as == name) {
      throw Error(fmt::format("--recon-filename-stem gives {}, where the step '{}' is saved", name, step.id),
                  "Choose another stem.");
    }
  }
  last->saved_as = name;
}

}  // namespace

std::string result_name(const Step& step) {
  return fmt::format("{}-{}-{}{}.h5", step.id, step.name.package(), step.name.method, name_suffix(step));
}

void apply_save_flags(Pipeline& pipeline, bool save_all,
                      const std::optional<std::string>& recon_filename_stem) {
  for (Step& step : pipeline.steps) {
    if (save_all && can_be_saved(*step.entry) && !only_observes(*step.entry))
      step.saved_as = result_name(step);
  }
  if (recon_filename_stem) rename_reconstruction(pipeline, *recon_filename_stem);
}

}  // namespace sinoflow::inline runtime
