#include "formats/arrays/array_copy.hpp"

#include <algorithm>
#include <atomic>

#include "formats/arrays/spilled_array.hpp"
#include "formats/arrays/tiling.hpp"

namespace sinoflow::inline formats {
namespace {

/// Beyond this, writing the array to the scratch folder and reading it back is quicker.
constexpr double most_decodings = 4;
/// Enough that few workers wait for the last of a tile's chunks.
constexpr std::size_t tasks_per_worker = 16;

bool is_zero(std::span<const std::byte> bytes) {
  return std::ranges::all_of(bytes, [](std::byte byte) { return byte == std::byte{}; });
}

/// A worker decodes and encodes in turn, so the two share the scratch.
WorkspaceNeeds workspace_for(const CopyNeeds& needs) {
  return {needs.stored.chunk_bytes(),
          {std::max(needs.decoding.scratch, needs.encoding.scratch),
           needs.decoding.codec + needs.encoding.codec}};
}

/// With the byte that says whether anything was stored for it.
Bytes tile_cost(Bytes values, std::size_t chunks) { return Buffer::cost(values) + Buffer::cost(chunks); }

struct CopyPlan {
  /// The tasks that there is room for.
  std::size_t workspaces = 1;
  /// Empty where each chunk is written as it was read.
  Extent tile;
  Bytes room = 0;
};

CopyPlan plan_copy(const CopyNeeds& needs, const CopyContext& context) {
  const Bytes memory = context.budget.limit() - context.budget.leased();
  const Bytes workspace = workspace_for(needs).cost();
  const std::size_t workers = io::limits().cores;
  const std::size_t lanes = io::limits().lanes_for(workspace);
  if (needs.chunk == needs.stored.chunk)
    return {.workspaces = std::clamp<std::size_t>(memory / workspace, 1, lanes)};
  const Bytes chunk = needs.written().chunk_bytes();
  // The tile has what saves decoding twice, up to half of the memory; the workers have the rest.
  const Bytes wanted =
      product(choose_tile(needs.stored, needs.chunk, memory / 2, workers)) * needs.stored.sample.size;
  const Bytes taken = std::min(memory, tile_cost(wanted, wanted / chunk));
  const std::size_t affordable = (memory - taken) / workspace;
  // Chunks that are only on their way get no more than half of that.
  CopyPlan plan{.workspaces = std::clamp<std::size_t>(std::max(std::min(affordable, workers), affordable / 2),
                                                      1, lanes)};
  const Bytes left = memory - std::min(memory, plan.workspaces * workspace + 2 * page_size());
  plan.room = left / (chunk + 1) * chunk;
  plan.tile =
      choose_tile(needs.stored, needs.chunk, plan.room,
                  std::max(tasks_per_worker * std::min(plan.workspaces, workers), 2 * plan.workspaces));
  return plan;
}

/// One pass over an array.
class Copier {
 public:
  Copier(const ChunkSource& source, ChunkSink& sink, const CopyNeeds& needs, Gaps gaps,
         const CopyContext& context)
      : source_(source),
        sink_(sink),
        needs_(needs),
        written_(needs.written()),
        gaps_(gaps),
        plan_(plan_copy(needs, context)),
        pool_(context.budget, "chunks", workspace_for(needs), plan_.workspaces) {
    if (plan_.tile.empty()) return;
    const std::size_t slots = product(grid_of(plan_.tile, needs.chunk));
    tile_ = Buffer(context.budget, "tile", slots * written_.chunk_bytes());
    marks_ = Buffer(context.budget, "tile", slots);
  }

  /// Returns how many chunks of the source were not stored.
  std::size_t run(const ProgressRange& progress) {
    plan_.tile.empty() ? copy_chunks(progress) : copy_tiles(progress);
    return absent_;
  }

 private:
  bool read(const Extent& index, const Workspace& workspace) const {
    return source_.read(index, workspace.values, workspace.scratch.first(needs_.decoding.scratch));
  }

  void write(const Extent& index, std::span<const std::byte> values, const Workspace& workspace,
             bool was_stored) {
    if (was_stored || gaps_ == Gaps::filled || !is_zero(values))
      sink_.write(index, values, workspace.scratch.first(needs_.encoding.scratch));
  }

  void copy_chunks(const ProgressRange& progress) {
    const Box grid = written_.grid();
    const auto copy = [&](std::size_t chunk, const Workspace& workspace) {
      const Extent index = grid.index(chunk);
      const bool is_stored = read(index, workspace);
      if (!is_stored) ++absent_;
      write(index, workspace.values, workspace, is_stored);
    };
    pool_.for_each(grid.count(), copy, progress);
  }

