#include <fmt/format.h>

#include "engine/engine.hpp"
#include "engine/job/process_resources.hpp"
#include "engine/moments/reduction.hpp"
#include "engine/moments/result_file.hpp"
#include "formats/storage/inputs.hpp"
#include "runtime/host/sizes.hpp"

namespace sinoflow::engine {
namespace {

moments::Schedule plan_moments(const moments::Inputs& inputs, const Resources& given, RunObserver& observer) {
  using namespace moments;

  const auto reading_once = [&](std::size_t threads) {
    return leased_bytes(inputs, single_reading_schedule(inputs, threads));
  };
  const auto smallest = [&](std::size_t threads) {
    return leased_bytes(inputs, smallest_schedule(inputs, threads));
  };
  // Threads are dropped rather than chunks read again, where that is enough.
  Resources resources = fit_threads(given, reading_once);
  if (resources.library_allowance + reading_once(resources.threads) > resources.max_memory.value_or(0))
    resources = fit_threads(given, smallest);
  const Bytes least = smallest(resources.threads);
  const Bytes leasable = leasable_bytes(resources, least, "reducing these arrays",
                                        "Or store them in smaller chunks, with 'sinoflow convert'.");
  const Bytes single_reading = reading_once(resources.threads);
  if (single_reading > leasable) {
    observer.warn(
        fmt::format("in this budget chunks are read more than once; --max-memory {} would avoid that",
                    size_as_flag(resources.library_allowance + single_reading)));
  }
  return fit_schedule(inputs, {resources.threads, resources.waiting_requests}, leasable);
}

}  // namespace

void reduce_moments(const MomentsOptions& options, Observer& observer, const std::stop_token& stop) {
  const StreamingOptions& limits = options.streaming;
  const InputRecording recording;
  moments::Inputs inputs;
  const Opening opening = open_within(limits.max_memory, limits.owner, 0, options.store,
                                      [&] { inputs = moments::open_inputs(options); });
  const InputStamps stamps(recording.files());
  sweep_temporary_files(std::filesystem::absolute(options.output).parent_path());
  moments::check_output(options, inputs, *recording.files());
  const StopRequest stop_request{stop, limits.owner};
  stop_request.defer_signals();
  RunReporter reporter(observer, stop_request);

  std::optional<moments::Schedule> schedule;
  // Arrays without positions have results, but no values.
  if (product(inputs.face()) > 0)
    schedule =
        plan_moments(inputs, process_resources(limits.max_memory, limits.threads, opening, 0), reporter);

  moments::ResultFile results(options.output, inputs, reporter);
  if (schedule) moments::reduce(inputs, *schedule, results, reporter);
  stamps.require_unchanged();
  results.publish();
}

}  // namespace sinoflow::engine
