#include "runtime/plan/fitting.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/plan/memory_model.hpp"
#include "runtime/plan/reference_plan.hpp"

namespace sinoflow::inline runtime {
namespace {

/// What a method may hold for each angle outside its footprint, and a saved result for each slice.
constexpr Bytes allowance_per_angle_and_step = 16;
/// A batch this large hides the cost of starting a parallel loop, and still stays in the cache.
constexpr Bytes batch_bytes_per_worker = 2_MiB;
/// What a scattered read should take from each frame, and what it takes with memory to spare.
constexpr Bytes good_scattered_request = 64_KiB;
constexpr Bytes best_scattered_request = 1_MiB;
/// A block gives each stream this much.
constexpr Bytes good_request = 512_KiB;
/// With fewer, the first and the last would be too much of a pass, and they overlap nothing.
constexpr std::size_t least_blocks = 8;
/// So much waiting output evens out the bursts of a reader on the same storage.
constexpr Bytes good_writing_ring = 256_MiB;
constexpr std::size_t deepest_ring = 4;
constexpr std::size_t most_mappings = 12;
/// On fewer, page faults would cost more than the file's lock.
constexpr std::size_t least_mappings = 4;
constexpr Bytes good_spill_request = 1_MiB;
constexpr std::size_t least_bands = 32;

/// A batch this large fills any card, and hides the cost of starting its copies and kernels.
constexpr Bytes device_batch_bytes = 64_MiB;

/// The sizes past which a pass gets no faster.
struct UsefulSizes {
  std::vector<std::size_t> batches;
  std::size_t reading = 1;
  std::size_t writing = 1;
};

class Fitter {
 public:
  Fitter(Plan& plan, const Resources& resources) : plan_(plan), resources_(resources) {}

  void fit() {
    raise(plan_.workers, resources_.threads, [&] { return all_fits(); });
    add_streams();

    for (std::size_t section = 0; section < plan_.sections.size(); ++section) {
      SectionPlan& current = plan_.sections[section];
      for (PassPlan& probe : current.probes) grow(section, probe, useful_sizes(section, probe));
      if (current.pass) grow(section, *current.pass, useful_sizes(section, *current.pass));
    }
    for (std::size_t section = 0; section < plan_.sections.size(); ++section) widen_spill_requests(section);
    for (std::size_t section = 0; section < plan_.sections.size(); ++section) keep_in_memory(section);
    for (std::size_t section = 0; section < plan_.sections.size(); ++section) cache_result(section, true);
    thicken_scattered_reads();
    for (std::size_t section = 0; section < plan_.sections.size(); ++section) {
      deepen_writing(section);
      cache_result(section, false);
    }
  }

 private:
  Bytes room() const {
    return plan_.budget - std::min(plan_.budget, allowance_for(plan_, resources_) + plan_.spare);
  }

  bool fit_on_host(Range sections) const {
    for (std::size_t index = sections.begin; index < sections.end; ++index) {
      if (section_leases(plan_, index).total() > room()) return false;
    }
    return true;
  }

  /// A section shares a store with each of its neighbours.
  bool fits_around(std::size_t section) const {
    return device_leases(plan_.sections[section], plan_.trace).total() <= plan_.device_budget &&
           fit_on_host(Range{section, section + 1}.widened(1, plan_.sections.size()));
  }

  bool all_fits() const {
    return fit_on_host({0, plan_.sections.size()}) && reference_leases(plan_).total() <= room();
  }

  Bytes peak() const {
    Bytes leased = reference_leases(plan_).total();
    for (std::size_t index = 0; index < plan_.sections.size(); ++index)
      leased = std::max(leased, section_leases(plan_, index).total());
    return allowance_for(plan_, resources_) + plan_.spare + leased;
  }

  /// They get no more than a quarter of what is left, since they are of no use without blocks to fill.
  void add_streams() {
    const Bytes most = peak() + (plan_.budget - std::min(plan_.budget, peak())) / 4;
    const auto fits = [&] { return peak() <= most; };
    raise(plan_.waiting_requests, resources_.waiting_requests, fits);
    if (!resources_.maps_results) return;
    raise(plan_.mappings, std::min(plan_.workers, most_mappings), fits);
    if (plan_.mappings < least_mappings) plan_.mappings = 0;
  }

