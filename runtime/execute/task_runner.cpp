#include "runtime/execute/task_runner.hpp"

#include <algorithm>

#include "runtime/core/wording.hpp"
#include "runtime/execute/chain.hpp"
#include "runtime/execute/distributed_store.hpp"
#include "runtime/execute/io_threads.hpp"
#include "runtime/execute/live_method.hpp"
#include "runtime/execute/scan_repair.hpp"
#include "runtime/plan/memory_model.hpp"
#include "runtime/plan/shares.hpp"

namespace sinoflow::inline runtime {
namespace {

/// The result that a section reads in place of a store.
Output saved_for(const SectionPlan& reader) { return {Output::Kind::saved, reader.repeated.begin - 1}; }

StoreUse use_of_store(const SectionPlan& reader, const Trace& trace) {
  StoreUse use{.step = reader.steps.begin};
  if (!reader.pass) return use;
  for (const Output& output : reader.pass->all_outputs()) use.products.push_back(output.name(trace));
  // Twice, as the slices next to a finished one may have to be made again for their halo.
  for (const StagePlan& stage : reader.pass->stages)
    use.reach += 2 * (stage.halo + (stage.has_slab ? stage.batch : 0));
  return use;
}

}  // namespace

TaskRunner::TaskRunner(const Plan& plan, const Scan& scan, RunStorage storage, MemoryBudget& budget,
                       RunObserver& observer, RunRecord& record, DeviceSide* gpu, Communicator* communicator)
    : scan_(scan),
      storage_(storage),
      workers_(plan.workers, [this] { return run_.wants_to_stop(); }),
      io_pool_(plan.io_limits(), [this] { return run_.wants_to_stop(); }),
      run_{plan, budget, workers_, observer, record, gpu, communicator == nullptr ? alone_ : *communicator,
           time_} {
  record = {.step_seconds = std::vector<double>(plan.trace.size()),
            .ran_on_device = std::vector<bool>(plan.trace.size()),
            .side_outputs = SideOutputs(plan.trace.size())};
}

void TaskRunner::run(BlockObserver& block_observer) {
  time_.take();
  Traffic before = traffic_so_far();
  find_remaining_work();
  ReferenceImages references(run_, scan_,
                             std::ranges::find_if(work_, &SectionWork::runs_methods) - work_.begin());
  for (std::size_t index = 0; index < run_.plan.sections.size(); ++index) {
    SectionRecord record;
    run_.budget.take_owner_peaks();
    try {
      run_section(index, references, block_observer, record);
    } catch (const DeviceError& error) {
      throw Error(methods_in_flight(run_.plan.sections[index]) + ": " + error.what());
    }
    if (has_repaired_scan_.exchange(false))
      run_.observer.warn("the scan holds NaN or infinity; such values are interpolated along their rows");
    if (index == 0 && !run_.plan.sections[0].pass) scan_.require_unchanged();
    references.release_after(index);
    hand_off(index);
    record.spent = time_.take();
    for (const Activity activity : all_activities) record.seconds += record.spent[activity];
    const Traffic traffic = traffic_so_far();
    record.traffic = {traffic.read - before.read, traffic.written - before.written};
    before = traffic;
    record.peak_leased = run_.budget.take_peak();
    record.owner_peaks = run_.budget.take_owner_peaks();
    if (run_.gpu != nullptr) {
      record.peak_leased_on_device = run_.gpu->budget.take_peak();
      record.device_seconds = std::exchange(run_.gpu->busy_seconds, 0);
    }
    run_.record.sections.push_back(record);
    if (work_[index].runs_methods()) run_.observer.section_ended(index, record);
  }
  block_observer.finish(run_, storage_.results, resumed_);
}

void TaskRunner::find_remaining_work() {
  const std::vector<SectionPlan>& sections = run_.plan.sections;
  std::vector<Product> products;
  for (const SectionPlan& section : sections) {
    for (const Output& output : section.outputs()) products.push_back(product_of(run_, section, output));
  }
  resumed_ = storage_.checkpoints.resume(products, run_.budget);
  for (const auto& [step, known] : resumed_.side_outputs) {
    for (const auto& [name, value] : known) StepReporter(run_, step).publish(name, value);
  }
  work_ = remaining_work(
      run_.plan, resumed_, run_.communicator.rank(), [&](std::size_t filler, const SliceSet& wanted) {
        const SectionPlan& reader = sections[filler + 1];
        std::unique_ptr<Source> found = storage_.checkpoints.find_old_store(
            reader.steps.begin, reader.pattern, wanted, room_for_old_store(run_.plan, filler), run_.budget);
        if (!run_.communicator.all_reduce_and(found != nullptr)) return false;
        old_stores_[filler + 1] = std::move(found);
        return true;
      });
  for (std::size_t index = 0; index < sections.size(); ++index) {
    run_.record.resumed_slices += work_[index].resumed_slices;
    if (index > 0 && !work_[index].reads_old_store)
      storage_.checkpoints.forget_stores(sections[index].steps.begin);
  }
}

void TaskRunner::run_section(std::size_t index, const ReferenceImages& references,
                             BlockObserver& block_observer, SectionRecord& record) {
  const SectionPlan& section = run_.plan.sections[index];
  const SectionWork& work = work_[index];
  if (work.runs_methods()) {
    run_.observer.section_started(index);
  } else {
    run_.observer.section_skipped(index);
  }
  if (work.reads_input) open_source(index, block_observer);
  cache_.reset();
  if (work.fills_store) record.spilled = spilled_bytes(run_.plan, index);
  if (section.has_branches()) {
    if (!work.fills_store) return;
    open_store(index);
    return run_branches(section, references, record);
  }
  for (const std::size_t probe : work.probes) run_probe(section, section.probes[probe], references);
  storage_.checkpoints.record_side_outputs(run_.record.side_outputs);
  if (!section.pass) return;
  if (work.fills_store) open_store(index);
  if (const auto part = held_part(run_.plan, index, run_.communicator.rank());
      part && !section.store && part->bands() > 0)
    cache_.emplace(*part, storage_.scratch, run_.budget);
  SectionOutputs outputs(run_, section, storage_.results, resumed_);
  if (work.slices > 0) run_pass(index, references, outputs, block_observer, record);
  run_.budget.set_overlap(0);
  storage_.checkpoints.record_side_outputs(run_.record.side_outputs);
  if (index == 0) scan_.require_unchanged();
  outputs.publish();
}

void TaskRunner::open_source(std::size_t index, BlockObserver& block_observer) {
  const std::vector<SectionPlan>& sections = run_.plan.sections;
  if (index == 0) {
    source_ = block_observer.observe_scan(
        repairing_non_finite(scan_.open(run_.budget, workers_), run_, has_repaired_scan_));
  } else if (work_[index].reads_old_store) {
    source_ = std::move(old_stores_.at(index));
  } else if (sections[index - 1].handoff == Handoff::saved_result) {
    const Output saved = saved_for(sections[index]);
    std::unique_ptr<Source> file =
        storage_.results.read(product_of(run_, sections[index - 1], saved), run_.budget);
    source_ = cache_ ? std::move(*cache_).in_front_of(std::move(file)) : std::move(file);
  }
}

void TaskRunner::open_store(std::size_t index) {
  const BandLayout part = store_part(run_.plan, index, run_.communicator.rank());
  if (part.bands() > 0) sink_ = storage_.scratch.make_store(part, run_.budget);
  if (run_.plan.ranks > 1) sink_ = distribute_store(run_, index, std::move(sink_));
}

void TaskRunner::run_probe(const SectionPlan& section, const PassPlan& probe,
                           const ReferenceImages& references,
                           const std::function<void(const ConstBlock&)>& take) {
  PassPlan selected = probe;
  Chain chain(selected, run_, references, {});
  const Buffer memory(run_.budget, owners::blocks, writing_block_bytes(probe));
  // A run of a few rows is such a probe and no more.
  const bool is_all_work = run_.plan.trace.back().input.is_reconstructed && !section.pass && !take &&
                           probe.runs.size() == 1 && probe.runs.front().size() > 1;
  if (is_all_work) run_.observer.progress(0, probe.runs.front().size());
  for (const Range slices : probe.runs) {
    if (!takes_run(section, run_.communicator.rank(), probe, slices)) continue;
    selected.select_slices(slices);
    BlockReader reader(*source_, selected, run_, BlockReader::AfterReading::keep);
    chain.begin(reader);
    for (std::size_t first = slices.begin; first < slices.end; first += probe.writing.block) {
      const Block block = Block::at(memory.data(), probe.stages.back().output, probe.pattern,
                                    slices.piece(first, probe.writing.block));
      chain.fill(block);
      if (is_all_work) run_.observer.progress(block.slices.end - slices.begin, slices.size());
      if (!take) continue;
      if (const std::unique_ptr<Event> arrival = chain.arrival()) {
        const TimeAccount::Entry entry(time_, Activity::device);
        arrival->wait();
      }
      take(block);
    }
  }
  // Where a pass follows, the earlier methods report there, on the whole volume.
  chain.finish(section.pass ? probe.stages.size() - 1 : 0);
}

void TaskRunner::run_branches(const SectionPlan& section, const ReferenceImages& references,
                              SectionRecord& record) {
  const BandLayout& store = section.store.value();
  const Buffer memory(run_.budget, owners::blocks, store.volume.slice_stride(Pattern::sinogram));
  run_.observer.progress(0, section.probes.size());
  for (std::size_t branch = 0; branch < section.probes.size(); ++branch) {
    const std::size_t row = run_.plan.trace[section.steps.begin + branch].kept_row.value();
    const Block kept = Block::at(memory.data(), store.volume, Pattern::sinogram, {branch, branch + 1});
    run_probe(section, section.probes[branch], references, [&](const ConstBlock& block) {
      if (!block.rows().contains(row)) return;
      for (std::size_t angle = block.angles().begin; angle < block.angles().end; ++angle)
        std::copy_n(block.line(angle, row), block.line_bytes(), kept.line(angle, branch));
    });
    sink_->write(kept);
    ++record.blocks;
    run_.observer.progress(branch + 1, section.probes.size());
  }
  sink_->finish();
}

void TaskRunner::run_pass(std::size_t index, const ReferenceImages& references, SectionOutputs& outputs,
                          BlockObserver& block_observer, SectionRecord& record) {
  const SectionPlan& section = run_.plan.sections[index];
  const SectionWork& work = work_[index];
  const PassPlan& pass = section.pass.value();
  PassPlan selected = pass;
  const Bytes overlap = leases_by_pass(run_.plan, index).back().overlap;
  run_.budget.set_overlap(overlap);
  const auto write = [&](const Output& output, const ConstBlock& block) {
    if (!cache_ || output != saved_for(run_.plan.sections[index + 1])) return outputs.write(output, block);
    io::both([&] { outputs.write(output, block); }, [&] { cache_->keep(block); });
  };
  Chain chain(selected, run_, references, [&](const Output& output, const ConstBlock& block) {
    block_observer.observe_block(index, output, block);
    write(output, block);
  });
  // A device needs the rings, which are pinned.
  const std::optional<ConstBlock> lent_input =
      source_ && !pass.uses_device() ? source_->lend(pass.pattern) : std::nullopt;
  const std::optional<Block> lent_output =
      pass.outputs.size() == 1 && !sink_ && !cache_ && !pass.uses_device()
          ? outputs.lend(pass.outputs.front())
          : std::nullopt;
  std::optional<BlockWriter> writer;
  if (!lent_output) {
    writer.emplace(
        [&](const ConstBlock& block) {
          block_observer.observe_block(index, std::nullopt, block);
          if (sink_) sink_->write(block);
          for (const Output& output : pass.outputs) write(output, block);
        },
        pass, run_);
  }
  std::unique_ptr<Source> saved;
  if (std::ranges::any_of(work.slice_runs, &SliceRun::is_replayed)) {
    const Product product = product_of(run_, section, pass.stages[work.replay_stage].written);
    saved = resumed_.of(product.name).is_published ? storage_.results.read(product, run_.budget)
                                                   : storage_.results.read_draft(product, run_.budget);
  }

  std::size_t own = 0;
  const SliceRun* last_reading = nullptr;
  for (const SliceRun& slice_run : work.slice_runs) {
    own += slice_run.slices.size();
    if (!slice_run.is_replayed) last_reading = &slice_run;
  }
  std::size_t done = 0;
  run_.observer.progress(0, work.slices);
  for (const SliceRun& slice_run : work.slice_runs) {
    selected.select_slices(slice_run.slices);
    std::optional<BlockReader> reader;
    if (slice_run.is_replayed) {
      chain.begin_replay(work.replay_stage, *saved);
    } else if (lent_input) {
      chain.begin(*lent_input);
    } else {
      // The halo of a later run may reach back into this one.
      using enum BlockReader::AfterReading;
      chain.begin(reader.emplace(*source_, selected, run_, &slice_run == last_reading ? release : keep,
                                 overlap > 0 ? blocks_to_fill_buffers(pass) : 0));
    }
    for (std::size_t first = slice_run.slices.begin; first < slice_run.slices.end;
         first += pass.writing.block) {
      const Range slices = slice_run.slices.piece(first, pass.writing.block);
      chain.prepare(slices);
      const Block block = writer ? writer->acquire(slices) : lent_output->part(slices);
      chain.fill(block);
      if (writer) writer->submit(block, chain.arrival());
      ++record.blocks;
      run_.record.slices += slices.size();
      done += slices.size();
      run_.observer.progress(done * work.slices / own, work.slices);
    }
    if (reader) record.reading_seconds += reader->seconds();
  }
  // In this order: the writing thread communicates with the other ranks, and so do the methods as they
  // finish.
  if (writer) writer->drain();
  if (sink_) {
    const TimeAccount::Entry entry(time_, run_.plan.ranks > 1 ? Activity::ranks : Activity::writing);
    sink_->finish();
  }

  chain.finish(0);
  if (writer) record.writing_seconds = writer->seconds();
}

// The device reports a fault at some later call, so any work that was still queued may be the cause.
std::string TaskRunner::methods_in_flight(const SectionPlan& section) const {
  const std::map<std::size_t, std::size_t>& unfinished = run_.gpu->unfinished;
  std::vector<std::string> names;
  for (std::size_t index = section.repeated.begin; index < section.steps.end; ++index) {
    const TracedStep& step = run_.plan.trace[index];
    if (unfinished.empty() ? step.device_method != nullptr : unfinished.contains(index))
      names.push_back(step.step->name.method);
  }
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return listed(names, "or");
}

void TaskRunner::hand_off(std::size_t index) {
  // Order matters: the old input must be gone before the next section makes its output.
  source_.reset();
  if (index > 0) storage_.checkpoints.forget_stores(run_.plan.sections[index].steps.begin);
  if (!sink_) return;
  storage_.checkpoints.keep_store(use_of_store(run_.plan.sections[index + 1], run_.plan.trace));
  source_ = std::move(*sink_).into_source();
  sink_.reset();
}

}  // namespace sinoflow::inline runtime
