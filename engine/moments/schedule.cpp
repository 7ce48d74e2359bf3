#include "engine/moments/schedule.hpp"

#include <algorithm>
#include <numeric>

#include "engine/moments/accumulators.hpp"

namespace sinoflow::engine::moments {
namespace {

/// More than any budget, and small enough that a few hundred can be added up.
constexpr std::size_t size_cap = std::size_t{1} << 54U;
/// With this much to do in each stretch, threads seldom wait for each other.
constexpr Bytes work_per_thread = 4_MiB;
/// Finding a chunk takes about as long as decoding this much.
constexpr Bytes work_per_chunk = 16_KiB;
/// Results are written in runs along the last axis, and shorter ones are slow.
constexpr std::size_t good_run = 4096;
/// Rather than read a chunk more often than this, ask for more memory.
constexpr std::size_t most_tiles_in_block = 16;

std::size_t capped_product(std::size_t first, std::size_t second) {
  std::size_t result = 0;
  return __builtin_mul_overflow(first, second, &result) ? size_cap : std::min(result, size_cap);
}

/// The chunks that a run of `length` can touch, if it starts at a multiple of `step`.
std::size_t chunks_touched(std::size_t length, std::size_t step, std::size_t chunk, std::size_t extent) {
  return std::min(divide_up(length + chunk - std::gcd(step, chunk), chunk), divide_up(extent, chunk));
}

std::size_t slots(const ChunkSource& array, std::size_t axis, const Schedule& schedule) {
  const Extent held = chunks_held(array, axis, schedule);
  return std::accumulate(held.begin(), held.end(), std::size_t{1}, capped_product);
}

/// The outermost axis along which `size` is more than `floor` is halved, to a multiple of that.
bool halve(Extent& size, const Extent& floor) {
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    if (size[axis] <= floor[axis]) continue;
    size[axis] = divide_up(divide_up(size[axis], floor[axis]), 2) * floor[axis];
    return true;
  }
  return false;
}

/// From the one that reads each chunk once, to ever smaller tiles.
std::vector<Schedule> shrinking_schedules(const Inputs& inputs, std::size_t threads) {
  const Extent face = inputs.face();
  Schedule schedule = single_reading_schedule(inputs, threads);
  std::vector<Schedule> schedules{schedule};
  const Extent ones(face.size(), 1);
  Extent largest_chunk = ones;
  for (const auto& array : inputs.arrays) {
    for (std::size_t axis = 0; axis < face.size(); ++axis)
      largest_chunk[axis] = std::max(largest_chunk[axis], std::min(array->layout().chunk[axis], face[axis]));
  }
  while (halve(schedule.block, largest_chunk)) {
    schedule.tile = schedule.block;
    schedules.push_back(schedule);
  }
  const std::size_t fewest_positions = std::max(product(schedule.block) / most_tiles_in_block, widest_strip);
  while (halve(schedule.tile, ones) && product(schedule.tile) >= fewest_positions) {
    // Where chunks cross, a smaller block holds fewer of them. Otherwise it would straddle more.
    Schedule narrower = schedule;
    narrower.block = schedule.tile;
    schedules.push_back(leased_bytes(inputs, narrower) < leased_bytes(inputs, schedule) ? narrower
                                                                                        : schedule);
  }
  return schedules;
}

/// Spends memory on speed, a step at a time.
class Fitter {
 public:
  Fitter(const Inputs& inputs, Schedule schedule, Bytes leasable)
      : inputs_(inputs), face_(inputs.face()), schedule_(std::move(schedule)), leasable_(leasable) {}

  Schedule fit() && {
    add_decoders();
    while (lacks_work() && grow()) add_decoders();
    if (schedule_.io_limits().streams() > 1 && schedule_.stretch < inputs_.length()) {
      Schedule ahead = schedule_;
      ahead.looks_ahead = true;
      adopt(ahead);
    }
    return std::move(schedule_);
  }

 private:
  bool adopt(const Schedule& schedule) {
    if (leased_bytes(inputs_, schedule) > leasable_) return false;
    schedule_ = schedule;
    return true;
  }

  std::size_t chunks_at_once() const {
    std::size_t chunks = 0;
    for (const auto& array : inputs_.arrays) chunks += slots(*array, inputs_.axis, schedule_);
    return chunks;
  }

  bool lacks_work() const {
    Bytes work = 0;
    for (const auto& array : inputs_.arrays)
      work += slots(*array, inputs_.axis, schedule_) * std::max(slot_bytes(*array), work_per_chunk);
    return chunks_at_once() < schedule_.workers ||
           work < std::max(schedule_.workers * work_per_thread,
                           schedule_.waiting * IoLimits::staging_per_request);
  }

