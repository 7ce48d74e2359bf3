#include "runtime/plan/sections.hpp"

#include <algorithm>
#include <array>
#include <compare>
#include <set>
#include <span>

namespace sinoflow::inline runtime {
namespace {

constexpr std::array patterns{Pattern::projection, Pattern::sinogram};

/// In order of importance.
struct Cost {
  std::size_t sections = 0;
  Bytes stored = 0;
  /// Steps that are done again on a saved result, to spare a store.
  std::size_t repeats = 0;
  /// A probe repeats a little work, which an observer in an earlier section does not.
  std::size_t probes = 0;
  /// Sections cut across the pipeline's own axis, whose saved files would be chunked against their use.
  std::size_t crosswise = 0;

  auto operator<=>(const Cost&) const = default;
  Cost operator+(const Cost& more) const {
    return {sections + more.sections, stored + more.stored, repeats + more.repeats, probes + more.probes,
            crosswise + more.crosswise};
  }
};

/// Whether doing a step twice costs less than storing its output. It works on pixels or their next
/// neighbours.
bool is_cheap(const TracedStep& step) {
  const Needs& needs = step.needs;
  const bool is_local = !needs.pattern && needs.halo.projection <= 1 && needs.halo.sinogram <= 1;
  // The darks and flats are gone once their last section has ended.
  return is_local && !needs.uses_references;
}

/// The last of `steps` that is saved, if only cheap steps follow it. Its file can stand in for a store.
std::optional<std::size_t> saved_near_end(const Trace& trace, Range steps) {
  for (std::size_t index = steps.end; index-- > steps.begin;) {
    if (trace[index].step->saved_as) return index;
    if (trace[index].changes_data() && !is_cheap(trace[index])) break;
  }
  return std::nullopt;
}

/// A way from some step to the pipeline's end.
struct Route {
  Cost cost;
  SectionOutline first;
  std::optional<Pattern> next;
};

class SectionSearch {
 public:
  SectionSearch(const Trace& trace, const ScanLayout& scan)
      : trace_(trace), scan_(scan), branches_(branches_of(trace)), from_store_(trace.size()) {}

  std::vector<SectionOutline> cut() {
    for (std::size_t begin = trace_.size(); begin-- > 0;) {
      from_store_[begin] = {best_route(begin, Pattern::projection, false),
                            best_route(begin, Pattern::sinogram, false)};
    }
    std::optional<Route> route;
    for (const Pattern pattern : patterns) {
      if (scan_.access[pattern].efficient) keep_better(route, best_route(0, pattern, true));
    }
    std::vector<SectionOutline> sections{route.value().first};
    while (route->next) {
      const SectionOutline before = route->first;
      route = from_store_[before.steps.end][*route->next];
      const std::size_t first = before.handoff == Handoff::saved_result
                                    ? saved_near_end(trace_, before.steps).value() + 1
                                    : before.steps.end;
      route->first.repeated = {first, before.steps.end};
      sections.push_back(route->first);
    }
    return sections;
  }

 private:
  static void keep_better(std::optional<Route>& best, const std::optional<Route>& route) {
    if (route && (!best || route->cost < best->cost)) best = route;
  }

  const Volume& volume_after(std::size_t steps) const {
    if (steps < trace_.size()) return trace_[steps].input;
    return steps == 0 ? scan_.volume : trace_.back().output();
  }

  /// For a section that ends there. Branches save no volume, and are best served by stores that do not
  /// transpose.
  Pattern usual_pattern(std::size_t end) const {
    if (branches_.empty()) return volume_after(end).auto_axis;
    return end <= branches_.end ? branch_pattern() : Pattern::sinogram;
  }

  /// By sinogram, a branch need only make the one row that is kept.
  Pattern branch_pattern() const { return trace_[branches_.begin].needs.pattern.value_or(Pattern::sinogram); }

  std::size_t changes_in(Range steps) const {
    return std::ranges::count_if(std::span(trace_).subspan(steps.begin, steps.size()),
                                 &TracedStep::changes_data);
  }

