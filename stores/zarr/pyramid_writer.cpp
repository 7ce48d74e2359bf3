#include "stores/zarr/pyramid_writer.hpp"

#include <algorithm>
#include <cstring>

namespace sinoflow {
namespace {

Bytes ring_bytes(const Pyramid& pyramid, std::size_t level) {
  return pyramid.held_slices(level) * pyramid.slice_bytes(level);
}

/// Enough for any level: a codec may choose a hungrier method for a smaller chunk.
EncodingBytes most_encoding_bytes(const Pyramid& pyramid, const Compression& compression) {
  EncodingBytes most;
  for (const ArrayLayout& level : pyramid.levels) {
    const EncodingBytes bytes = encoding_bytes(level, compression);
    most = {std::max(most.scratch, bytes.scratch), std::max(most.codec, bytes.codec)};
  }
  return most;
}

}  // namespace

Staging PyramidWriter::staging(const Pyramid& pyramid, const Compression& compression) {
  const EncodingBytes encoding = most_encoding_bytes(pyramid, compression);
  Staging staging{.per_worker = Buffer::cost(pyramid.levels[0].chunk_bytes()) +
                                Buffer::cost(encoding.scratch) + Buffer::cost(encoding.codec)};
  for (std::size_t level = 0; level < pyramid.levels.size(); ++level)
    staging.shared += Buffer::cost(ring_bytes(pyramid, level));
  return staging;
}

PyramidWriter::PyramidWriter(Pyramid pyramid, const Compression& compression,
                             std::vector<std::unique_ptr<ChunkSink>> sinks, MemoryBudget& budget,
                             Workers& workers)
    : pyramid_(std::move(pyramid)), sinks_(std::move(sinks)), workers_(workers) {
  for (std::size_t level = 0; level < pyramid_.levels.size(); ++level)
    rings_.emplace_back(budget, "Zarr slices", ring_bytes(pyramid_, level));
  const EncodingBytes encoding = most_encoding_bytes(pyramid_, compression);
  for (std::size_t worker = 0; worker < workers.count(); ++worker) {
    chunks_.emplace_back(budget, "Zarr chunks", pyramid_.levels[0].chunk_bytes());
    scratches_.emplace_back(budget, "Zarr chunks", encoding.scratch);
  }
  codecs_ = budget.lease("Zarr codecs", workers.count() * Buffer::cost(encoding.codec));
}

void PyramidWriter::write(std::size_t slice, std::span<const std::byte> values) {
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
    halve_lines(pyramid_.dtype,
                {line(level, first, upper), line(level, first, lower), line(level, last, upper),
                 line(level, last, lower)},
                extent[2], line(level + 1, last / 2, y));
  });
}

void PyramidWriter::write_layer(std::size_t level, std::size_t layer) {
  const ArrayLayout& layout = pyramid_.levels[level];
  const std::size_t down = divide_up(layout.extent[1], layout.chunk[1]);
  const std::size_t across = divide_up(layout.extent[2], layout.chunk[2]);
  workers_.for_each(down * across, [&](std::size_t task, std::size_t worker) {
    const Extent index{layer, task / across, task % across};
    const std::span<std::byte> chunk = chunks_[worker].bytes().first(layout.chunk_bytes());
    gather(level, index, chunk);
    sinks_[level]->write(index, chunk, scratches_[worker].bytes());
  });
}

void PyramidWriter::gather(std::size_t level, const Extent& index, std::span<std::byte> chunk) const {
  const ArrayLayout& layout = pyramid_.levels[level];
  const auto covered = [&](std::size_t axis) {
    return Range{0, layout.extent[axis]}.piece(index[axis] * layout.chunk[axis], layout.chunk[axis]);
  };
  const Range slices = covered(0);
  const Range lines = covered(1);
  const Range columns = covered(2);
  const Bytes sample = layout.sample.size;
  // What reaches past the array is stored too, and must not depend on what this worker did before.
  if (slices.size() * lines.size() * columns.size() * sample < chunk.size())
    std::memset(chunk.data(), 0, chunk.size());
  for (std::size_t z = 0; z < slices.size(); ++z) {
    for (std::size_t y = 0; y < lines.size(); ++y) {
      std::memcpy(chunk.data() + (z * layout.chunk[1] + y) * layout.chunk[2] * sample,
                  line(level, slices.begin + z, lines.begin + y) + columns.begin * sample,
                  columns.size() * sample);
    }
  }
}

}  // namespace sinoflow
