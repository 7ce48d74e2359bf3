#include "engine/run/rank_results.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/core/json.hpp"
#include "runtime/core/stopwatch.hpp"
#include "runtime/host/limits.hpp"

namespace sinoflow::engine {
namespace {

/// In seconds. A rank that was only cancelled waits longest, so that the one with the cause speaks.
std::optional<double> timeout_after(const std::optional<Fault>& fault) {
  if (!fault) return std::nullopt;
  return fault->kind != Fault::Kind::cancelled ? 10 : 20;
}

/// A rank that was only cancelled may have had a signal since, as from a launcher that has lost another.
RankResult with_late_signal(RankResult result, const StopRequest& stop) {
  if (result.fault && result.fault->kind == Fault::Kind::cancelled) result.fault = stop.as_fault();
  return result;
}

std::string serialised(const RankResult& result) {
  const RankSummary& rank = result.summary;
  const std::optional<Fault>& fault = result.fault;
  return to_json(
      Value::List{
          rank.host, rank.measured_peak, rank.slices, rank.traffic.read, rank.traffic.written,
          result.kept_bytes, Value::List(result.warnings.begin(), result.warnings.end()),
          fault ? Value(Value::List{static_cast<int>(fault->kind), fault->message, fault->signal}) : Value()},
      0);
}

RankResult deserialised(const std::string& json) {
  const Value::List parts = from_json(json).value().list();
  const auto number = [&](std::size_t index) { return static_cast<std::size_t>(parts.at(index).integer()); };
  RankResult result{.summary = {parts.at(0).text(), number(1), number(2), {number(3), number(4)}},
                    .kept_bytes = number(5)};
  for (const Value& warning : parts.at(6).list()) result.warnings.push_back(warning.text());
  if (parts.at(7).is_null()) return result;
  const Value::List& cause = parts.at(7).list();
  result.fault.emplace(static_cast<Fault::Kind>(cause.at(0).integer()), cause.at(1).text(),
                       static_cast<int>(cause.at(2).integer()));
  return result;
}

int severity_of(const RankResult& result) {
  if (!result.fault) return 0;
  const Fault::Kind kind = result.fault->kind;
  return kind == Fault::Kind::cancelled ? 1 : kind == Fault::Kind::stopped ? 2 : 3;
}

Fault with_rank_named(const RankResult& result, std::size_t rank) {
  Fault fault = result.fault.value();
  if (fault.kind == Fault::Kind::cancelled)
    fault = Fault(Fault::Kind::failed, "another rank has ended the run, but has not said why");
  if (!fault.message.empty())
    fault.message.insert(0, fmt::format("rank {}, on {}: ", rank, result.summary.host));
  return fault;
}

}  // namespace

RankSummary summary_of_process(std::size_t slices) {
  return {host_name(), peak_resident_bytes(), slices, traffic_so_far()};
}

double seconds_to_stop(const Communicator& communicator) {
  // mpirun kills a second after its signal, and any launcher kills all ranks once one has died. So the first,
  // which writes the report, gives up soonest.
  return communicator.size() > 1 && communicator.is_root() ? 0.8 : 1.4;
}

Outcome gather_outcome(Communicator& communicator, const RankResult& own, const StopRequest& stop) {
  if (communicator.size() == 1) return {{own.summary}, own.fault, own.warnings, own.kept_bytes};
  const std::optional<std::vector<std::string>> messages =
      communicator.finalize(serialised(own), timeout_after(own.fault), [&, watch = Stopwatch()] {
        // That leaves time to start on the report.
        return own.fault && stop.is_made() && watch.seconds() > seconds_to_stop(communicator) - 0.1;
      });
  if (!messages)
    return {{own.summary},
            with_rank_named(with_late_signal(own, stop), communicator.rank()),
            own.warnings,
            own.kept_bytes,
            false};

  std::vector<RankResult> all(messages->size());
  std::ranges::transform(*messages, all.begin(), deserialised);
  Outcome outcome;
  for (const RankResult& result : all) {
    outcome.ranks.push_back(result.summary);
    outcome.warnings.insert(outcome.warnings.end(), result.warnings.begin(), result.warnings.end());
    outcome.kept_bytes += result.kept_bytes;
  }
  const auto worst = std::ranges::max_element(all, {}, severity_of);
  const std::optional<Fault>& fault = worst->fault;
  if (!fault) return outcome;
  const auto says_the_same = [&](const RankResult& other) {
    return other.fault && other.fault->message == fault->message;
  };
  const bool is_common = fault->kind != Fault::Kind::cancelled && std::ranges::all_of(all, says_the_same);
  outcome.fault = is_common ? *fault : with_rank_named(*worst, worst - all.begin());
  return outcome;
}

}  // namespace sinoflow::engine
