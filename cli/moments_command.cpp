#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/moments/reduction.hpp"
#include "cli/streaming.hpp"
#include "runtime/host/sizes.hpp"

namespace sinoflow {
namespace {

moments::Schedule plan_moments(const moments::Inputs& inputs, const StreamingOptions& options,
                               Journal& journal) {
  using namespace moments;
  const Resources resources = streaming_resources(options);
  const Bytes least = leased_bytes(inputs, smallest_schedule(inputs, resources.threads));
  const Bytes leasable = leasable_bytes(resources, least, "reducing these arrays",
                                        "Or store them in smaller chunks, with 'sinoflow convert'.");
  const Bytes single_reading = leased_bytes(inputs, single_reading_schedule(inputs, resources.threads));
  if (single_reading > leasable) {
    journal.warn(
        fmt::format("in this budget chunks are read more than once; --max-memory {} would avoid that",
                    size_as_flag(resources.library_allowance + single_reading)));
  }
  return fit_schedule(inputs, resources.threads, leasable);
}

}  // namespace

void moments_command(const MomentsOptions& options) {
  const moments::Inputs inputs = moments::open_inputs(options);
  sweep_temporary_files(std::filesystem::absolute(options.output).parent_path());
  moments::check_output(options, inputs);
  ConsoleJournal journal("slices");
  for (const std::string& warning : inputs.warnings) journal.warn(warning);
  std::optional<moments::Schedule> schedule;
  // Arrays without positions have results, but no values.
  if (moments::count_of(inputs.face()) > 0) schedule = plan_moments(inputs, options.streaming, journal);

  moments::ResultFile results(options.output, inputs, journal);
  if (schedule) {
    MemoryBudget budget(moments::leased_bytes(inputs, *schedule));
    moments::reduce(inputs, *schedule, budget, results, journal);
  }
  results.publish();
  journal.say_written(options.output);
}

}  // namespace sinoflow