  /// The slices of `volume` that give all streams a request.
  std::size_t block_for_streams(const Volume& volume, Pattern pattern, std::size_t slices) const {
    const Bytes wanted = plan_.waiting_requests * good_request;
    return std::bit_floor(std::min({std::bit_ceil(divide_up(wanted, volume.slice_bytes(pattern))),
                                    divide_up(slices, least_blocks), resources_.max_slices}));
  }
  std::size_t reading_block_for_streams(const PassPlan& pass) const {
    return block_for_streams(pass.stages.front().input, pass.pattern, pass.stages.front().slices.size());
  }
  std::size_t writing_block_for_streams(const PassPlan& pass) const {
    return block_for_streams(pass.stages.back().output, pass.pattern, pass.stages.back().slices.size());
  }

  /// Sets `size` to the largest value up to `most` that fits. Its present value does.
  static void raise(std::size_t& size, std::size_t most, FunctionRef<bool()> fits) {
    std::size_t good = size;
    std::size_t bad = most + 1;
    for (size = most; good + 1 < bad; size = good + (bad - good) / 2) (fits() ? good : bad) = size;
    size = good;
  }

  /// One for all device stages, so that the next batch can be on its way while this one is computed.
  std::size_t useful_on_device(const PassPlan& pass) const {
    std::size_t lanes = 1;
    Bytes slice = 1;
    for (const StagePlan& stage : pass.stages) {
      if (stage.kind != StagePlan::Kind::device) continue;
      lanes = std::max(lanes, plan_.trace[stage.operations.front().step].device_method->lanes());
      slice = std::max(slice, stage.output.slice_bytes(pass.pattern));
    }
    constexpr std::size_t usual = 16;
    // Few large batches would leave little for reading and writing to overlap.
    const std::size_t most = std::clamp(pass.stages.back().slices.size() / least_blocks, usual, device_lanes);
    return std::max(std::min(lanes, most), std::min(device_batch_bytes / slice, usual));
  }

  std::size_t useful_on_host(const StagePlan& stage, Pattern pattern) const {
    if (stage.lanes > 1) return stage.lanes;
    const Bytes slice = std::max(stage.input.slice_bytes(pattern), stage.output.slice_bytes(pattern));
    // A window moves its halo once for each batch.
    return std::max({plan_.workers * batch_bytes_per_worker / slice, 4 * stage.halo, std::size_t{1}});
  }

  std::size_t batch_for(const StagePlan& stage, const PassPlan& pass) const {
    const std::size_t useful =
        stage.uses_device() ? useful_on_device(pass) : useful_on_host(stage, pass.pattern);
    return std::min(std::bit_floor(std::min(useful, resources_.max_slices)),
                    std::bit_ceil(stage.slices.size()));
  }

  UsefulSizes useful_sizes(std::size_t section, const PassPlan& pass) const {
    UsefulSizes targets;
    for (const StagePlan& stage : pass.stages) targets.batches.push_back(batch_for(stage, pass));
    // A stage in place asks the one before it for its own batch, and each batch moves that one's halo.
    for (std::size_t index = 1, maker = 0; index < pass.stages.size(); ++index) {
      if (!pass.stages[index].in_place) maker = index;
      if (pass.stages[maker].halo > 0 && pass.stages[maker].lanes == 1 && pass.stages[index].lanes == 1)
        targets.batches[index] = std::max(targets.batches[index], targets.batches[maker]);
    }
    targets.reading = targets.batches.front();
    targets.writing = targets.batches.back();
    // A first stage that only copies is asked for the next one's batch at once.
    if (pass.stages.size() > 1 && pass.stages.front().only_copies())
      targets.reading = std::max(targets.reading, targets.batches[1]);
    if (!pass.outputs.empty()) targets.writing = std::max(targets.writing, writing_block_for_streams(pass));
    for (std::size_t index = 0; index < pass.stages.size(); ++index) {
      const StagePlan& stage = pass.stages[index];
      if (stage.kind != StagePlan::Kind::output || stage.writes_from_device) continue;
      targets.batches[index] = std::max(targets.batches[index],
                                        block_for_streams(stage.output, pass.pattern, stage.slices.size()));
    }
    if (section == 0 || !plan_.sections[section - 1].store)
      targets.reading = std::max(targets.reading, reading_block_for_streams(pass));
    if (section > 0) return targets;

    const Access& access = plan_.scan.access[pass.pattern];
    const StagePlan& first = pass.stages.front();
    if (access.scattered) {
      // A probe has little to compute meanwhile.
      const std::size_t thick =
          std::min(std::bit_ceil(divide_up(good_scattered_request, first.input.line_bytes())),
                   std::bit_ceil(divide_up(first.slices.size(), pass.runs.empty() ? least_blocks : 1)));
      targets.reading = std::max(targets.reading, std::min(thick, std::bit_floor(resources_.max_slices)));
    }
    // Chunks are decoded a block at a time, so a block needs some for each worker.
    if (plan_.scan.reading.per_worker > 0) {
      targets.reading = std::max(
          targets.reading, std::bit_floor(std::min(plan_.workers * access.granule, resources_.max_slices)));
    }
    targets.reading = round_up(targets.reading, access.granule);
    return targets;
  }

