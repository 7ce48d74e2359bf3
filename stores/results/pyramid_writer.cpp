#include "stores/results/pyramid_writer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "formats/objects/folder_store.hpp"
#include "formats/zarr/shards.hpp"
#include "formats/zarr/writer.hpp"

namespace sinoflow::stores {
namespace {

/// Fills one line of the next level with the means of 2 x 2 x 2 values from four lines of `columns`.
/// Integers are rounded to the nearest, and ties to even. At an odd edge the mean is of the values that
/// exist, for which the caller names the same line twice.
template <class T>
void halve_lines(const std::array<const std::byte*, 4>& lines, std::size_t columns, T* means) {
  const auto mean_of = [lines](std::size_t left, std::size_t right) {
    double sum = 0;  // Exact for integers, and beyond overflow for float32.
    for (const std::byte* line : lines) {
      const T* values = reinterpret_cast<const T*>(line);
      sum += static_cast<double>(values[left]) + static_cast<double>(values[right]);
    }
    return static_cast<T>(std::is_integral_v<T> ? std::rint(sum / 8) : sum / 8);
  };
  for (std::size_t x = 0; x < columns / 2; ++x) means[x] = mean_of(2 * x, 2 * x + 1);
  if (columns % 2 != 0) means[columns / 2] = mean_of(columns - 1, columns - 1);
}

Bytes ring_bytes(const Pyramid& pyramid, std::size_t level) {
  return pyramid.held_slices(level) * pyramid.slice_bytes(level);
}

/// Enough for any level: a codec may choose a method that needs more memory for a smaller chunk.
WorkspaceNeeds workspace_for(const Pyramid& pyramid, const Compression& compression) {
  WorkspaceNeeds workspace;
  for (std::size_t level = 0; level < pyramid.levels.size(); ++level) {
    workspace.values = std::max(workspace.values, pyramid.levels[level].chunk_bytes());
    workspace.coding = workspace.coding.or_else(
        zarr::shard_encoding_bytes(pyramid.levels[level], pyramid.inner[level], compression));
  }
  return workspace;
}

}  // namespace

Staging PyramidWriter::staging(const Pyramid& pyramid, const Compression& compression) {
  Staging staging = Staging::for_each_task(workspace_for(pyramid, compression).cost());
  for (std::size_t level = 0; level < pyramid.levels.size(); ++level)
    staging.shared += Buffer::cost(ring_bytes(pyramid, level));
  return staging;
}

PyramidWriter::PyramidWriter(const Draft& draft, int zarr_format, Pyramid pyramid,
                             const Compression& compression, const std::optional<RemoteResult>& remote,
                             MemoryBudget& budget, Workers& workers)
    : FolderSink(draft),
      pyramid_(std::move(pyramid)),
      store_(remote ? remote->open(folder()) : std::make_unique<FolderStore>(folder())),
      workers_(workers),
      pool_(budget, workspace_for(pyramid_, compression)) {
  for (std::size_t level = 0; level < pyramid_.levels.size(); ++level) {
    sinks_.push_back(
        ZarrWriter(*store_, zarr_format)
            .chunks_of(std::to_string(level), pyramid_.levels[level], compression, pyramid_.inner[level]));
    rings_.emplace_back(budget, owners::io_staging, ring_bytes(pyramid_, level));
  }
}

void PyramidWriter::write(const ConstBlock& block) {
  // The layers that lie wholly in the block go straight from there, all at once.
  const ArrayLayout& finest = pyramid_.levels[0];
  const std::size_t depth = finest.chunk[0];
  const bool is_end = block.slices.end == finest.extent[0];
  const Range direct = block.slices.overlap(
      {round_up(block.slices.begin, depth), is_end ? block.slices.end : round_down(block.slices.end, depth)});
  if (!direct.empty()) {
    write_layers(0, {direct.begin / depth, divide_up(direct.end, depth)},
                 [&](std::size_t slice) { return block.slice(slice).data(); });
  }
  for (std::size_t slice = block.slices.begin; slice < block.slices.end; ++slice) {
    if (!direct.contains(slice) || pyramid_.levels.size() > 1)
      hold_slice(slice, block.slice(slice), direct.contains(slice));
  }
}

void PyramidWriter::hold_slice(std::size_t slice, std::span<const std::byte> values, bool is_written) {
  const std::size_t lines = pyramid_.levels[0].extent[1];
  const Bytes line_bytes = values.size() / lines;
  workers_.for_each(lines, [&](std::size_t y, std::size_t /*worker*/) {
    std::memcpy(line(0, slice, y), values.data() + y * line_bytes, line_bytes);
  });
  for (std::size_t level = 0;; ++level, slice /= 2) {
    const ArrayLayout& layout = pyramid_.levels[level];
    const bool is_last = slice + 1 == layout.extent[0];
    const std::size_t layer = slice / layout.chunk[0];
    if ((level > 0 || !is_written) && (is_last || (slice + 1) % layout.chunk[0] == 0))
      write_layers(level, {layer, layer + 1}, [&](std::size_t held) { return line(level, held, 0); });
    const bool completes_pair = is_last || slice % 2 == 1;
    if (!completes_pair || level + 1 == pyramid_.levels.size()) return;
    halve(level, slice);
  }
}

std::byte* PyramidWriter::line(std::size_t level, std::size_t slice, std::size_t y) const {
  const Extent& extent = pyramid_.levels[level].extent;
  const std::size_t place = slice % pyramid_.held_slices(level);
  return rings_[level].data() + (place * extent[1] + y) * extent[2] * size_of(pyramid_.dtype);
}

void PyramidWriter::halve(std::size_t level, std::size_t last) {
  const Extent& extent = pyramid_.levels[level].extent;
  const std::size_t first = round_down(last, 2);
  workers_.for_each(divide_up(extent[1], 2), [&](std::size_t y, std::size_t /*worker*/) {
    const std::size_t upper = 2 * y;
    const std::size_t lower = std::min(upper + 1, extent[1] - 1);
    with_type(pyramid_.dtype, [&]<class T>(T /*zero*/) {
      halve_lines({line(level, first, upper), line(level, first, lower), line(level, last, upper),
                   line(level, last, lower)},
                  extent[2], reinterpret_cast<T*>(line(level + 1, last / 2, y)));
    });
  });
}

void PyramidWriter::write_layers(std::size_t level, Range layers,
                                 FunctionRef<const std::byte*(std::size_t)> slice_at) {
  const ArrayLayout& layout = pyramid_.levels[level];
  Box chunks = layout.grid();
  chunks.corner[0] = layers.begin;
  chunks.size[0] = layers.size();
  pool_.for_each(chunks.count(), [&](std::size_t number, const Workspace& workspace) {
    const Extent index = chunks.index(number);
    const std::span<std::byte> chunk = workspace.values.first(layout.chunk_bytes());
    const Box covered = layout.covered_by(index);
    // What reaches past the array is stored too, and must not depend on what this workspace held before.
    if (covered.size != layout.chunk) std::ranges::fill(chunk, std::byte{});
    for (std::size_t slice = covered.corner[0]; slice < covered.corner[0] + covered.size[0]; ++slice) {
      const Box plane{{slice, 0, 0}, {1, layout.extent[1], layout.extent[2]}};
      copy_part(covered.overlap(plane), layout.sample.size, plane, slice_at(slice),
                Box::of_chunk(index, layout.chunk), chunk.data());
    }
    sinks_[level]->write(index, chunk, workspace.scratch);
  });
}

}  // namespace sinoflow::stores
