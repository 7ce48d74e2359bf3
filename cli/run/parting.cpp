#include "cli/run/parting.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/signals.hpp"
#include "runtime/core/stopwatch.hpp"
#include "runtime/host/limits.hpp"
#include "runtime/report/json.hpp"

namespace sinoflow {
namespace {

/// In seconds. A rank that was only called off waits longest, so that the one with the cause speaks.
std::optional<double> patience_after(const std::optional<Fault>& fault) {
  if (!fault) return std::nullopt;
  return fault->status != 0 ? 10 : 20;
}

/// It leaves time to start on the report.
double patience_after_signal(const Team& team) { return seconds_to_stop(team) - 0.1; }

/// A rank that was only called off may have had a signal since, as from a launcher that has lost another.
Farewell with_late_signal(Farewell farewell) {
  if (farewell.fault && farewell.fault->status == 0) farewell.fault = fault_of_stopping();
  return farewell;
}

std::string as_words(const Farewell& farewell) {
  const RankSummary& rank = farewell.summary;
  const std::optional<Fault>& fault = farewell.fault;
  return to_json(
      Value::List{rank.host, rank.measured_peak, rank.slices, rank.traffic.read, rank.traffic.written,
                  farewell.kept_bytes, Value::List(farewell.warnings.begin(), farewell.warnings.end()),
                  fault ? Value(Value::List{fault->status, fault->signal, fault->message}) : Value()},
      0);
}

Farewell farewell_in(const std::string& words) {
  const Value::List parts = from_json(words).value().list();
  const auto number = [&](std::size_t index) { return static_cast<std::size_t>(parts.at(index).integer()); };
  Farewell farewell{.summary = {parts.at(0).text(), number(1), number(2), {number(3), number(4)}},
                    .kept_bytes = number(5)};
  for (const Value& warning : parts.at(6).list()) farewell.warnings.push_back(warning.text());
  if (parts.at(7).is_null()) return farewell;
  const Value::List& cause = parts.at(7).list();
  Fault& fault = farewell.fault.emplace();
  fault.status = static_cast<int>(cause.at(0).integer());
  fault.signal = static_cast<int>(cause.at(1).integer());
  fault.message = cause.at(2).text();
  return farewell;
}

int gravity_of(const Farewell& farewell) {
  if (!farewell.fault) return 0;
  return farewell.fault->status == 0 ? 1 : farewell.fault->signal != 0 ? 2 : 3;
}

Fault with_rank_named(const Farewell& farewell, std::size_t rank) {
  Fault fault = farewell.fault.value();
  if (fault.status == 0) {
    fault.status = 1;
    fault.message = "another rank has ended the run, but has not said why";
  }
  if (!fault.message.empty())
    fault.message.insert(0, fmt::format("rank {}, on {}: ", rank, farewell.summary.host));
  return fault;
}

}  // namespace

RankSummary summary_of_process(std::size_t slices) {
  return {host_name(), peak_resident_bytes(), slices, traffic_so_far()};
}

double seconds_to_stop(const Team& team) {
  // mpirun kills a second after its signal, and any launcher kills all ranks once one has died. So the first,
  // which writes the report, gives up soonest.
  return team.size() > 1 && team.leads() ? 0.8 : 1.4;
}

Outcome part_from(Team& team, const Farewell& own) {
  if (team.size() == 1) return {{own.summary}, own.fault, own.warnings, own.kept_bytes};
  const std::optional<std::vector<std::string>> words =
      team.part(as_words(own), patience_after(own.fault), [&, watch = Stopwatch()] {
        return own.fault && pending_signal() != 0 && watch.seconds() > patience_after_signal(team);
      });
  if (!words)
    return {{own.summary},
            with_rank_named(with_late_signal(own), team.rank()),
            own.warnings,
            own.kept_bytes,
            false};

  std::vector<Farewell> all(words->size());
  std::ranges::transform(*words, all.begin(), farewell_in);
  Outcome outcome;
  for (const Farewell& farewell : all) {
    outcome.ranks.push_back(farewell.summary);
    outcome.warnings.insert(outcome.warnings.end(), farewell.warnings.begin(), farewell.warnings.end());
    outcome.kept_bytes += farewell.kept_bytes;
  }
  const auto gravest = std::ranges::max_element(all, {}, gravity_of);
  const std::optional<Fault>& fault = gravest->fault;
  if (!fault) return outcome;
  const auto says_the_same = [&](const Farewell& other) {
    return other.fault && other.fault->message == fault->message;
  };
  const bool is_common = fault->status != 0 && std::ranges::all_of(all, says_the_same);
  outcome.fault = is_common ? *fault : with_rank_named(*gravest, gravest - all.begin());
  return outcome;
}

}  // namespace sinoflow
