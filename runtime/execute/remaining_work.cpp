#include "runtime/execute/remaining_work.hpp"

#include <algorithm>

#include "runtime/plan/memory_model.hpp"
#include "runtime/plan/shares.hpp"

namespace sinoflow::inline runtime {
namespace {

/// The rest of what a plan has spare is for an old store.
Bytes room_for_replay(const Plan& plan) { return round_down(plan.spare / 2, page_size()); }

/// Decides for each slab of a pass whether it is skipped, replayed or computed.
class SlabSelector {
 public:
  SlabSelector(const Plan& plan, std::size_t section, const ResumedWork& resumed, bool fills_store)
      : plan_(plan), pass_(plan.sections[section].pass.value()), resumed_(resumed) {
    // A last section that writes nothing is there for its warnings.
    needs_all_slices_ = fills_store || (section + 1 == plan.sections.size() && pass_.all_outputs().empty());
    for (std::size_t stage = 0; stage < pass_.stages.size(); ++stage) {
      const StagePlan& current = pass_.stages[stage];
      if (has_pending_observer(current, plan.sections[section].steps))
        needs_all_slices_ = needs_all_input_ = true;
      if (current.kind == StagePlan::Kind::output) add_output(current.written, stage);
    }
    for (const Output& output : pass_.outputs) add_output(output, std::nullopt);
  }

  std::size_t replay_stage() const { return replay_stage_; }
  void forbid_replay() { replayed_ = nullptr; }

  std::vector<SliceRun> slice_runs_in(Range share) const {
    std::vector<SliceRun> slice_runs;
    for (std::size_t first = share.begin; first < share.end; first += pass_.slab()) {
      const Range slab = share.piece(first, pass_.slab());
      if (!needs_all_slices_ && all_hold(held_.size(), slab)) continue;
      const bool is_replayed = replayed_ != nullptr && all_hold(outputs_before_replay_, slab) &&
                               replayed_->contains(pass_.made_for(slab, replay_stage_));
      if (!slice_runs.empty() && slice_runs.back().slices.end == first &&
          slice_runs.back().is_replayed == is_replayed) {
        slice_runs.back().slices.end = slab.end;
      } else {
        slice_runs.push_back({slab, is_replayed});
      }
    }
    return slice_runs;
  }

 private:
  /// An observer whose side outputs are not known yet must see the whole volume.
  bool has_pending_observer(const StagePlan& stage, Range steps) const {
    for (std::size_t index = steps.begin; index < steps.end; ++index) {
      if (stage.does(index) && plan_.trace[index].gives_answer() && !resumed_.side_outputs.contains(index))
        return true;
    }
    return false;
  }

  void add_output(const Output& output, std::optional<std::size_t> stage) {
    const ResumedWork::Result& result = resumed_.of(output.name(plan_.trace));
    if (stage && output.kind == Output::Kind::saved && !needs_all_input_ && !result.slices.runs().empty() &&
        result.reading_bytes <= room_for_replay(plan_)) {
      replayed_ = &result.slices;
      replay_stage_ = *stage;
      outputs_before_replay_ = held_.size();
    }
    held_.push_back(&result.slices);
  }

  bool all_hold(std::size_t outputs, Range slices) const {
    return std::ranges::all_of(std::span(held_).first(outputs),
                               [&](const SliceSet* held) { return held->contains(slices); });
  }

  const Plan& plan_;
  const PassPlan& pass_;
  const ResumedWork& resumed_;
  bool needs_all_slices_ = false;
  bool needs_all_input_ = false;
  /// For each output, in the order of the pass.
  std::vector<const SliceSet*> held_;
  const SliceSet* replayed_ = nullptr;
  std::size_t replay_stage_ = 0;
  std::size_t outputs_before_replay_ = 0;
};

/// Returns the slices that all ranks together have to compute.
std::size_t set_slice_runs(SectionWork& work, const SectionPlan& section, const SlabSelector& selector,
                           std::size_t rank) {
  std::size_t computed = 0;
  work.slices = 0;
  for (std::size_t share = 0; share < section.shares.size(); ++share) {
    std::vector<SliceRun> slice_runs = selector.slice_runs_in(section.shares[share].slices);
    for (const SliceRun& slice_run : slice_runs) {
      work.slices += slice_run.slices.size();
      if (!slice_run.is_replayed) computed += slice_run.slices.size();
    }
    if (share == rank) work.slice_runs = std::move(slice_runs);
  }
  return computed;
}

void add_pass(SectionWork& work, const Plan& plan, std::size_t index, const ResumedWork& resumed,
              std::size_t rank) {
  const SectionPlan& section = plan.sections[index];
  SlabSelector selector(plan, index, resumed, work.fills_store);
  std::size_t computed = set_slice_runs(work, section, selector, rank);
  work.reads_input = work.reads_input || computed > 0;
  // The plan counts on one store shrinking as the other grows, which it does not during a replay.
  const bool follows_store = index > 0 && plan.sections[index - 1].store;
  if (computed < work.slices && work.fills_store && follows_store && work.reads_input) {
    selector.forbid_replay();
    computed = set_slice_runs(work, section, selector, rank);
  }
  work.replay_stage = selector.replay_stage();
  work.resumed_slices = section.shares.back().slices.end - computed;
}

void add_probes(SectionWork& work, const SectionPlan& section, const ResumedWork& resumed) {
  for (std::size_t probe = 0; probe < section.probes.size(); ++probe) {
    const auto is_its_observer = [&](const auto& known) {
      return section.probes[probe].stages.back().does(known.first);
    };
    if (section.has_branches() ? work.fills_store
                               : std::ranges::none_of(resumed.side_outputs, is_its_observer))
      work.probes.push_back(probe);
  }
  work.reads_input = !work.probes.empty();
}

SliceSet slices_read(const SectionPlan& section, const SectionWork& work, std::size_t rank) {
  SliceSet slices;
  for (const std::size_t index : work.probes) {
    const PassPlan& probe = section.probes[index];
    for (const Range run : probe.runs) {
      if (takes_run(section, rank, probe, run)) slices.add(probe.made_for(run));
    }
  }
  for (const SliceRun& slice_run : work.slice_runs) {
    if (!slice_run.is_replayed) slices.add(section.pass.value().made_for(slice_run.slices));
  }
  return slices;
}

}  // namespace

std::vector<SectionWork> remaining_work(const Plan& plan, const ResumedWork& resumed, std::size_t rank,
                                        OldStoreTest has_old_store) {
  std::vector<SectionWork> all(plan.sections.size());
  // From the end, since a section fills its store only for the sake of the next.
  for (std::size_t index = all.size(); index-- > 0;) {
    const SectionPlan& section = plan.sections[index];
    SectionWork& work = all[index];
    add_probes(work, section, resumed);
    if (section.pass) add_pass(work, plan, index, resumed, rank);
    if (!work.reads_input || index == 0 || !plan.sections[index - 1].store) continue;
    work.reads_old_store = has_old_store(index - 1, slices_read(section, work, rank));
    all[index - 1].fills_store = !work.reads_old_store;
  }
  return all;
}

Bytes room_for_old_store(const Plan& plan, std::size_t section) {
  return store_staging_bytes(plan, section) + round_down(plan.spare - room_for_replay(plan), page_size());
}

}  // namespace sinoflow::inline runtime
