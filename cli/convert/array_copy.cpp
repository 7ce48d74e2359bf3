#include "cli/convert/array_copy.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "cli/convert/spilled_array.hpp"
#include "cli/convert/tiling.hpp"
#include "runtime/core/buffer.hpp"

namespace sinoflow {
namespace {

/// Beyond this, writing the array to the scratch folder and reading it back is quicker.
constexpr double most_decodings = 4;
/// Enough that few workers wait for the last of a tile's chunks.
constexpr std::size_t tasks_per_worker = 16;

/// A box of the array in memory, the last axis fastest.
struct Box {
  std::byte* data;
  Extent corner;
  const Extent& size;
};

/// Copies what two boxes and the array have in common.
void copy_overlap(const Box& from, const Box& to, const ArrayLayout& array) {
  const std::size_t rank = array.extent.size();
  Extent first(rank);
  Extent count(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    first[axis] = std::max(from.corner[axis], to.corner[axis]);
    count[axis] =
        std::min({from.corner[axis] + from.size[axis], to.corner[axis] + to.size[axis], array.extent[axis]}) -
        first[axis];
  }
  const Bytes line = (rank == 0 ? 1 : std::exchange(count.back(), 1)) * array.sample.size;
  Extent at = first;
  const auto address = [&](const Box& box) {
    std::size_t offset = 0;
    for (std::size_t axis = 0; axis < rank; ++axis)
      offset = offset * box.size[axis] + at[axis] - box.corner[axis];
    return box.data + offset * array.sample.size;
  };
  for (std::size_t left = product(count); left > 0; --left) {
    std::memcpy(address(to), address(from), line);
    for (std::size_t axis = rank; axis-- > 0 && ++at[axis] == first[axis] + count[axis];)
      at[axis] = first[axis];
  }
}

/// The chunks of one size that reach into a box.
struct ChunkRun {
  ChunkRun(const Extent& chunk, const Extent& corner, const Extent& size, const Extent& extent) {
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
      first.push_back(corner[axis] / chunk[axis]);
      grid.push_back(divide_up(std::min(corner[axis] + size[axis], extent[axis]), chunk[axis]) - first[axis]);
    }
  }

  std::size_t size() const { return product(grid); }
  Extent index(std::size_t ordinal) const {
    Extent result = index_in(grid, ordinal);
    std::ranges::transform(result, first, result.begin(), std::plus<>());
    return result;
  }
  std::size_t ordinal(const Extent& index) const {
    std::size_t result = 0;
    for (std::size_t axis = 0; axis < grid.size(); ++axis)
      result = result * grid[axis] + index[axis] - first[axis];
    return result;
  }

  Extent first;
  Extent grid;
};

Extent corner_of(Extent index, const Extent& unit) {
  std::ranges::transform(index, unit, index.begin(), std::multiplies<>());
  return index;
}

bool is_zero(std::span<const std::byte> bytes) {
  return std::ranges::all_of(bytes, [](std::byte byte) { return byte == std::byte{}; });
}

/// What one worker holds. It decodes and encodes in turn, so the two share the scratch.
struct Bench {
  Bytes values;
  Bytes scratch;
  Bytes codec;

