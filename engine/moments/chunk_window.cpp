#include "engine/moments/chunk_window.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <type_traits>

namespace sinoflow::engine::moments {
namespace {

/// Rows of positions within one chunk. The strides count values.
struct Patch {
  std::size_t rows;
  std::size_t row_stride;
  std::size_t width;
  std::size_t position_stride;
};

template <class Sample>
void widen_run(const Sample* run, std::size_t count, double* samples) {
  if constexpr (std::is_same_v<Sample, double>) {
    std::memcpy(samples, run, count * sizeof(double));
  } else {
    constexpr std::size_t group = 16;  // Loops of a fixed length are vectorised without -O3.
    std::size_t at = 0;
    for (; at + group <= count; at += group) {
      Sample copy[group];
      std::memcpy(copy, run + at, sizeof copy);
      for (std::size_t lane = 0; lane < group; ++lane) samples[at + lane] = static_cast<double>(copy[lane]);
    }
    for (; at < count; ++at) samples[at] = static_cast<double>(run[at]);
  }
}

template <class Sample>
void widen(const std::byte* bytes, const Patch& patch, double* samples) {
  const auto* const values = reinterpret_cast<const Sample*>(bytes);
  if (patch.position_stride == 1 && patch.width > 1) {
    for (std::size_t row = 0; row < patch.rows; ++row)
      widen_run(values + row * patch.row_stride, patch.width, samples + row * strip_stride);
    return;
  }
  for (std::size_t at = 0; at < patch.width; ++at) {
    const Sample* const series = values + at * patch.position_stride;
    for (std::size_t row = 0; row < patch.rows; ++row)
      samples[row * strip_stride + at] = static_cast<double>(series[row * patch.row_stride]);
  }
}

auto widener_for(SampleType type) {
  if (type.kind == SampleType::Kind::real) return type.size == 4 ? widen<float> : widen<double>;
  const bool is_signed = type.kind == SampleType::Kind::signed_integer;
  switch (type.size) {
    case 1: return is_signed ? widen<std::int8_t> : widen<std::uint8_t>;
    case 2: return is_signed ? widen<std::int16_t> : widen<std::uint16_t>;
    case 4: return is_signed ? widen<std::int32_t> : widen<std::uint32_t>;
    default: return is_signed ? widen<std::int64_t> : widen<std::uint64_t>;
  }
}

Extent strides_of(const Extent& size) {
  Extent strides(size.size());
  std::exclusive_scan(size.rbegin(), size.rend(), strides.rbegin(), std::size_t{1}, std::multiplies());
  return strides;
}

}  // namespace

ChunkWindow::ChunkWindow(const ChunkSource& array, std::size_t axis, const Schedule& schedule,
                         MemoryBudget& budget)
    : array_(array),
      axis_(axis),
      strides_(strides_of(array.layout().chunk)),
      ring_layers_(chunks_held(array, axis, schedule)[axis]),
      slot_bytes_(slot_bytes(array)),
      slots_(budget, "decoded chunks", product(chunks_held(array, axis, schedule)) * slot_bytes_) {}

void ChunkWindow::start(const Box& tile) {
  tile_ = tile;
  grid_ = tile.chunks(array_.layout().chunk);
  run_axis_ = axis_;
  for (std::size_t axis = 0; axis < tile.size.size(); ++axis) {
    if (tile.size[axis] > 1) run_axis_ = axis;
  }
  layer_chunks_ = grid_.count();
  new_layers_ = {};
}

std::size_t ChunkWindow::extend_to(std::size_t end) {
  new_layers_ = {new_layers_.end, divide_up(end, array_.layout().chunk[axis_])};
  return new_layers_.size() * layer_chunks_;
}

std::byte* ChunkWindow::slot(std::size_t layer, std::size_t in_layer) const {
  return slots_.data() + (layer % ring_layers_ * layer_chunks_ + in_layer) * slot_bytes_;
}

void ChunkWindow::decode(std::size_t chunk, std::span<std::byte> scratch) {
  const ArrayLayout& layout = array_.layout();
  const std::size_t layer = new_layers_.begin + chunk / layer_chunks_;
  const std::size_t in_layer = chunk % layer_chunks_;
  Extent index = grid_.index(in_layer);
  index[axis_] = layer;
  if (array_.read(index, {slot(layer, in_layer), layout.chunk_bytes()},
                  scratch.first(array_.decoding().scratch)))
    return;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    if (index[axis] * layout.chunk[axis] < tile_.corner[axis]) return;  // An earlier tile has counted it.
  }
  ++absent_;
}

ChunkWindow::Run ChunkWindow::first_run(Range positions) const {
  const Extent& chunk = array_.layout().chunk;
  Run run{.width = positions.size()};
  for (std::size_t axis = chunk.size(), rest = positions.begin, chunks = 1; axis-- > 0;) {
    if (axis == axis_) continue;
    const std::size_t in_tile = rest % tile_.size[axis];
    const std::size_t index = tile_.corner[axis] + in_tile;
    const std::size_t in_chunk = index % chunk[axis];
    run.in_layer += (index / chunk[axis] - grid_.corner[axis]) * chunks;
    run.offset += in_chunk * strides_[axis];
    if (axis == run_axis_)
      run.width = std::min({run.width, tile_.size[axis] - in_tile, chunk[axis] - in_chunk});
    rest /= tile_.size[axis];
    chunks *= grid_.size[axis];
  }
  return run;
}

const std::byte* ChunkWindow::start_of(const Run& run, std::size_t row) const {
  const ArrayLayout& layout = array_.layout();
  const std::size_t depth = layout.chunk[axis_];
  return slot(row / depth, run.in_layer) + (run.offset + row % depth * strides_[axis_]) * layout.sample.size;
}

bool ChunkWindow::is_usable_in_place(Range strip, Range rows) const {
  const ArrayLayout& layout = array_.layout();
  const std::size_t depth = layout.chunk[axis_];
  if (layout.sample.kind != SampleType::Kind::real || layout.sample.size != sizeof(double)) return false;
  if (strides_[run_axis_] != 1 || strip.size() % SampleRows::group != 0) return false;
  if (rows.begin / depth != (rows.end - 1) / depth) return false;
  for (Run whole = first_run(strip); whole.width < strip.size();) {
    const Run next = first_run({strip.begin + whole.width, strip.end});
    if (next.in_layer != whole.in_layer || next.offset != whole.offset + whole.width) return false;
    whole.width += next.width;
  }
  return true;
}

void ChunkWindow::gather(Range strip, Range rows, double* samples) const {
  const std::size_t depth = array_.layout().chunk[axis_];
  const auto widen_patch = widener_for(array_.layout().sample);
  for (std::size_t position = strip.begin; position < strip.end;) {
    const Run run = first_run({position, strip.end});
    for (std::size_t row = rows.begin; row < rows.end;) {
      const Patch patch{std::min(rows.end - row, depth - row % depth), strides_[axis_], run.width,
                        strides_[run_axis_]};
      widen_patch(start_of(run, row), patch,
                  samples + (row - rows.begin) * strip_stride + (position - strip.begin));
      row += patch.rows;
    }
    position += run.width;
  }
}

Samples ChunkWindow::samples(Range strip, Range rows, double* spare) const {
  if (is_usable_in_place(strip, rows))
    return {reinterpret_cast<const double*>(start_of(first_run(strip), rows.begin)), strides_[axis_]};
  gather(strip, rows, spare);
  return {spare, strip_stride};
}

}  // namespace sinoflow::engine::moments
