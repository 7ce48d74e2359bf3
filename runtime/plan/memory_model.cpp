#include "runtime/plan/memory_model.hpp"

#include <algorithm>

#include "runtime/core/buffer.hpp"
#include "runtime/device/device_buffer.hpp"
#include "runtime/plan/reference_plan.hpp"
#include "runtime/plan/shares.hpp"

namespace sinoflow::inline runtime {
namespace {

Footprint footprint_of(const StagePlan& stage, const Trace& trace) {
  if (stage.kind == StagePlan::Kind::block) return trace[stage.step].method->footprint(stage.batch);
  return stage.kind == StagePlan::Kind::lines ? line_stage_footprint(stage) : Footprint{};
}

void add_tables(Leases& leases, const StagePlan& stage, const Trace& trace, std::size_t workers) {
  const auto add = [&](const TracedStep& step) {
    leases.add(tables_owner(*step.step),
               Buffer::cost(step.method->footprint(stage.batch).all_tables(workers)));
  };
  if (stage.kind == StagePlan::Kind::block) add(trace[stage.step]);
  for (const LineOperation& operation : stage.operations) {
    if (operation.is_method()) add(trace[operation.step]);
  }
}

void add_pass(Leases& leases, const PassPlan& pass, const Plan& plan) {
  for (const Bytes size : reading_buffer_bytes(pass)) leases.add(owners::blocks, Buffer::cost(size));
  leases.add(owners::blocks, pass.writing.depth * Buffer::cost(writing_block_bytes(pass)));
  for (std::size_t stage = 0; stage < pass.stages.size(); ++stage) {
    if (const std::size_t queued = pass.stages[stage].queued; queued > 0)
      leases.add(owners::blocks,
                 queued * Buffer::cost(writing_block_bytes(pass.queue_of(pass.stages[stage]))));
    if (pass.stages[stage].reads_device()) continue;
    leases.add(owners::blocks, Buffer::cost(window_bytes(pass, stage)));
    add_tables(leases, pass.stages[stage], plan.trace, plan.workers);
  }
  const Leases::Item scratch = scratch_lease(pass, plan.trace, plan.workers);
  leases.add(scratch.owner, Buffer::cost(scratch.bytes));
  for (const Output& output : pass.all_outputs()) {
    const TracedStep& step = plan.trace[output.step];
    leases.add(owners::io_staging,
               output.kind == Output::Kind::exported
                   ? step.exporter().describe().staging.total(plan.io_limits())
                   : plan.saving_bytes(step.output(), pass.pattern, plan.io_limits()) +
                         plan.io_limits().mapped_bytes(step.output().slice_bytes(pass.pattern)));
  }
}

Bytes memory_of(const std::optional<BandLayout>& part) { return part ? part->memory_bytes() : 0; }

std::optional<BandLayout> held_before(const Plan& plan, std::size_t section, std::size_t rank) {
  return section == 0 ? std::nullopt : held_part(plan, section - 1, rank);
}

/// The most that the store being emptied and the store being filled hold together on one rank. The cache of a
/// saved result counts as a store.
Bytes stores_peak_on_rank(const Plan& plan, std::size_t section, std::size_t rank) {
  const SectionPlan& current = plan.sections[section];
  const std::optional<BandLayout> input = held_before(plan, section, rank);
  const std::optional<BandLayout> output = held_part(plan, section, rank);
  if (!input || !output || !current.pass || memory_of(input) == 0 || memory_of(output) == 0)
    return memory_of(input) + memory_of(output);
  const Share& share = current.shares[rank];
  const Range held = plan.sections[section + 1].shares[rank].input;
  const std::size_t block = current.pass->writing.block;
  // A cache may be filled in the middle of the pass, between two of its blocks.
  const std::size_t ahead = current.store ? held.size() - held.overlap(share.slices).size() : block;
  // A slice is written only after it has been read, and the reader frees as it goes. The other ranks add no
  // more than a block each meanwhile.
  Bytes unread = input->memory_bytes();
  Bytes peak = unread + (current.store ? 0 : output->resident_when_written(ahead));
  for (std::size_t made = block; made < share.slices.size() + block; made += block) {
    const std::size_t done = std::min(share.slices.begin + made, share.slices.end);
    unread = input->memory_bytes() - input->freed_when_read(done - std::min(done, input->origin));
    const std::size_t written = output->transposes() ? made * plan.ranks : made + ahead;
    peak = std::max(peak, unread + output->resident_when_written(written));
  }
  return std::max(peak, unread + output->memory_bytes());
}

/// Of a pass's windows and its writing ring, when the first stage has `begun` so many slices and `ended` so
/// many.
Bytes untouched_bytes(const PassPlan& pass, std::size_t begun, std::size_t ended) {
  Bytes untouched = 0;
  std::size_t reached = begun;
  const auto add = [&](Bytes size, Bytes stride, std::size_t buffers) {
    if (reached > 0) size -= std::min(size, reached * stride + buffers * huge_page_size());
    untouched += size;
  };
  for (std::size_t index = 1; index < pass.stages.size(); ++index) {
    const StagePlan& stage = pass.stages[index];
    if (stage.in_place) continue;
    add(window_bytes(pass, index), stage.input.slice_stride(pass.pattern), 1);
    if (ended == pass.stages.front().slices.size()) continue;
    // A stage waits for its halo, and for enough slices to fill its lanes.
    reached = ended = round_down(ended - std::min(ended, stage.halo), pass.granule(index));
  }
  add(pass.writing.depth * writing_block_bytes(pass), pass.stages.back().output.slice_stride(pass.pattern),
      pass.writing.depth);
  return untouched;
}

/// A store's first bands are freed while the pass's buffers are still empty, so the two are never full
/// together.
Bytes overlap_with_input(const Plan& plan, std::size_t section) {
  const PassPlan& pass = plan.sections[section].pass.value();
  const std::optional<BandLayout> input = held_before(plan, section, 0);
  // Pinning touches all pages, and a resumed pass may not release what it reads.
  if (memory_of(input) == 0 || !input || plan.ranks > 1 || plan.resumes || pass.uses_device() ||
      pass.reading.depth == 1 || Buffer::is_filled_at_once)
    return 0;
  const std::optional<BandLayout> output = held_part(plan, section, 0);
  const std::size_t block = pass.reading.block;
  const std::size_t in_step = blocks_to_fill_buffers(pass);
  const std::size_t slices = pass.stages.front().slices.size();
  const Bytes stores = stores_peak_on_rank(plan, section, 0);

  // While a buffer of the ring is first filled, its block is in the store too.
  Bytes least = input->freed_when_read((pass.reading.depth - 1) * block) + untouched_bytes(pass, 0, 0);
  const auto consider = [&](std::size_t begun, std::size_t ended) {
    const std::size_t released =
        std::max(begun, (std::min(ended / block, in_step) + pass.reading.depth) * block);
    const Bytes held = input->memory_bytes() - input->freed_when_read(released) +
                       (output ? output->resident_when_written(begun) : 0);
    least = std::min(least, stores - std::min(stores, held) + untouched_bytes(pass, begun, ended));
  };
  for (std::size_t first = 0; first < slices; first += block) {
    const std::size_t end = std::min(first + block, slices);
    consider(end, end - 1);
    consider(end, end);
  }
  return least;
}

Bytes most_on_any_rank(const Plan& plan, FunctionRef<Bytes(std::size_t)> bytes_on) {
  Bytes most = 0;
  for (std::size_t rank = 0; rank < plan.ranks; ++rank) most = std::max(most, bytes_on(rank));
  return most;
}

/// The step whose device method a stage runs, if it does. Those that are fused with it need no memory.
const TracedStep* device_step(const StagePlan& stage, const Trace& trace) {
  const auto method = std::ranges::find_if(stage.operations, &LineOperation::is_method);
  return stage.kind == StagePlan::Kind::device && method != stage.operations.end() ? &trace[method->step]
                                                                                   : nullptr;
}

Leases pass_leases(const PassPlan& pass, const Trace& trace) {
  Leases leases;
  for (std::size_t index = 0; index < pass.stages.size(); ++index) {
    const StagePlan& stage = pass.stages[index];
    if (stage.reads_device()) leases.add(owners::blocks, DeviceBuffer::cost(window_bytes(pass, index)));
    if (const TracedStep* const step = device_step(stage, trace)) {
      leases.add(tables_owner(*step->step),
                 DeviceBuffer::cost(step->device_method->footprint(stage.batch).tables));
    } else if (stage.transfers()) {
      leases.add(owners::blocks, DeviceBuffer::cost(slot_bytes(stage, pass.pattern)));
    }
    for (const LineOperation& operation : stage.operations) {
      if (stage.kind == StagePlan::Kind::device && operation.kind == LineOperation::Kind::clean)
        leases.add(owners::counters, DeviceBuffer::cost(cleaning_counter_bytes));
    }
  }
  leases.add(owners::scratch, DeviceBuffer::cost(device_scratch_bytes(pass, trace)));
  return leases;
}

}  // namespace

void Leases::add(std::string owner, Bytes bytes) {
  if (bytes == 0) return;
  const auto found = std::ranges::find(items, owner, &Item::owner);
  if (found == items.end()) {
    items.push_back({std::move(owner), bytes});
  } else {
    found->bytes += bytes;
  }
}

Bytes Leases::total() const {
  Bytes sum = 0;
  for (const Item& item : items) sum += item.bytes;
  return sum - overlap;
}

Bytes Leases::held_by(std::string_view owner) const {
  const auto found = std::ranges::find(items, owner, &Item::owner);
  return found == items.end() ? 0 : found->bytes;
}

std::vector<Bytes> reading_buffer_bytes(const PassPlan& pass) {
  const StagePlan& first = pass.stages.front();
  const RingPlan& ring = pass.reading;
  // By then each buffer has had a block of the full size.
  const std::size_t enough = (ring.depth + 2) * ring.block;
  const std::vector<Range> blocks = ring.blocks_of({0, std::min(first.slices.size(), enough)});
  std::vector<Bytes> sizes(std::min(ring.depth, blocks.size()));
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    Bytes& size = sizes[index % ring.depth];
    size = std::max(size, blocks[index].size() * first.input.slice_stride(pass.pattern));
  }
  return sizes;
}

