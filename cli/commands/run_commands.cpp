#include <fmt/format.h>

#include <algorithm>

#include "cli/commands/commands.hpp"
#include "cli/process/console.hpp"
#include "cli/process/signals.hpp"
#include "cli/process/this_process.hpp"
#include "engine/engine.hpp"
#include "engine/run/run.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/distributed/launch.hpp"

namespace sinoflow::cli {
namespace {

std::optional<engine::Fault> run_this_rank(const engine::Request& request, Communicator& communicator) {
  engine::Outcome outcome = [&] {
    Console console;
    return engine::run_on_ranks(request, communicator, console, {});
  }();
  if (!outcome.fault) return std::nullopt;
  engine::Fault& fault = *outcome.fault;
  if (!outcome.is_agreed) communicator.transport().abort(print_fault(fault));
  if (!communicator.is_root()) fault.message.clear();
  // A launcher kills all ranks once one has died, and the first is still writing its report.
  if (fault.signal != 0 && !communicator.is_root())
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
  return fault;
}

}  // namespace

void run_command(const Invocation& invocation) {
  // It outlives the last message: a launcher kills all ranks once one has ended.
  Communicator communicator(join_other_ranks());
  std::optional<engine::Fault> fault;
  try {
    fault = run_this_rank(invocation.job, communicator);
  } catch (const std::exception&) {
    fault = current_fault();
  }
  if (!fault) return;
  print_fault(*fault);
  throw engine::Fault(fault->kind);
}

void withdraw_from_run() {
  Communicator communicator(join_other_ranks());
  const engine::Fault fault(engine::Fault::Kind::wrong_usage, "it has refused its command line");
  if (!engine::gather_outcome(communicator, {engine::summary_of_process(0), fault}, {}).is_agreed)
    communicator.transport().abort(exit_status(fault));
}

void batch_command(const Invocation& invocation) {
  Console console;
  const auto [rows, table] = engine::batch(invocation.batch, invocation.job, console);
  console.say("This table is also in " + table.string());
  const auto unfinished = std::ranges::count_if(rows, [](const engine::ScanRow& row) {
    return row.status != engine::ScanStatus::completed && row.status != engine::ScanStatus::skipped;
  });
  if (unfinished == 0) return;
  const std::string cause = fmt::format("{} of {} did not finish", unfinished, counted(rows.size(), "scan"));
  const std::string hint = "The same command tries those again, and skips the rest.";
  if (pending_signal() == 0) throw Error(cause, hint);
  console.show(stderr, fmt::format("Stopped by a signal: {}. {}", cause, hint));
  throw Interrupted();
}

}  // namespace sinoflow::cli
