#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/signals.hpp"
#include "engine/run/agreement.hpp"
#include "engine/run/run.hpp"
#include "kernels/simd/dispatch.hpp"

namespace sinoflow {
namespace {

/// The parts of a run, as far as it has come.
struct RunParts {
  std::optional<Job> job;
  std::optional<RunSetup> setup;
  std::optional<Run> run;
};

void set_up_and_compute(RunParts& parts, const JobOptions& options, Communicator& all, Communicator& alone) {
  const Stopwatch watch;
  active_isa();  // Refuses a wrong SINOFLOW_ISA.
  const Job& job = parts.job.emplace(options);
  require_same(job.pipeline().sweep ? "a sweep" : "no sweep", "pipeline", "Give all ranks the same one.",
               all);
  const bool is_shared = job.working_ranks(all.size()) == all.size();
  if (!is_shared) {
    all.barrier();
    if (!all.is_root()) return;
  }
  Communicator& communicator = is_shared ? all : alone;
  const RunSetup& setup = parts.setup.emplace(options, job, communicator, all.size());
  if (!setup.is_finished()) return parts.run.emplace(options, job, setup, communicator, watch).compute();
  if (const std::optional<RunFolder>& folder = setup.folder()) {
    folder->clear_leftovers();
    folder->clear_unfinished();
    fmt::print("The run in {} has finished already.\n", setup.path().string());
  }
}

/// Ends all ranks alike, whatever has happened to this one.
Outcome carry_out_run(const JobOptions& options, Communicator& communicator) {
  Communicator alone;
  RunParts parts;
  std::optional<Fault> fault;
  try {
    set_up_and_compute(parts, options, communicator, alone);
  } catch (const std::exception&) {
    fault = current_fault();
  }
  Outcome outcome = part_from(
      communicator, parts.run ? parts.run->take_leave(fault) : RankResult{summary_of_process(0), fault});
  if (parts.run) parts.run->close(outcome);
  return outcome;
}

}  // namespace

void run_command(const JobOptions& options, Communicator& communicator) {
  Outcome outcome = carry_out_run(options, communicator);
  if (!outcome.fault) return;
  Fault& fault = *outcome.fault;
  if (!outcome.is_agreed) communicator.transport().abort(announce(fault));
  if (!communicator.is_root()) fault.message.clear();
  // A launcher kills all ranks once one has died, and the first is still writing its report.
  if (fault.signal != 0 && !communicator.is_root())
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
  throw Fault(fault);
}

void withdraw_from_run(Communicator& communicator, int status) {
  Fault fault;
  fault.status = status;
  fault.message = "it has refused its command line";
  if (!part_from(communicator, {summary_of_process(0), fault}).is_agreed)
    communicator.transport().abort(status);
}

}  // namespace sinoflow
