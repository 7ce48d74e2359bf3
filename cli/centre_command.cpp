#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/streaming.hpp"
#include "engine/job/job.hpp"
#include "engine/job/opening.hpp"
#include "engine/look/centre_search.hpp"
#include "loaders/loader.hpp"
#include "runtime/core/json.hpp"

namespace sinoflow {
namespace {

Value loader_for_centre(const JobOptions& options) {
  const Pipeline pipeline = written_pipeline(pipeline_text(options), options);
  for (const Override& change : options.overrides) {
    const auto is_meant = [&](const Step& step) {
      return step.id == change.step || step.name.method == change.step;
    };
    if (std::ranges::any_of(pipeline.steps, is_meant))
      throw Error(change.origin + ": centre uses only the pipeline's loader", "Leave it out.");
  }
  return pipeline.loader;
}

}  // namespace

void centre_command(const JobOptions& options, const LookOptions& look, bool json) {
  const Value loader = loader_for_centre(options);
  std::unique_ptr<Scan> scan;
  open_within(options.max_memory, 0, options.scan,
              [&] { scan = open_scan(options.scan, loader, std::nullopt); });
  const PictureFile file(look.output, options.scan, "centre");
  ConsoleObserver observer("slices");
  const AxisFinding finding = find_axis(options, *scan, file, json ? nullptr : &observer);
  if (json) return fmt::print("{}", to_json(finding_as_value(finding)));
  for (const std::string& warning : finding.warnings) observer.warn(warning);
  observer.say(finding_as_text(finding));
  observer.say_written(file.path());
}

}  // namespace sinoflow
