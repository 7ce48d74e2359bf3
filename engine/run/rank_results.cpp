#include "engine/run/rank_results.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/signals.hpp"
#include "runtime/core/json.hpp"
#include "runtime/core/stopwatch.hpp"
#include "runtime/host/limits.hpp"

namespace sinoflow {
namespace {

/// In seconds. A rank that was only called off waits longest, so that the one with the cause speaks.
std::optional<double> patience_after(const std::optional<Fault>& fault) {
  if (!fault) return std::nullopt;
  return fault->status != 0 ? 10 : 20;
}

/// It leaves time to start on the report.
double patience_after_signal(const Communicator& communicator) { return seconds_to_stop(communicator) - 0.1; }

/// A rank that was only called off may have had a signal since, as from a launcher that has lost another.
RankResult with_late_signal(RankResult rank_result) {
  if (rank_result.fault && rank_result.fault->status == 0) rank_result.fault = fault_of_stopping();
  return rank_result;
}

std::string as_words(const RankResult& rank_result) {
  const RankSummary& rank = rank_result.summary;
  const std::optional<Fault>& fault = rank_result.fault;
  return to_json(
      Value::List{rank.host, rank.measured_peak, rank.slices, rank.traffic.read, rank.traffic.written,
                  rank_result.kept_bytes,
                  Value::List(rank_result.warnings.begin(), rank_result.warnings.end()),
                  fault ? Value(Value::List{fault->status, fault->signal, fault->message}) : Value()},
      0);
}

RankResult rank_result_in(const std::string& words) {
  const Value::List parts = from_json(words).value().list();
  const auto number = [&](std::size_t index) { return static_cast<std::size_t>(parts.at(index).integer()); };
  RankResult rank_result{.summary = {parts.at(0).text(), number(1), number(2), {number(3), number(4)}},
                         .kept_bytes = number(5)};
  for (const Value& warning : parts.at(6).list()) rank_result.warnings.push_back(warning.text());
  if (parts.at(7).is_null()) return rank_result;
  const Value::List& cause = parts.at(7).list();
  Fault& fault = rank_result.fault.emplace();
  fault.status = static_cast<int>(cause.at(0).integer());
  fault.signal = static_cast<int>(cause.at(1).integer());
  fault.message = cause.at(2).text();
  return rank_result;
}

int gravity_of(const RankResult& rank_result) {
  if (!rank_result.fault) return 0;
  return rank_result.fault->status == 0 ? 1 : rank_result.fault->signal != 0 ? 2 : 3;
}

Fault with_rank_named(const RankResult& rank_result, std::size_t rank) {
  Fault fault = rank_result.fault.value();
  if (fault.status == 0) {
    fault.status = 1;
    fault.message = "another rank has ended the run, but has not said why";
  }
  if (!fault.message.empty())
    fault.message.insert(0, fmt::format("rank {}, on {}: ", rank, rank_result.summary.host));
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

Outcome part_from(Communicator& communicator, const RankResult& own) {
  if (communicator.size() == 1) return {{own.summary}, own.fault, own.warnings, own.kept_bytes};
  const std::optional<std::vector<std::string>> words =
      communicator.finalize(as_words(own), patience_after(own.fault), [&, watch = Stopwatch()] {
        return own.fault && pending_signal() != 0 && watch.seconds() > patience_after_signal(communicator);
      });
  if (!words)
    return {{own.summary},
            with_rank_named(with_late_signal(own), communicator.rank()),
            own.warnings,
            own.kept_bytes,
            false};

  std::vector<RankResult> all(words->size());
  std::ranges::transform(*words, all.begin(), rank_result_in);
  Outcome outcome;
  for (const RankResult& rank_result : all) {
    outcome.ranks.push_back(rank_result.summary);
    outcome.warnings.insert(outcome.warnings.end(), rank_result.warnings.begin(), rank_result.warnings.end());
    outcome.kept_bytes += rank_result.kept_bytes;
  }
  const auto gravest = std::ranges::max_element(all, {}, gravity_of);
  const std::optional<Fault>& fault = gravest->fault;
  if (!fault) return outcome;
  const auto says_the_same = [&](const RankResult& other) {
    return other.fault && other.fault->message == fault->message;
  };
  const bool is_common = fault->status != 0 && std::ranges::all_of(all, says_the_same);
  outcome.fault = is_common ? *fault : with_rank_named(*gravest, gravest - all.begin());
  return outcome;
}

}  // namespace sinoflow
