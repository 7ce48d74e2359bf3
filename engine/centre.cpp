#include <algorithm>

#include "engine/engine.hpp"
#include "engine/job/opening.hpp"
#include "engine/job/scan_opening.hpp"
#include "engine/look/centre_search.hpp"

namespace sinoflow::engine {
namespace {

Value loader_for_centre(const Request& request) {
  const Pipeline pipeline = written_pipeline(pipeline_text(request), request);
  for (const Override& change : request.overrides) {
    const auto is_meant = [&](const Step& step) {
      return step.id == change.step || step.name.method == change.step;
    };
    if (std::ranges::any_of(pipeline.steps, is_meant))
      throw Error(change.origin + ": centre uses only the pipeline's loader", "Leave it out.");
  }
  return pipeline.loader;
}

}  // namespace

AxisFinding centre(const Request& request, const LookOptions& look, Observer& observer,
                   const std::stop_token& stop) {
  const Value loader = loader_for_centre(request);
  std::shared_ptr<const Scan> scan;
  open_within(request.max_memory, request.owner, 0, request.scan,
              [&] { scan = open_requested_scan(request, loader); });
  const PictureFile file(look.output, request.scan_name(), "centre");
  StopRequest{stop, request.owner}.defer_signals();
  return find_axis(request, *scan, file, observer, stop);
}

}  // namespace sinoflow::engine
