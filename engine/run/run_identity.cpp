#include "engine/run/run_identity.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/run/earlier_release.hpp"
#include "engine/sweep/sweep.hpp"
#include "formats/storage/inputs.hpp"
#include "kernels/simd/dispatch.hpp"
#include "loaders/loader.hpp"
#include "runtime/core/hash.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/host/disk.hpp"
#include "runtime/pipeline/declared.hpp"

namespace sinoflow::engine {
namespace {

/// The order of a map's keys means nothing.
Value with_sorted_keys(const Value& value) {
  if (value.kind() != Value::Kind::map) return value;
  Value::Map entries = value.map();
  for (Value::Entry& entry : entries) entry.value = with_sorted_keys(entry.value);
  std::ranges::sort(entries, {}, &Value::Entry::key);
  return entries;
}

/// A file that a step names counts too: the pipeline has its parameters in place of its path.
Value meaning_of(const Argument& argument) {
  if (argument.link) return Value::List{argument.link->step, argument.link->side_output};
  return argument.value;
}

// Defaults are left out of these two. So the run folder's copy of the pipeline means the same, and so does
// the pipeline in a release that has more parameters.

Value meaning_of_loader(const Value& parameters) {
  const Value defaults = loaders::check_loader({});
  Value::Map given = parameters.map();
  std::erase_if(given, [&](const Value::Entry& entry) {
    const Value* const usual = defaults.find(entry.key);
    return usual != nullptr && *usual == entry.value;
  });
  return with_sorted_keys(given);
}

Value meaning_of(const Step& step) {
  Value::Map arguments;
  const Declared declared(*step.entry);
  for (const Parameter& parameter : declared.parameters.all()) {
    const Argument* const given = find_argument(step, parameter.name);
    if (given == nullptr ||
        (!given->link && parameter.use == Parameter::Use::optional && given->value == parameter.fallback))
      continue;
    arguments.push_back({parameter.name, meaning_of(*given)});
  }
  Value::List meaning{step.name.module, step.name.method, step.saved_as.value_or(""),
                      with_sorted_keys(arguments)};
  if (step.entry->is_users()) meaning.emplace_back(step.entry->fingerprint());
  return meaning;
}

std::string pipeline_fingerprint(const Pipeline& pipeline, const Request& request) {
  const Range subset = request.continuous_scan_subset.value_or(Range{});
  Value::List parts{meaning_of_loader(pipeline.loader), subset.begin, subset.end,
                    request.frames_per_chunk.value_or(1), request.compress_intermediate};
  for (const Step& step : pipeline.steps) parts.push_back(meaning_of(step));
  if (const Sweep* const sweep = sweep_of(pipeline)) parts.emplace_back(sweep->parameter);
  return fmt::format("{:016x}", stable_hash(Value(parts).to_yaml()));
}

std::string corrections_in(const Job& job) {
  const ScanLayout& scan = job.scan().layout();
  std::vector<std::string> names = scan.corrections;
  if (scan.volume.exposure_ratio > noticeable_exposure_ratio &&
      std::ranges::count(job.pipeline().steps, MethodName{"sinoflow.methods", "flat_field"}, &Step::name) > 0)
    names.emplace_back("exposures");

  return listed(names, "and");
}

}  // namespace

RunIdentity RunIdentity::of(const Job& job) {
  const std::optional<Pipeline> then = engine::pipeline_in_first_release(job);
  const std::string earlier = then ? pipeline_fingerprint(*then, job.request()) : "none";
  if (!uses_corrected_methods(job)) return {.pipeline = earlier, .corrections = corrections_in(job)};
  return {.pipeline = pipeline_fingerprint(job.pipeline(), job.request()),
          .corrections = corrections_in(job),
          .pipeline_in_first_release = earlier};
}

bool RunIdentity::corrects(const Value& earlier) const {
  return !pipeline_in_first_release.empty() && earlier.find("methods") == nullptr;
}

Value RunIdentity::as_value() const {
  Value::Map value{{"scan", scan}, {"pipeline", pipeline}, {"back_end", back_end}};
  if (!corrections.empty()) value.push_back({"corrections", corrections});
  if (!pipeline_in_first_release.empty()) value.push_back({"methods", 2});
  return value;
}

void RunIdentity::require_unchanged(const Value& earlier, const std::filesystem::path& folder,
                                    const Request& request) const {
  const auto then = [&](const char* key) {
    const Value* const value = earlier.find(key);
    return value != nullptr && value->kind() == Value::Kind::text ? value->text() : "unknown";
  };
  const auto refusal = [&](const std::string& cause, const std::string& hint) {
    return Error(fmt::format("cannot resume {}: {}", folder.string(), cause),
                 hint + (request.is_in_batch ? " Or remove that folder, or use another OUT_DIR."
                                             : " Or leave --resume out, to start again."));
  };
  if (then("scan") != scan && !request.has_scan_file())
    throw refusal("the scan has changed: its arrays hold other values", "Give the same scan.");
  if (then("scan") != scan) {
    throw refusal("the scan has changed: its files have other names, sizes or times",
                  "Give the same scan; 'cp -p' keeps the times of a copy.");
  }
  if (then("pipeline") != (corrects(earlier) ? pipeline_in_first_release : pipeline)) {
    throw refusal(
        "the pipeline has changed, or a file or a function that it names, or a flag that says what is loaded "
        "or saved",
        "The folder has a copy of the earlier one.");
  }
  if (!corrections.empty() && then("corrections") != corrections) {
    throw refusal(
        fmt::format("its slices are wrong: an earlier release made them without the scan's {}", corrections),
        "Use another --output-folder-name.");
  }
  if (!back_end.empty() && !corrects(earlier) && then("back_end") != back_end) {
    throw refusal(fmt::format("the back end has changed from {} to {}", then("back_end"), back_end),
                  "Choose the earlier one with --device and SINOFLOW_ISA.");
  }
}

std::string back_end_of(const Plan& plan, const DeviceChoice& device) {
  std::vector<std::string> on_device;
  for (std::size_t index = 0; index < plan.sections.size(); ++index) {
    if (plan.sections[index].uses_device()) on_device.push_back(std::to_string(index + 1));
  }
  std::string host = fmt::format("the CPU with {}", name_of(active_isa()));
  if (on_device.empty()) return host;
  return fmt::format("{} and, in section {}, the {}", host, listed(on_device, "and"),
                     device.device()->name());
}

}  // namespace sinoflow::engine
