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

}  // namespace sinoflow::loaders