  explicit Bench(const CopyNeeds& needs)
      : values(Buffer::cost(needs.stored.chunk_bytes())),
        scratch(Buffer::cost(std::max(needs.decoding.scratch, needs.encoding.scratch))),
        codec(needs.decoding.codec + needs.encoding.codec) {}
  Bytes total() const { return values + scratch + codec; }
};

Bytes written_bytes(const CopyNeeds& needs) { return product(needs.chunk) * needs.stored.sample.size; }

/// With the byte that says whether anything was stored for it.
Bytes tile_cost(Bytes values, std::size_t chunks) { return Buffer::cost(values) + Buffer::cost(chunks); }

struct CopyPlan {
  /// The workers that there is room for.
  std::size_t benches = 1;
  /// Empty where each chunk is written as it was read.
  Extent tile;
  Bytes room = 0;
};

CopyPlan plan_copy(const CopyNeeds& needs, Bytes memory, std::size_t workers) {
  const Bytes bench = Bench(needs).total();
  if (needs.chunk == needs.stored.chunk)
    return {.benches = std::clamp<std::size_t>(memory / bench, 1, workers)};
  const Bytes chunk = written_bytes(needs);
  // The tile has what saves decoding twice, up to half of the memory; the workers have the rest.
  const Bytes wanted =
      product(choose_tile(needs.stored, needs.chunk, memory / 2, workers)) * needs.stored.sample.size;
  const Bytes taken = std::min(memory, tile_cost(wanted, wanted / chunk));
  CopyPlan plan{.benches = std::clamp<std::size_t>((memory - taken) / bench, 1, workers)};
  const Bytes left = memory - std::min(memory, plan.benches * bench + 2 * page_size());
  plan.room = left / (chunk + 1) * chunk;
  plan.tile = choose_tile(needs.stored, needs.chunk, plan.room, tasks_per_worker * plan.benches);
  return plan;
}

/// One pass over an array.
class Copier {
 public:
  Copier(const ChunkSource& source, ChunkSink& sink, const CopyNeeds& needs, Gaps gaps,
         const CopySurroundings& surroundings)
      : source_(source),
        sink_(sink),
        needs_(needs),
        gaps_(gaps),
        surroundings_(surroundings),
        bench_(needs),
        plan_(plan_copy(needs, surroundings.budget.limit() - surroundings.budget.leased(),
                        surroundings.workers.count())),
        benches_(surroundings.budget, "chunks", plan_.benches * (bench_.values + bench_.scratch)),
        codecs_(surroundings.budget.lease("codecs", plan_.benches * bench_.codec)) {}

  std::size_t run() {
    needs_.chunk == needs_.stored.chunk ? copy_chunks() : copy_tiles();
    return absent_;
  }

 private:
  using Span = std::span<std::byte>;

  /// Runs `task(ordinal, values, scratch)` on as many workers as have a bench, in rounds. The progress goes
  /// from `from` to `to` meanwhile.
  void share_out(std::size_t tasks, double from, double to, FunctionRef<void(std::size_t, Span, Span)> task) {
    for (std::size_t begin = 0; begin < tasks;) {
      const std::size_t end = std::min(tasks, begin + tasks_per_worker * plan_.benches);
      std::atomic<std::size_t> next = begin;
      surroundings_.workers.for_each(
          std::min(plan_.benches, end - begin), [&](std::size_t bench, std::size_t) {
            const Span memory = benches_.bytes().subspan(bench * (bench_.values + bench_.scratch));
            for (std::size_t ordinal = next++; ordinal < end; ordinal = next++)
              task(ordinal, memory.first(needs_.stored.chunk_bytes()),
                   memory.subspan(bench_.values, bench_.scratch));
          });
      begin = end;
      surroundings_.progress(from + (to - from) * static_cast<double>(end) / static_cast<double>(tasks));
    }
  }

  void write(const Extent& index, Span values, Span scratch, bool was_stored) {
    if (was_stored || gaps_ == Gaps::filled || !is_zero(values))
      sink_.write(index, values, scratch.first(needs_.encoding.scratch));
  }

  void copy_chunks() {
    const Extent grid = grid_of(needs_.stored.extent, needs_.chunk);
    share_out(product(grid), 0, 1, [&](std::size_t ordinal, Span values, Span scratch) {
      const Extent index = index_in(grid, ordinal);
      const bool is_stored = source_.read(index, values, scratch.first(needs_.decoding.scratch));
      if (!is_stored) ++absent_;
      write(index, values, scratch, is_stored);
    });
  }