  /// Applies `change` to the pass, and takes it back unless the plan still fits.
  void attempt(std::size_t section, PassPlan& pass, FunctionRef<void()> change) {
    const PassPlan before = pass;
    change();
    pass.reading.block =
        std::max(pass.reading.block, pass.stages.front().lanes > 1 ? pass.stages.front().batch : 1);
    pass.writing.block = std::max(pass.writing.block, pass.granule(pass.stages.size() - 1));
    trim_batches(pass);
    // A ring needs no more buffers than the pass has blocks.
    if (pass.reading.block >= pass.stages.front().slices.size()) pass.reading.depth = 1;
    if (pass.writing.block >= pass.stages.back().slices.size()) pass.writing.depth = 1;
    match_bands(section);
    if (fits_around(section)) return;
    pass = before;
    match_bands(section);
  }

  /// A window for more slices than its stage is ever asked for would stay partly empty.
  static void trim_batches(PassPlan& pass) {
    std::size_t asked = pass.writing.block;
    for (std::size_t index = pass.stages.size(); index-- > 1;) {
      StagePlan& stage = pass.stages[index];
      if (stage.lanes == 1 && !stage.has_slab) stage.batch = std::min(stage.batch, std::bit_ceil(asked));
      asked = std::max(stage.in_place ? std::min(asked, stage.batch) : stage.batch, pass.granule(index - 1));
    }
  }

  void match_bands(std::size_t section) {
    if (section == 0 || !plan_.sections[section - 1].store || !plan_.sections[section].pass) return;
    plan_.sections[section - 1].store->band_slices = plan_.sections[section].pass->reading.block;
  }

  /// Lanes gain the most, then overlap. The other sizes double in turn, so that none starves the rest.
  void grow(std::size_t section, PassPlan& pass, const UsefulSizes& targets) {
    if (pass.stages.front().slices.size() == 1) return;
    const auto try_size = [&](std::size_t& size, std::size_t wanted) {
      if (wanted > size) attempt(section, pass, [&] { size = wanted; });
    };
    const auto try_batches = [&](std::size_t size, bool with_lanes) {
      // From the end, since a stage is asked for no more than the later ones take.
      for (std::size_t stage = pass.stages.size(); stage-- > 0;) {
        if (pass.stages[stage].has_slab || (pass.stages[stage].lanes > 1) != with_lanes) continue;
        try_size(pass.stages[stage].batch, std::min(size, targets.batches[stage]));
      }
    };
    const std::size_t largest =
        std::max({std::ranges::max(targets.batches), targets.reading, targets.writing});
    for (std::size_t size = 2; size <= largest; size *= 2) try_batches(size, true);
    try_size(pass.reading.depth, 2);
    try_size(pass.writing.depth, 2);
    for (std::size_t size = 2; size < 2 * largest; size *= 2) {
      try_size(pass.writing.block, std::min({size, targets.writing, targets.batches.back()}));
      try_batches(size, false);
      try_size(pass.reading.block, std::min(size, targets.reading));
      try_size(pass.writing.block, std::min(size, targets.writing));
    }
    // Where lanes limit the batch, moving a wide halo for each would take longer than the method.
    for (StagePlan& stage : pass.stages) {
      if (stage.lanes == 1 || stage.has_slab || stage.halo < stage.batch) continue;
      for (std::size_t slack = stage.batch; slack <= 2 * stage.halo; slack *= 2) try_size(stage.slack, slack);
    }
    // A result that is saved halfway comes in bursts, and the disk should take one while the next is made.
    for (std::size_t index = 0; index < pass.stages.size(); ++index) {
      const StagePlan& stage = pass.stages[index];
      if (stage.kind != StagePlan::Kind::output) continue;
      if (stage.written.kind != Output::Kind::saved && !stage.writes_from_device) continue;
      try_size(pass.stages[index].queued, divide_up(pass.granule(index), stage.batch) + 1);
    }
  }