  std::optional<Route> best_route(std::size_t begin, Pattern pattern, bool from_scan) const {
    std::optional<Route> best;
    // The longest section first, so that it wins a tie. Only the first may be empty: it just re-slices the
    // scan.
    for (std::size_t end = trace_.size() + 1; end-- > begin + (from_scan ? 0 : 1);) {
      std::optional<SectionOutline> section = outline({begin, end}, pattern, from_scan);
      if (!section) continue;
      const Cost own{.sections = 1,
                     .probes = section->probes.size(),
                     .crosswise = usual_pattern(end) == pattern ? 0U : 1U};
      if (end == trace_.size()) {
        keep_better(best, Route{own, *section});
        continue;
      }
      for (const Pattern next : patterns) {
        const std::optional<Route>& rest = from_store_[end][next];
        if (!rest) continue;
        const std::optional<std::size_t> saved =
            next == pattern ? saved_near_end(trace_, section->steps) : std::nullopt;
        section->handoff = saved ? Handoff::saved_result : Handoff::store;
        const Cost store = saved ? Cost{.repeats = changes_in({*saved + 1, end})}
                                 : Cost{.stored = volume_after(end).bytes()};
        keep_better(best, Route{own + store + rest->cost, *section, next});
      }
    }
    return best;
  }

  std::optional<SectionOutline> outline(Range steps, Pattern pattern, bool from_scan) const {
    if (!steps.overlap(branches_).empty()) return from_scan ? std::nullopt : outline_branches(steps, pattern);
    SectionOutline section{.steps = steps, .pattern = pattern};
    std::set<std::size_t> probes;
    for (std::size_t index = steps.begin; index < steps.end; ++index) {
      if (!trace_[index].runs_in(pattern)) return std::nullopt;
      for (const Argument& argument : trace_[index].step->arguments) {
        if (!argument.link || argument.link->step < steps.begin) continue;
        if (!can_probe(argument.link->step, section, from_scan)) return std::nullopt;
        probes.insert(argument.link->step);
      }
    }
    if (probes_suffice(section, from_scan)) {
      section.has_pass = false;
      for (std::size_t index = steps.begin; index < steps.end; ++index) {
        if (!trace_[index].changes_data()) probes.insert(index);
      }
    }
    section.probes.assign(probes.begin(), probes.end());
    return section;
  }

  /// Each branch reads the same store.
  std::optional<SectionOutline> outline_branches(Range steps, Pattern pattern) const {
    if (steps != branches_ || pattern != branch_pattern()) return std::nullopt;
    SectionOutline section{.steps = steps, .pattern = pattern, .has_pass = false};
    for (std::size_t index = steps.begin; index < steps.end; ++index) section.probes.push_back(index);
    return section;
  }

  bool can_probe(std::size_t observer, const SectionOutline& section, bool from_scan) const {
    const std::optional<Sample>& sample = trace_[observer].needs.sample;
    if (!sample) return false;
    if (from_scan ? !scan_.access[sample->pattern].efficient : sample->pattern != section.pattern)
      return false;
    return std::all_of(&trace_[section.steps.begin], &trace_[observer], [&](const TracedStep& step) {
      // A slab is too much work to do twice for a few of its slices.
      return !step.changes_data() || (step.runs_in(sample->pattern) && step.needs.slab == 0);
    });
  }

  /// Whether the pipeline ends here with an observer of a few slices, and the section writes nothing.
  bool probes_suffice(const SectionOutline& section, bool from_scan) const {
    if (section.steps.empty() || section.steps.end < trace_.size() || trace_.back().changes_data())
      return false;
    for (std::size_t index = section.steps.begin; index < section.steps.end; ++index) {
      const TracedStep& step = trace_[index];
      if (step.step->saved_as || !(step.changes_data() || can_probe(index, section, from_scan))) return false;
    }
    return true;
  }

  const Trace& trace_;
  const ScanLayout& scan_;
  Range branches_;
  /// The best route from each step on, for a section that reads a store.
  std::vector<PerPattern<std::optional<Route>>> from_store_;
};

}  // namespace

std::vector<SectionOutline> cut_into_sections(const Trace& trace, const ScanLayout& scan) {
  return SectionSearch(trace, scan).cut();
}

}  // namespace sinoflow::inline runtime