Bytes writing_block_bytes(const PassPlan& pass) {
  const StagePlan& last = pass.stages.back();
  return std::min(pass.writing.block, last.slices.size()) * last.output.slice_stride(pass.pattern);
}

Bytes window_bytes(const PassPlan& pass, std::size_t stage) {
  return pass.window_slices(stage) * pass.stages[stage].input.slice_stride(pass.pattern);
}

Footprint line_stage_footprint(const StagePlan& stage) {
  return {.per_worker = 2 * bytes_for<float>(stage.input.shape.columns)};
}

Leases::Item scratch_lease(const PassPlan& pass, const Trace& trace, std::size_t workers) {
  const auto bytes_of = [&](const StagePlan& stage) { return footprint_of(stage, trace).scratch(workers); };
  const StagePlan& largest = *std::ranges::max_element(pass.stages, {}, bytes_of);
  const bool is_method = largest.kind == StagePlan::Kind::block;
  return {is_method ? trace[largest.step].step->name.method + " scratch" : owners::scratch,
          bytes_of(largest)};
}

Bytes store_staging_bytes(const Plan& plan, std::size_t section) {
  return Buffer::cost(most_on_any_rank(plan, [&](std::size_t rank) {
    return store_part(plan, section, rank).staging_bytes(plan.io_limits());
  }));
}

