#include "runtime/run/task_runner.hpp"

#include <algorithm>

#include "runtime/core/wording.hpp"
#include "runtime/plan/memory_model.hpp"
#include "runtime/run/block_writer.hpp"
#include "runtime/run/chain.hpp"
#include "runtime/run/stopwatch.hpp"

namespace sinoflow {
namespace {

/// The output of step `last`, with what it measures now that the side outputs before it are known.
Volume resolved_output(const Surroundings& run, std::size_t last) {
  Quantity quantity;
  for (const TracedStep& step : std::span(run.plan.trace).first(last + 1)) {
    if (step.needs.quantity == Quantity{}) {
      quantity = quantity_after(step.needs, quantity);
      continue;
    }
    Volume input = step.input;
    input.quantity = quantity;
    const std::unique_ptr<Method> method = instantiate(*step.step, &run.record.side_outputs);
    on_behalf_of(*step.step, [&] { quantity = quantity_after(method->plan(input), quantity); });
  }
  Volume output = run.plan.trace[last].output();
  output.quantity = quantity;
  return output;
}

}  // namespace

TaskRunner::TaskRunner(const Plan& plan, const Scan& scan, Storage& storage, MemoryBudget& budget,
                       Journal& journal, RunRecord& record, DeviceSide* gpu)
    : scan_(scan), storage_(storage), workers_(plan.workers), run_{plan,    budget, workers_,
                                                                   journal, record, gpu} {
  record = {.step_seconds = std::vector<double>(plan.trace.size()),
            .ran_on_device = std::vector<bool>(plan.trace.size()),
            .side_outputs = SideOutputs(plan.trace.size())};
}

void TaskRunner::run() {
  Stopwatch watch;
  const LoopTrace opening(run_.account_for({TracedPart::Kind::runner}));
  ReferenceImages references(run_, scan_);
  source_ = scan_.open(run_.budget, workers_);
  for (std::size_t index = 0; index < run_.plan.sections.size(); ++index) {
    const LoopTrace trace(run_.account_for({TracedPart::Kind::runner}));
    SectionRecord record;
    try {
      run_section(index, references, record);
    } catch (const DeviceError& error) {
      throw Error(suspects(run_.plan.sections[index]) + ": " + error.what());
    }
    references.release_after(index);
    hand_off();
    record.seconds = watch.lap();
    record.peak_leased = run_.budget.take_peak();
    if (run_.gpu != nullptr) record.peak_leased_on_device = run_.gpu->budget.take_peak();
    run_.record.sections.push_back(record);
    run_.journal.section_ended(index, record);
  }
}

void TaskRunner::run_section(std::size_t index, const ReferenceImages& references, SectionRecord& record) {
  const SectionPlan& section = run_.plan.sections[index];
  run_.journal.section_started(index);
  if (section.is_sweep) return run_sweep(section, references, record);
  for (const PassPlan& probe : section.probes) run_probe(section, probe, references);
  if (!section.pass) return;
  open_sinks(section);
  run_pass(*section.pass, references, record);
  finish_sinks();
  if (section.store) record.spilled = section.store->file_bytes();
}

void TaskRunner::run_probe(const SectionPlan& section, const PassPlan& probe,
                           const ReferenceImages& references,
                           const std::function<void(const ConstBlock&)>& take) {
  PassPlan aimed = probe;
  Chain chain(aimed, run_, references, {});
  const Buffer memory(run_.budget, "writing ring", writing_block_bytes(probe));
  for (const Range slices : probe.runs) {
    aimed.aim_at(slices);
    BlockReader reader(*source_, aimed, run_, BlockReader::Afterwards::keep);
    chain.begin(reader);
    for (std::size_t first = slices.begin; first < slices.end; first += probe.writing.block) {
      const Block block = Block::at(memory.data(), probe.stages.back().output, probe.pattern,
                                    slices.piece(first, probe.writing.block));
      chain.fill(block);
      if (!take) continue;
      if (const std::unique_ptr<Event> arrival = chain.arrival()) arrival->wait();
      take(block);
    }
  }
  // What the earlier methods have to say, they say of the whole volume, where the pass will see that.
  chain.finish(section.pass ? probe.stages.size() - 1 : 0);
}

void TaskRunner::run_sweep(const SectionPlan& section, const ReferenceImages& references,
                           SectionRecord& record) {
  const BandLayout& store = section.store.value();
  sink_ = storage_.make_store(store, run_.budget);
  const Buffer memory(run_.budget, "writing ring", store.volume.slice_stride(Pattern::sinogram));
  run_.journal.progress(0, section.probes.size());
  for (std::size_t value = 0; value < section.probes.size(); ++value) {
    const std::size_t row = run_.plan.trace[section.steps.begin + value].kept_row;
    const Block kept = Block::at(memory.data(), store.volume, Pattern::sinogram, {value, value + 1});
    run_probe(section, section.probes[value], references, [&](const ConstBlock& block) {
      if (!block.rows().contains(row)) return;
      for (std::size_t angle = block.angles().begin; angle < block.angles().end; ++angle)
        std::copy_n(block.line(angle, row), block.line_bytes(), kept.line(angle, value));
    });
    sink_->write(kept);
    ++record.blocks;
    run_.journal.progress(value + 1, section.probes.size());
  }
  finish_sinks();
  record.spilled = store.file_bytes();
}

void TaskRunner::run_pass(const PassPlan& pass, const ReferenceImages& references, SectionRecord& record) {
  BlockReader reader(*source_, pass, run_, BlockReader::Afterwards::release);
  Chain chain(pass, run_, references,
              [this](const Output& output, const ConstBlock& block) { write_output(output, block); });
  chain.begin(reader);
  BlockWriter writer([&](const ConstBlock& block) { write_block(pass, block); }, pass, run_);

  const Range all = pass.stages.back().slices;
  run_.journal.progress(0, all.size());
  for (std::size_t first = all.begin; first < all.end; first += pass.writing.block) {
    const Range slices = all.piece(first, pass.writing.block);
    chain.prepare(slices);
    const Block block = writer.acquire(slices);
    chain.fill(block);
    writer.submit(block, chain.arrival());
    ++record.blocks;
    run_.journal.progress(slices.end - all.begin, all.size());
  }
  chain.finish(0);
  writer.drain();
  record.reading_seconds = reader.seconds();
  record.writing_seconds = writer.seconds();
}

void TaskRunner::open_sinks(const SectionPlan& section) {
  const Trace& trace = run_.plan.trace;
  if (section.store) sink_ = storage_.make_store(*section.store, run_.budget);
  for (const Output& output : section.pass->all_outputs()) {
    const TracedStep& step = trace[output.step];
    const Volume volume = resolved_output(run_, output.step);
    if (output.kind == Output::Kind::exported) {
      const std::unique_ptr<Method> exporter = instantiate(*step.step, &run_.record.side_outputs);
      exporter->plan(volume);
      outputs_[output] =
          dynamic_cast<const Exporter&>(*exporter).open(storage_.run_folder(), run_.budget, workers_);
      continue;
    }
    std::unique_ptr<Store> result =
        storage_.make_result(*step.step->saved_as, volume, section.pattern, run_.budget);
    if (section.handoff == Handoff::saved_result && output.step == saved_near_end(trace, section.steps)) {
      sink_output_ = output;
      sink_ = std::move(result);
    } else {
      outputs_[output] = std::move(result);
    }
  }
}

void TaskRunner::write_block(const PassPlan& pass, const ConstBlock& block) {
  if (sink_ && !sink_output_) sink_->write(block);
  for (const Output& output : pass.outputs) write_output(output, block);
}

void TaskRunner::write_output(const Output& output, const ConstBlock& block) {
  const Stopwatch watch;
  (output == sink_output_ ? *sink_ : *outputs_.at(output)).write(block);
  // An exporter does nothing else, so no other thread adds to its time.
  if (output.kind == Output::Kind::exported) run_.spend(output.step, block.slices, watch.seconds());
}

void TaskRunner::finish_sinks() {
  if (sink_) sink_->finish();
  for (const auto& [output, sink] : outputs_) sink->finish();
  outputs_.clear();
}

// The device reports a fault at some later call, so any work that was still queued may be the cause.
std::string TaskRunner::suspects(const SectionPlan& section) const {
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

void TaskRunner::hand_off() {
  // Order matters: the old input must be gone before the next section makes its output.
  source_.reset();
  if (sink_) source_ = std::move(*sink_).into_source();
  sink_.reset();
  sink_output_.reset();
}

}  // namespace sinoflow
