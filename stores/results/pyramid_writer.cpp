#include "stores/results/pyramid_writer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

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
  WorkspaceNeeds workspace{.values = pyramid.levels[0].chunk_bytes()};
  for (const ArrayLayout& level : pyramid.levels)
    workspace.coding = workspace.coding.or_else(encoding_bytes(level, compression));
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
                             const Compression& compression, MemoryBudget& budget, Workers& workers)
    : FolderSink(draft),
      pyramid_(std::move(pyramid)),
      workers_(workers),
      pool_(budget, workspace_for(pyramid_, compression)) {
  for (std::size_t level = 0; level < pyramid_.levels.size(); ++level) {
    sinks_.push_back(ZarrWriter(folder(), zarr_format)
                         .chunks_of(std::to_string(level), pyramid_.levels[level], compression));
    rings_.emplace_back(budget, owners::io_staging, ring_bytes(pyramid_, level));
  }
}

void PyramidWriter::write(const ConstBlock& block) {
  for (std::size_t slice = block.slices.begin; slice < block.slices.end; ++slice)
    write_slice(slice, block.slice(slice));
}

void PyramidWriter::write_slice(std::size_t slice, std::span<const std::byte> values) {
  const std::size_t lines = pyramid_.levels[0].extent[1];
  const Bytes line_bytes = values.size() / lines;
  workers_.for_each(lines, [&](std::size_t y, std::size_t /*worker*/) {
    std::memcpy(line(0, slice, y), values.data() + y * line_bytes, line_bytes);
  });
  for (std::size_t level = 0;; ++level, slice /= 2) {
    const ArrayLayout& layout = pyramid_.levels[level];
    const bool is_last = slice + 1 == layout.extent[0];
    if (is_last || (slice + 1) % layout.chunk[0] == 0) write_layer(level, slice / layout.chunk[0]);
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

void PyramidWriter::write_layer(std::size_t level, std::size_t layer) {
  const ArrayLayout& layout = pyramid_.levels[level];
  Box chunks = layout.grid();
  chunks.corner[0] = layer;
  chunks.size[0] = 1;
  pool_.for_each(chunks.count(), [&](std::size_t number, const Workspace& workspace) {
    const Extent index = chunks.index(number);
    const std::span<std::byte> chunk = workspace.values.first(layout.chunk_bytes());
    gather(level, index, chunk);
    sinks_[level]->write(index, chunk, workspace.scratch);
  });
}

void PyramidWriter::gather(std::size_t level, const Extent& index, std::span<std::byte> chunk) const {
  const ArrayLayout& layout = pyramid_.levels[level];
  const Box covered = layout.covered_by(index);
  // What reaches past the array is stored too, and must not depend on what this worker did before.
  if (covered.size != layout.chunk) std::ranges::fill(chunk, std::byte{});
  // The ring is a multiple of a layer, so it holds this one unbroken.
  const Box layer{{covered.corner[0], 0, 0}, {layout.chunk[0], layout.extent[1], layout.extent[2]}};
  copy_part(covered, layout.sample.size, layer, line(level, covered.corner[0], 0),
            Box::of_chunk(index, layout.chunk), chunk.data());
}

}  // namespace sinoflow::stores