  /// A request to a scratch file is the writer's block times the reader's, in lines.
  void widen_spill_requests(std::size_t section) {
    std::optional<BandLayout>& store = plan_.sections[section].store;
    if (!store || !store->spills()) return;
    if (!plan_.sections[section].pass || !plan_.sections[section + 1].pass) return;
    store->bands_in_memory = store->bands();
    const bool will_spill = !fits_around(section);
    store->bands_in_memory = 0;
    if (!will_spill) return;

    const double lines =
        static_cast<double>(good_spill_request) / static_cast<double>(store->volume.line_bytes());
    // Bands stay a small part of the store, or one that nearly fits would spill whole.
    const auto most_for = [&](Pattern pattern) {
      if (!store->transposes())
        return block_for_streams(store->volume, pattern,
                                 store->volume.shape.slices(pattern) * least_blocks / least_bands);

      return std::min({std::bit_ceil(static_cast<std::size_t>(std::sqrt(lines))), resources_.max_slices,
                       store->volume.shape.slices(pattern) / least_bands});
    };
    PassPlan& writer = *plan_.sections[section].pass;
    PassPlan& reader = *plan_.sections[section + 1].pass;
    for (std::size_t size = 2; size <= resources_.max_slices; size *= 2) {
      if (size > writer.writing.block && size <= most_for(store->written))
        attempt(section, writer, [&] { writer.writing.block = size; });
      if (size > reader.reading.block && size <= most_for(store->read))
        attempt(section + 1, reader, [&] { reader.reading.block = size; });
    }
  }

  void keep_in_memory(std::size_t section) {
    std::optional<BandLayout>& store = plan_.sections[section].store;
    if (!store || !store->spills()) return;
    raise(store->bands_in_memory, store->bands(), [&] { return fits_around(section); });
  }

  /// All of a saved result that the next section reads or, with what is left at last, a good part of it.
  void cache_result(std::size_t section, bool is_whole) {
    SectionPlan& current = plan_.sections[section];
    if (current.handoff != Handoff::saved_result || !resources_.caches_results || resources_.resumes) return;
    const std::size_t all = std::ranges::max(current.shares, {}, [](const Share& share) {
                              return share.slices.size();
                            }).slices.size();
    raise(current.cached_slices, all, [&] { return fits_around(section); });
    if (current.cached_slices < (is_whole ? all : divide_up(all, least_blocks))) current.cached_slices = 0;
  }

  void thicken_scattered_reads() {
    std::optional<PassPlan>& pass = plan_.sections.front().pass;
    if (!pass || !plan_.scan.access[pass->pattern].scattered || pass->reading.depth == 1 ||
        !resources_.thickens_reads)
      return;
    const StagePlan& first = pass->stages.front();
    const std::size_t thin = pass->reading.block;
    const std::size_t wanted = divide_up(best_scattered_request, first.input.line_bytes());
    for (std::size_t size = 2 * thin; size / 2 < wanted && 2 * size <= first.slices.size(); size *= 2)
      attempt(0, *pass, [&] { pass->reading = {size, pass->reading.depth, thin}; });
  }

  void deepen_writing(std::size_t section) {
    std::optional<PassPlan>& pass = plan_.sections[section].pass;
    if (!pass || pass->outputs.empty() || pass->writing.depth == 1 || plan_.waiting_requests == 0) return;
    // Between two blocks nothing is in flight.
    const std::size_t slices = pass->stages.back().slices.size();
    if (writing_block_bytes(*pass) < 2 * plan_.waiting_requests * good_request &&
        2 * pass->writing.block <= std::min(slices / least_blocks / 2, resources_.max_slices))
      attempt(section, *pass, [&] { pass->writing.block *= 2; });
    const std::size_t blocks = slices / pass->writing.block;
    const std::size_t wanted =
        std::min({good_writing_ring / writing_block_bytes(*pass), blocks / 4, deepest_ring});
    for (std::size_t depth = pass->writing.depth + 1; depth <= wanted; ++depth)
      attempt(section, *pass, [&] { pass->writing.depth = depth; });
  }

  Plan& plan_;
  const Resources& resources_;
};

}  // namespace

Bytes allowance_for(const Plan& plan, const Resources& resources) {
  Bytes lists = plan.scan.metadata;
  for (const TracedStep& step : plan.trace) {
    if (step.kind == StepKind::line && !step.step->saved_as) continue;
    lists += allowance_per_angle_and_step * std::max(step.input.shape.angles, step.input.shape.rows);
  }
  return resources.library_allowance + lists + plan.reserved + plan.workers * allowance_per_worker +
         plan.io_limits().thread_bytes();
}

void fit_to_budget(Plan& plan, const Resources& resources) { Fitter(plan, resources).fit(); }

}  // namespace sinoflow::inline runtime