Bytes exchange_bytes(const Plan& plan, std::size_t section) {
  if (plan.ranks == 1) return 0;
  const BandLayout& store = plan.sections[section].store.value();
  const PassPlan& pass = plan.sections[section].pass.value();
  return std::min(pass.writing.block, pass.stages.back().slices.size()) *
         store.volume.slice_stride(store.written);
}

std::size_t blocks_to_fill_buffers(const PassPlan& pass) {
  std::size_t slices = pass.writing.depth * pass.writing.block;
  for (std::size_t stage = 0; stage < pass.stages.size(); ++stage) slices += pass.window_slices(stage);
  return divide_up(slices, pass.reading.block);
}

std::vector<Leases> leases_by_pass(const Plan& plan, std::size_t section) {
  const SectionPlan& current = plan.sections[section];

  const BandLayout* const output = current.store ? &*current.store : nullptr;

  Leases throughout;
  for (const ReferenceSet& set : plan.references) {
    if (set.last_use >= section)
      throughout.add(owners::references, Buffer::cost(reference_bytes(plan, set, set.users.front())));
  }
  if (section == 0) throughout.add(owners::io_staging, plan.scan.reading.total(plan.io_limits()));
  if (section > 0 && plan.sections[section - 1].store)
    throughout.add(owners::io_staging, store_staging_bytes(plan, section - 1));
  if (section > 0 && plan.sections[section - 1].handoff == Handoff::saved_result) {
    const TracedStep& saved = plan.trace[current.repeated.begin - 1];
    throughout.add(owners::io_staging, plan.saving_bytes(saved.output(), current.pattern, plan.io_limits()));
  }

  std::vector<Leases> all;
  for (const PassPlan& probe : current.probes) {
    Leases& leases = all.emplace_back(throughout);
    add_pass(leases, probe, plan);
    leases.add(owners::stores, most_on_any_rank(plan, [&](std::size_t rank) {
                 return memory_of(held_before(plan, section, rank));
               }));
    if (current.has_branches() && output != nullptr) {
      leases.add(owners::stores, output->memory_bytes());
      leases.add(owners::blocks, Buffer::cost(output->volume.slice_stride(Pattern::sinogram)));
      leases.add(owners::io_staging, store_staging_bytes(plan, section));
    }
  }
  if (current.pass) {
    Leases& leases = all.emplace_back(throughout);
    add_pass(leases, *current.pass, plan);
    leases.add(owners::stores, most_on_any_rank(plan, [&](std::size_t rank) {
                 return stores_peak_on_rank(plan, section, rank);
               }));
    leases.overlap = overlap_with_input(plan, section);
    if (output != nullptr) {
      leases.add(owners::io_staging, store_staging_bytes(plan, section));
      leases.add(owners::exchange, Buffer::cost(exchange_bytes(plan, section)));
    }
  }
  return all;
}

Leases section_leases(const Plan& plan, std::size_t section) {
  return std::ranges::max(leases_by_pass(plan, section), {}, &Leases::total);
}

Bytes slot_bytes(const StagePlan& stage, Pattern pattern) {
  return std::min(stage.batch, stage.slices.size()) * stage.input.slice_stride(pattern);
}

Bytes device_scratch_bytes(const PassPlan& pass, const Trace& trace) {
  Bytes largest = 0;
  for (const StagePlan& stage : pass.stages) {
    const TracedStep* const step = device_step(stage, trace);
    if (step != nullptr) largest = std::max(largest, step->device_method->footprint(stage.batch).scratch);
  }
  return largest;
}

Leases device_leases(const SectionPlan& section, const Trace& trace) {
  std::vector<Leases> all{section.pass ? pass_leases(*section.pass, trace) : Leases{}};
  for (const PassPlan& probe : section.probes) all.push_back(pass_leases(probe, trace));
  return std::ranges::max(all, {}, &Leases::total);
}

}  // namespace sinoflow::inline runtime
