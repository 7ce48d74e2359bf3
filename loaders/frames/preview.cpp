#include "loaders/frames/preview.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow {
namespace {

std::size_t anchor_of(const Bound& bound, std::size_t length) {
  switch (bound.anchor) {
    case Bound::Anchor::index: return bound.index;
    case Bound::Anchor::begin: return 0;
    case Bound::Anchor::mid: return length == 2 ? 1 : (length - 1) / 2;
    default: return length;
  }
}

Range middle_of(std::size_t length) {
  if (length <= 3) return {0, length};
  return {length / 2 - (length % 2 == 0 ? 2 : 1), length / 2 + 1};
}

}  // namespace

Range resolve(const AxisPreview& axis, std::size_t length, std::string_view noun,
              std::vector<std::string>& warnings) {
  if (axis.middle) return middle_of(length);
  const auto place = [&](const Bound& bound, std::string_view verb) {
    const std::size_t anchor = anchor_of(bound, length);
    if (anchor > length) {
      throw Error(
          fmt::format("{} {} at {}, but the scan has {}", axis.subject, verb, anchor, counted(length, noun)),
          fmt::format("Use an index from 0 to {}, or null for the edge.", length));
    }
    const std::int64_t sum = static_cast<std::int64_t>(anchor) + bound.offset;
    const std::int64_t clamped = std::clamp<std::int64_t>(sum, 0, static_cast<std::int64_t>(length));
    if (clamped != sum) {
      warnings.push_back(fmt::format("{} {} at {} with its offset, outside the scan's {}; {} is used",
                                     axis.subject, verb, sum, counted(length, noun), clamped));
    }
    return static_cast<std::size_t>(clamped);
  };
  const Range range{place(axis.start, "starts"), place(axis.stop, "stops")};
  if (range.end <= range.begin) {
    throw Error(fmt::format("{} is empty: it starts at {} and stops at {}, of {}", axis.subject, range.begin,
                            range.end, counted(length, noun)),
                "The stop must be more than the start, and is not itself loaded.");
  }
  return range;
}

}  // namespace sinoflow