  void add_decoders() {
    const std::size_t useful =
        std::min(schedule_.io_limits().lanes_for(decoder_needs(inputs_).cost()), chunks_at_once());
    for (Schedule more = schedule_; more.decoders < useful;) {
      ++more.decoders;
      if (!adopt(more)) return;
    }
  }

  bool grow() {
    if (product(schedule_.block) < good_run && widen()) return true;
    // A longer stretch spares passes over the accumulators, up to the rows that a kernel takes at once.
    if (schedule_.stretch < SampleRows::most_rows && deepen()) return true;
    return widen() || deepen();
  }

  bool deepen() {
    Schedule deeper = schedule_;
    deeper.stretch *= 2;
    return schedule_.stretch < inputs_.length() && adopt(deeper);
  }

  bool widen() {
    if (schedule_.tile != schedule_.block) return false;
    for (std::size_t axis = face_.size(); axis-- > 0;) {
      if (schedule_.block[axis] >= face_[axis]) continue;
      Schedule wider = schedule_;
      wider.tile[axis] = wider.block[axis] = std::min(2 * wider.block[axis], face_[axis]);
      return adopt(wider);
    }
    return false;
  }

  const Inputs& inputs_;
  Extent face_;
  Schedule schedule_;
  Bytes leasable_;
};

}  // namespace

Extent chunks_held(const ChunkSource& array, std::size_t axis, const Schedule& schedule) {
  const ArrayLayout& layout = array.layout();
  Extent held(layout.extent.size());
  for (std::size_t other = 0; other < held.size(); ++other) {
    const std::size_t step = other == axis ? schedule.stretch : schedule.block[other];
    const std::size_t length = other == axis && schedule.looks_ahead ? 2 * step : step;
    held[other] = chunks_touched(length, step, layout.chunk[other], layout.extent[other]);
  }
  return held;
}

Bytes slot_bytes(const ChunkSource& array) { return round_up(array.layout().chunk_bytes(), cache_line); }

WorkspaceNeeds decoder_needs(const Inputs& inputs) {
  WorkspaceNeeds needs;
  for (const auto& array : inputs.arrays) needs.coding = needs.coding.or_else(array->decoding());
  return needs;
}

Bytes strip_bytes(const Inputs& inputs) {
  return inputs.arrays.size() * SampleRows::most_rows * strip_stride * sizeof(double);
}

Bytes leased_bytes(const Inputs& inputs, const Schedule& schedule) {
  Bytes total = Accumulators::cost(inputs.arrays.size(), product(schedule.tile)) +
                schedule.decoders * decoder_needs(inputs).cost() +
                Buffer::cost(schedule.workers * strip_bytes(inputs));
  for (const auto& array : inputs.arrays)
    total += Buffer::cost(capped_product(slots(*array, inputs.axis, schedule), slot_bytes(*array)));
  return total;
}

Schedule single_reading_schedule(const Inputs& inputs, std::size_t threads) {
  const Extent face = inputs.face();
  Schedule schedule{.block = Extent(face.size(), 1), .stretch = inputs.length(), .workers = threads};
  for (const auto& array : inputs.arrays) {
    const Extent& chunk = array->layout().chunk;
    schedule.stretch = std::min(schedule.stretch, chunk[inputs.axis]);
    // The block ends where the chunks of all arrays do.
    for (std::size_t axis = 0; axis < face.size(); ++axis) {
      std::size_t& side = schedule.block[axis];
      side = std::min(capped_product(side / std::gcd(side, chunk[axis]), chunk[axis]), face[axis]);
    }
  }
  schedule.tile = schedule.block;
  return schedule;
}

Schedule smallest_schedule(const Inputs& inputs, std::size_t threads) {
  return std::ranges::min(shrinking_schedules(inputs, threads), {},
                          [&](const Schedule& schedule) { return leased_bytes(inputs, schedule); });
}

Schedule fit_schedule(const Inputs& inputs, const IoLimits& limits, Bytes leasable) {
  for (Schedule schedule : shrinking_schedules(inputs, limits.cores)) {
    schedule.waiting = limits.waiting;
    if (leased_bytes(inputs, schedule) <= leasable) return Fitter(inputs, schedule, leasable).fit();
  }
  return smallest_schedule(inputs, limits.cores);
}

}  // namespace sinoflow::engine::moments
