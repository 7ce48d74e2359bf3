#include "engine/job/prepared_job.hpp"

#include <malloc.h>

#include "engine/job/scan_fingerprint.hpp"
#include "engine/job/scan_opening.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow::engine {

PreparedJob::PreparedJob(const Request& request, Pipeline its_pipeline,
                         FunctionRef<std::shared_ptr<const Scan>()> open)
    : pipeline(std::move(its_pipeline)) {
  const InputRecording recording;
  inputs = recording.files();
  opening = open_within(request.max_memory, request.owner, request.batch_allowance, request.scan,
                        [&] { scan = open(); });
  resident = resident_bytes();
  fingerprint = scan_fingerprint(request, *inputs);
}

PreparedJob::PreparedJob(const Request& request, const Pipeline& its_pipeline)
    : PreparedJob(request, its_pipeline, [&] { return open_requested_scan(request, its_pipeline.loader); }) {}

Request PreparedJob::in(Request request) const {
  malloc_trim(0);
  auto copy = std::make_shared<PreparedJob>(*this);
  copy->opening.growth_since = std::max(resident_bytes(), resident) - resident;
  request.prepared = std::move(copy);
  request.series = request.follow = false;
  request.timeout_seconds.reset();
  return request;
}

}  // namespace sinoflow::engine