  /// A tile lies in memory as the chunks that it will be written as.
  void copy_tiles() {
    const ArrayLayout& stored = needs_.stored;
    const Bytes chunk_bytes = written_bytes(needs_);
    const std::size_t slots = product(grid_of(plan_.tile, needs_.chunk));
    const Buffer tile(surroundings_.budget, "tile", slots * chunk_bytes);
    const Buffer marks(surroundings_.budget, "tile", slots);
    const auto has_values = [&](std::size_t slot) { return std::atomic_ref(marks.as<std::uint8_t>()[slot]); };
    const auto values_of = [&](std::size_t slot) {
      return tile.bytes().subspan(slot * chunk_bytes, chunk_bytes);
    };

    const Extent tiles = grid_of(stored.extent, plan_.tile);
    const double step = 1 / static_cast<double>(product(tiles));
    for (std::size_t number = 0; number < product(tiles); ++number) {
      const double done = step * static_cast<double>(number);
      const Extent corner = corner_of(index_in(tiles, number), plan_.tile);
      const ChunkRun read(stored.chunk, corner, plan_.tile, stored.extent);
      const ChunkRun written(needs_.chunk, corner, plan_.tile, stored.extent);
      std::ranges::fill(marks.bytes(), std::byte{});
      // What lies past the array's edge is written too, and must not depend on the tiling.
      for (std::size_t slot = 0; slot < written.size(); ++slot) {
        if (is_at_edge(written.index(slot))) std::ranges::fill(values_of(slot), std::byte{});
      }

      share_out(read.size(), done, done + step / 2, [&](std::size_t ordinal, Span values, Span scratch) {
        const Extent index = read.index(ordinal);
        const bool is_stored = source_.read(index, values, scratch.first(needs_.decoding.scratch));
        const Box from{values.data(), corner_of(index, stored.chunk), stored.chunk};
        Extent first = from.corner;
        Extent size(first.size());
        for (std::size_t axis = 0; axis < first.size(); ++axis) {
          first[axis] = std::max(first[axis], corner[axis]);
          size[axis] =
              std::min(from.corner[axis] + stored.chunk[axis], corner[axis] + plan_.tile[axis]) - first[axis];
        }
        if (!is_stored && first == from.corner) ++absent_;  // Other tiles may reach into it too.
        const ChunkRun reached(needs_.chunk, first, size, stored.extent);
        for (std::size_t part = 0; part < reached.size(); ++part) {
          const Extent target = reached.index(part);
          const std::size_t slot = written.ordinal(target);
          copy_overlap(from, {values_of(slot).data(), corner_of(target, needs_.chunk), needs_.chunk}, stored);
          if (is_stored) has_values(slot).store(1, std::memory_order_relaxed);
        }
      });
      share_out(written.size(), done + step / 2, done + step, [&](std::size_t slot, Span, Span scratch) {
        write(written.index(slot), values_of(slot), scratch, has_values(slot).load() != 0);
      });
    }
  }

  bool is_at_edge(const Extent& index) const {
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      if ((index[axis] + 1) * needs_.chunk[axis] > needs_.stored.extent[axis]) return true;
    }
    return false;
  }

  const ChunkSource& source_;
  ChunkSink& sink_;
  const CopyNeeds& needs_;
  Gaps gaps_;
  const CopySurroundings& surroundings_;
  Bench bench_;
  CopyPlan plan_;
  Buffer benches_;
  Lease codecs_;
  std::atomic<std::size_t> absent_ = 0;
};

/// The part of `whole` in which the progress goes from `from` to `from` + 0.5.
CopySurroundings half_of(const CopySurroundings& whole, double from) {
  CopySurroundings half = whole;
  half.progress = [&whole, from](double share) { whole.progress(from + share / 2); };
  return half;
}

}  // namespace

Bytes CopyNeeds::least_memory() const {
  return Bench(*this).total() +
         (chunk == stored.chunk ? 0 : tile_cost(written_bytes(*this), 1) + 2 * page_size());
}

std::size_t copy_array(const ChunkSource& source, ChunkSink& sink, const CopyNeeds& needs, Gaps gaps,
                       const CopySurroundings& surroundings) {
  const ArrayLayout& stored = needs.stored;
  const Bytes memory = surroundings.budget.limit() - surroundings.budget.leased();
  const CopyPlan direct = plan_copy(needs, memory, surroundings.workers.count());
  if (!surroundings.scratch_folder.empty() && !direct.tile.empty() &&
      decodings(stored, direct.tile) > most_decodings) {
    const ArrayLayout between{stored.extent, intermediate_chunk(stored, needs.chunk, direct.room),
                              stored.sample};
    const CopyNeeds out{stored, needs.decoding, between.chunk, {}};
    const CopyNeeds back{between, {}, needs.chunk, needs.encoding};
    if (std::max(out.least_memory(), back.least_memory()) + SpilledArray::memory_for(between) <= memory) {
      SpilledArray spilled(between, surroundings.scratch_folder, surroundings.budget);
      const std::size_t absent = Copier(source, spilled, out, gaps, half_of(surroundings, 0)).run();
      Copier(spilled, sink, back, gaps, half_of(surroundings, 0.5)).run();
      return absent;
    }
  }
  return Copier(source, sink, needs, gaps, surroundings).run();
}

}  // namespace sinoflow
