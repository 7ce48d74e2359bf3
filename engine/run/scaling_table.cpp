#include "engine/run/scaling_table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace sinoflow {
namespace {

constexpr double least_shown_seconds = 0.0005;
constexpr auto modelled_threads = Parallelism::modelled_threads;
using ModelledSeconds = std::array<double, modelled_threads.size()>;

ModelledSeconds modelled(const Parallelism& work) {
  ModelledSeconds seconds{};
  for (std::size_t model = 0; model < seconds.size(); ++model) seconds[model] = work.modelled_seconds(model);
  return seconds;
}

std::string label_of(const Plan& plan, const TracedPart& part) {
  switch (part.kind) {
    case TracedPart::Kind::method: return plan.trace[part.step].step->name.method;
    case TracedPart::Kind::lines: return "Lines from " + plan.trace[part.step].step->name.method;
    case TracedPart::Kind::runner: return "Between the methods";
    case TracedPart::Kind::reading: return "Reading thread";
    default: return "Writing thread";
  }
}

std::string scaling_row(const std::string& label, const Parallelism& work, const ModelledSeconds& least) {
  if (work.seconds() < least_shown_seconds) return {};
  std::string row = fmt::format("{:<40}{:10.3f}{:8.2f}%{:8}{:11}", label, work.seconds(),
                                100 * work.serial_seconds / work.seconds(), work.loops,
                                work.tasks / std::max<std::size_t>(work.loops, 1));
  for (const double seconds : least) row += fmt::format("{:9.1f}", work.seconds() / seconds);
  return row + "\n";
}

}  // namespace

std::string scaling_table(const Plan& plan, const std::vector<SectionParallelism>& sections) {
  std::string table = fmt::format("{:<40}{:>10}{:>9}{:>8}{:>11}", "Threads, with modelled speed-ups", "CPU s",
                                  "serial", "loops", "tasks each");
  for (const std::size_t threads : modelled_threads)
    table += fmt::format("{:>9}", fmt::format("on {}", threads));
  table += "\n";

  Parallelism computing;
  Parallelism all;
  ModelledSeconds all_least{};
  for (std::size_t section = 0; section < sections.size(); ++section) {
    table += fmt::format("  Section {}\n", section + 1);
    Parallelism compute_thread;
    std::vector<Parallelism> threads;
    for (const auto& [part, work] : sections[section]) {
      table += scaling_row("    " + label_of(plan, part), work, modelled(work));
      const bool is_io = part.kind == TracedPart::Kind::reading || part.kind == TracedPart::Kind::writing;
      (is_io ? threads.emplace_back() : compute_thread) += work;
    }
    computing += compute_thread;
    threads.push_back(compute_thread);

    // The three threads overlap, so the slowest decides, unless they run short of workers between them.
    Parallelism whole;
    for (const Parallelism& work : threads) whole += work;
    for (std::size_t model = 0; model < all_least.size(); ++model) {
      double least = whole.seconds() / static_cast<double>(modelled_threads[model]);
      for (const Parallelism& work : threads) least = std::max(least, work.modelled_seconds(model));
      all_least[model] += least;
    }
    all += whole;
  }
  return table + scaling_row("  Computing", computing, modelled(computing)) +
         scaling_row("  With reading and writing", all, all_least);
}

}  // namespace sinoflow
