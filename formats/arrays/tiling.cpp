#include "formats/arrays/tiling.hpp"

#include <algorithm>
#include <numeric>

namespace sinoflow::inline formats {
namespace {

constexpr Bytes smallest_default_chunk = 256_KiB;
constexpr Bytes largest_default_chunk = 32_MiB;
/// A slice of a stack that is smaller than this is no frame.
constexpr Bytes smallest_frame = 256;
constexpr Bytes largest_intermediate_chunk = 1_MiB;
/// More than this gains no speed.
constexpr Bytes ample_tile = 256_MiB;

/// As a real number, which cannot overflow.
double bytes_of(const Extent& box, SampleType sample) {
  return std::accumulate(
      box.begin(), box.end(), static_cast<double>(sample.size),
      [](double bytes, std::size_t length) { return bytes * static_cast<double>(length); });
}

bool fits(const Extent& box, SampleType sample, Bytes room) {
  return bytes_of(box, sample) <= static_cast<double>(room);
}

Extent within(Extent box, const Extent& extent) {
  for (std::size_t axis = 0; axis < box.size(); ++axis)
    box[axis] = std::max<std::size_t>(1, std::min(box[axis], extent[axis]));
  return box;
}

/// Halves the slowest axes first, so that lines stay whole.
Extent shrunk(Extent box, SampleType sample, Bytes room) {
  for (std::size_t& length : box) {
    while (length > 1 && !fits(box, sample, room)) length = divide_up(length, 2);
  }
  return box;
}

/// The least multiple of `written` that is one of `stored` too, or else that covers the axis.
std::size_t common_length(std::size_t stored, std::size_t written, std::size_t length) {
  return written * std::min(stored / std::gcd(stored, written), divide_up(length, written));
}

}  // namespace

Extent default_chunk(const ArrayLayout& stored) {
  Extent chunk = within(stored.chunk, stored.extent);
  for (std::size_t axis = chunk.size(); axis-- > 0;) {
    // Frames stay apart, so that one that is missing is missing in the copy too.
    if (axis == 0 && chunk.size() >= 3 && !fits(chunk, stored.sample, smallest_frame * chunk[0])) break;
    while (chunk[axis] < stored.extent[axis] && fits(chunk, stored.sample, smallest_default_chunk / 2))
      chunk[axis] = std::min(2 * chunk[axis], stored.extent[axis]);
  }
  return shrunk(chunk, stored.sample, largest_default_chunk);
}

Extent choose_tile(const ArrayLayout& stored, const Extent& chunk, Bytes room, std::size_t tasks) {
  Extent tile(chunk.size());
  for (std::size_t axis = 0; axis < tile.size(); ++axis)
    tile[axis] = common_length(stored.chunk[axis], chunk[axis], stored.extent[axis]);

  if (!fits(tile, stored.sample, room)) {
    // Each step gives up memory where that costs the fewest decodings.
    while (tile != chunk && !fits(tile, stored.sample, room)) {
      Extent best;
      for (std::size_t axis = 0; axis < tile.size(); ++axis) {
        if (tile[axis] == chunk[axis]) continue;
        Extent smaller = tile;
        smaller[axis] -= chunk[axis] * divide_up(tile[axis] / chunk[axis], 8);
        if (best.empty() || decodings(stored, smaller) < decodings(stored, best)) best = smaller;
      }
      tile = best;
    }
    return tile;
  }

  const auto keeps_all_busy = [&] {
    return std::min(product(grid_of(tile, chunk)), product(grid_of(tile, stored.chunk))) >= tasks;
  };
  for (std::size_t axis = tile.size(); axis-- > 0;) {
    while (tile[axis] < stored.extent[axis] && !keeps_all_busy()) {
      Extent larger = tile;
      larger[axis] = std::min(2 * tile[axis], round_up(stored.extent[axis], chunk[axis]));
      if (!fits(larger, stored.sample, std::min(room, ample_tile))) return tile;
      tile = larger;
    }
  }
  return tile;
}

double decodings(const ArrayLayout& stored, const Extent& tile) {
  double times = 1;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    const std::size_t length = stored.extent[axis];
    if (length == 0) return 1;
    // Each side of a tile that falls inside a stored chunk has it decoded once more.
    const std::size_t sides = divide_up(length, tile[axis]) - 1;
    const std::size_t harmless = sides / (stored.chunk[axis] / std::gcd(stored.chunk[axis], tile[axis]));
    times *= 1 + static_cast<double>(sides - harmless) /
                     static_cast<double>(divide_up(length, stored.chunk[axis]));
  }
  return times;
}

Extent intermediate_chunk(const ArrayLayout& stored, const Extent& chunk, Bytes room) {
  const Extent read = choose_tile({stored.extent, chunk, stored.sample}, stored.chunk, room / 2, 1);
  const Extent written = choose_tile(stored, chunk, room / 2, 1);
  return shrunk(within(within(read, written), stored.extent), stored.sample, largest_intermediate_chunk);
}

}  // namespace sinoflow::inline formats
