#include "methods/reconstruct/slice_region.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/core/error.hpp"

namespace sinoflow::methods {
namespace {

bool is_null_or_map_of(const Value& value, std::string_view one_key, std::string_view other_key) {
  if (value.kind() != Value::Kind::map) return value.is_null();
  return std::ranges::all_of(
      value.map(), [&](const Value::Entry& entry) { return entry.key == one_key || entry.key == other_key; });
}

}  // namespace

void SliceRegion::declare(Parameters& parameters) {
  parameters
      .add_custom("region", "null or a map such as {x: {start: 10, stop: 90}, y: {start: 0, stop: 50}}",
                  Value(),
                  "The columns x and the rows y of the slice that are kept, without the stop; null is all.",
                  [this](const Value& value) {
                    return is_null_or_map_of(value, "x", "y") && store(value.at_or_null("x"), x_) &&
                           store(value.at_or_null("y"), y_);
                  })
      .in("voxels");
}

bool SliceRegion::store(const Value& value, Span& span) {
  const auto store_end = [&](const char* key, std::optional<std::size_t>& end) {
    const Value& given = value.at_or_null(key);
    const bool is_index = given.kind() == Value::Kind::integer && given.integer() >= 0;
    end = is_index ? std::optional<std::size_t>(given.integer()) : std::nullopt;
    return is_index || given.is_null();
  };
  return is_null_or_map_of(value, "start", "stop") && store_end("start", span.start) &&
         store_end("stop", span.stop);
}

Range SliceRegion::resolve(const char* axis, const Span& span, std::size_t length) {
  const Range range{span.start.value_or(0), span.stop.value_or(length)};
  if (range.begin < range.end && range.end <= length) return range;
  throw ParameterError(
      "region",
      fmt::format("has {} from {} to {}, but the slice's side is {}", axis, range.begin, range.end, length),
      "Give a start below the stop, and a stop of at most the side. They count the slice's own "
      "voxels, after any binning.");
}

SliceGeometry SliceRegion::of(const SliceGeometry& slice) const {
  return slice.region(resolve("y", y_, slice.rows), resolve("x", x_, slice.columns));
}

}  // namespace sinoflow::methods
