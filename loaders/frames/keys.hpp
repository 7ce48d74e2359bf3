#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/core/geometry.hpp"

namespace sinoflow::loaders {

/// What a stored frame shows, by NXtomo's numbers.
enum class Key : std::int8_t {
  unwritten = -2,
  alignment = -1,
  projection = 0,
  flat = 1,
  dark = 2,
  invalid = 3
};

/// NaN is a key that was never written. `source` names the values in a refusal.
std::vector<Key> keys_from(std::span<const double> values, const std::string& source);

/// The ESRF marks alignment images only in `image_key_control`: `image_key` calls them projections.
void mark_alignment(std::span<Key> keys, const std::vector<Key>& control);

/// The frames within `range` that have `key`.
std::vector<std::size_t> frames_with(Key key, std::span<const Key> keys, Range range);

/// Whether a list of `count` has a value for each stored frame, or for each projection, with or without the
/// alignment images.
bool matches_frames(std::size_t count, std::span<const Key> keys);

/// Of such a list, the value of each stored frame; NaN where it leaves one out.
std::vector<double> by_stored_frame(const std::vector<double>& values, std::span<const Key> keys);

}  // namespace sinoflow::loaders
