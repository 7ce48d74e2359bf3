#include "loaders/frames/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/core/error.hpp"

namespace sinoflow::loaders {

std::vector<Key> keys_from(std::span<const double> values, const std::string& source) {
  std::vector<Key> keys;
  keys.reserve(values.size());
  for (const double value : values) {
    if (std::isnan(value)) {
      keys.push_back(Key::unwritten);
    } else if (value >= -1 && value <= 3 && value == std::floor(value)) {
      keys.push_back(static_cast<Key>(static_cast<int>(value)));
    } else {
      throw Error(fmt::format("{} gives frame {} the image key {}", source, keys.size(), value),
                  "A key is 0 for a projection, 1 for a flat, 2 for a dark, or 3 for a frame to skip.");
    }
  }
  return keys;
}

void mark_alignment(std::span<Key> keys, const std::vector<Key>& control) {
  for (std::size_t frame = 0; frame < keys.size(); ++frame) {
    if (control.at(frame) == Key::alignment && keys[frame] == Key::projection) keys[frame] = Key::alignment;
  }
}

std::vector<std::size_t> frames_with(Key key, std::span<const Key> keys, Range range) {
  std::vector<std::size_t> frames;
  for (std::size_t frame = range.begin; frame < range.end; ++frame) {
    if (keys[frame] == key) frames.push_back(frame);
  }
  return frames;
}

bool matches_frames(std::size_t count, std::span<const Key> keys) {
  const std::size_t projections = std::ranges::count(keys, Key::projection);
  const std::size_t alignment = std::ranges::count(keys, Key::alignment);
  return count == keys.size() || count == projections || count == projections + alignment;
}

std::vector<double> by_stored_frame(const std::vector<double>& values, std::span<const Key> keys) {
  if (values.size() == keys.size()) return values;
  const bool lists_alignment = std::cmp_not_equal(values.size(), std::ranges::count(keys, Key::projection));
  std::vector<double> spread(keys.size(), NAN);
  auto next = values.begin();
  for (std::size_t frame = 0; frame < keys.size(); ++frame) {
    if (keys[frame] == Key::projection || (lists_alignment && keys[frame] == Key::alignment))
      spread[frame] = *next++;
  }
  return spread;
}

}  // namespace sinoflow::loaders
