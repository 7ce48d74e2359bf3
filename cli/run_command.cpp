#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/run/agreement.hpp"
#include "cli/run/run.hpp"
#include "cli/signals.hpp"
#include "methods/simd/dispatch.hpp"

namespace sinoflow {
namespace {

/// The parts of a run, as far as it has come.
struct RunParts {
  std::optional<Job> job;
  std::optional<RunSetup> setup;
  std::optional<Run> run;
};

void set_up_and_compute(RunParts& parts, const JobOptions& options, Team& all, Team& alone) {
  const Stopwatch watch;
  active_isa();  // Refuses a wrong SINOFLOW_ISA.
  const Job& job = parts.job.emplace(options);
  require_same(job.pipeline().sweep ? "a sweep" : "no sweep", "pipeline", "Give all ranks the same one.",
               all);
  const bool is_shared = job.working_ranks(all.size()) == all.size();
  if (!is_shared) {
    all.meet();
    if (!all.leads()) return;
  }
  Team& team = is_shared ? all : alone;
  const RunSetup& setup = parts.setup.emplace(options, job, team, all.size());
  if (!setup.is_finished()) return parts.run.emplace(options, job, setup, team, watch).compute();
  if (const std::optional<RunFolder>& folder = setup.folder()) {
    folder->clear_leftovers();
    folder->clear_unfinished();
    fmt::print("The run in {} has finished already.\n", setup.path().string());
  }
}

/// Ends all ranks alike, whatever has happened to this one.
Outcome carry_out_run(const JobOptions& options, Team& team) {
  Team alone;
  RunParts parts;
  std::optional<Fault> fault;
  try {
    set_up_and_compute(parts, options, team, alone);
  } catch (const std::exception&) {
    fault = current_fault();
  }
  Outcome outcome =
      part_from(team, parts.run ? parts.run->take_leave(fault) : Farewell{summary_of_process(0), fault});
  if (parts.run) parts.run->close(outcome);
  return outcome;
}

}  // namespace

void run_command(const JobOptions& options, Team& team) {
  Outcome outcome = carry_out_run(options, team);
  if (!outcome.fault) return;
  Fault& fault = *outcome.fault;
  if (!outcome.is_agreed) team.wire().abort(announce(fault));
  if (!team.leads()) fault.message.clear();
  // A launcher kills all ranks once one has died, and the first is still writing its report.
  if (fault.signal != 0 && !team.leads()) std::this_thread::sleep_for(std::chrono::milliseconds(300));
  throw Fault(fault);
}

void withdraw_from_run(Team& team, int status) {
  Fault fault;
  fault.status = status;
  fault.message = "it has refused its command line";
  if (!part_from(team, {summary_of_process(0), fault}).is_agreed) team.wire().abort(status);
}

}  // namespace sinoflow