  void copy_tiles(const ProgressRange& progress) {
    const auto halves = static_cast<double>(2 * product(grid_of(written_.extent, plan_.tile)));
    std::size_t done = 0;
    const auto next_half = [&] {
      const auto from = static_cast<double>(done++);
      return progress.part(from / halves, (from + 1) / halves);
    };
    Box::whole(written_.extent).for_each_piece(plan_.tile, [&](const Box& tile) {
      fill_tile(tile, next_half());
      write_tile(tile, next_half());
    });
  }

  /// A tile lies in memory as the chunks that it will be written as, each in a slot.
  std::span<std::byte> values_of(std::size_t slot) const {
    return tile_.bytes().subspan(slot * written_.chunk_bytes(), written_.chunk_bytes());
  }
  std::atomic_ref<std::uint8_t> was_stored(std::size_t slot) const {
    return std::atomic_ref(marks_.as<std::uint8_t>()[slot]);
  }

  void fill_tile(const Box& tile, const ProgressRange& progress) {
    const Box slots = tile.chunks(written_.chunk);
    std::ranges::fill(marks_.bytes(), std::byte{});
    // What lies past the array's edge is written too, and must not depend on the tiling.
    for (std::size_t slot = 0; slot < slots.count(); ++slot) {
      if (written_.covered_by(slots.index(slot)).size != written_.chunk)
        std::ranges::fill(values_of(slot), std::byte{});
    }
    const Box sources = tile.chunks(needs_.stored.chunk);
    const auto deal_out = [&](std::size_t chunk, const Workspace& workspace) {
      const Extent index = sources.index(chunk);
      const bool is_stored = read(index, workspace);
      const Box from = Box::of_chunk(index, needs_.stored.chunk);
      const Box wanted = from.overlap(tile);
      if (!is_stored && wanted.corner == from.corner) ++absent_;  // Other tiles may reach into it too.
      const Box reached = wanted.chunks(written_.chunk);
      for (std::size_t number = 0; number < reached.count(); ++number) {
        const Extent target = reached.index(number);
        const Box to = Box::of_chunk(target, written_.chunk);
        const std::size_t slot = slots.ordinal(target);
        copy_part(wanted.overlap(to), written_.sample.size, from, workspace.values.data(), to,
                  values_of(slot).data());
        if (is_stored) was_stored(slot).store(1, std::memory_order_relaxed);
      }
    };
    pool_.for_each(sources.count(), deal_out, progress);
  }

  void write_tile(const Box& tile, const ProgressRange& progress) {
    const Box slots = tile.chunks(written_.chunk);
    const auto write_slot = [&](std::size_t slot, const Workspace& workspace) {
      write(slots.index(slot), values_of(slot), workspace, was_stored(slot).load() != 0);
    };
    pool_.for_each(slots.count(), write_slot, progress);
  }

  const ChunkSource& source_;
  ChunkSink& sink_;
  const CopyNeeds& needs_;
  ArrayLayout written_;
  Gaps gaps_;
  CopyPlan plan_;
  ChunkPool pool_;
  Buffer tile_;
  Buffer marks_;
  std::atomic<std::size_t> absent_ = 0;
};

}  // namespace

Bytes CopyNeeds::least_memory() const {
  return workspace_for(*this).cost() +
         (chunk == stored.chunk ? 0 : tile_cost(written().chunk_bytes(), 1) + 2 * page_size());
}

std::size_t copy_array(const ChunkSource& source, ChunkSink& sink, const CopyNeeds& needs, Gaps gaps,
                       const CopyContext& context) {
  const ArrayLayout& stored = needs.stored;
  const Bytes memory = context.budget.limit() - context.budget.leased();
  const CopyPlan direct = plan_copy(needs, context);
  if (!context.spill_folder.empty() && !direct.tile.empty() &&
      decodings(stored, direct.tile) > most_decodings) {
    const ArrayLayout between{stored.extent, intermediate_chunk(stored, needs.chunk, direct.room),
                              stored.sample};
    const CopyNeeds out{stored, needs.decoding, between.chunk, {}};
    const CopyNeeds back{between, {}, needs.chunk, needs.encoding};
    if (std::max(out.least_memory(), back.least_memory()) + SpilledArray::cost(between) <= memory) {
      SpilledArray spilled(between, context.spill_folder, context.budget);
      const std::size_t absent =
          Copier(source, spilled, out, gaps, context).run(context.progress.part(0, 0.5));
      Copier(spilled, sink, back, gaps, context).run(context.progress.part(0.5, 1));
      return absent;
    }
  }
  return Copier(source, sink, needs, gaps, context).run(context.progress);
}

}  // namespace sinoflow::inline formats
