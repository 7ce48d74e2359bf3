// What the JSON documents of Zarr 2 and 3 say. Nothing here touches a file.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/arrays/chunks.hpp"
#include "formats/codecs/filters.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow::inline formats::zarr {

inline constexpr std::array<std::string_view, 5> document_names{"zarr.json", ".zarray", ".zgroup", ".zattrs",
                                                                ".zmetadata"};

// Limits on what a store declares, all well above real use.
constexpr Bytes largest_document = 16_MiB;
constexpr std::size_t most_axes = 32;
constexpr std::size_t most_values = std::size_t{1} << 56U;
constexpr Bytes largest_chunk = Bytes{1} << 36U;
constexpr std::size_t most_chunks_in_shard = std::size_t{1} << 22U;
constexpr std::size_t most_codecs = 8;

/// Zarr also has texts that each have their own length.
constexpr SampleType variable_text{SampleType::Kind::text, 0};

/// Several chunks in one file, with an index of their places.
struct Sharding {
  /// The chunks of a shard along each axis.
  Extent chunks;
  bool index_at_end = true;
  bool index_swapped = false;
  bool index_has_checksum = false;
};

struct ArrayMetadata {
  /// Empty for a scalar.
  Extent extent;
  /// In a sharded array, the inner chunk.
  Extent chunk;
  SampleType type;
  /// The array's axes in the order in which a chunk stores them, the slowest first.
  Extent order;
  /// In the order in which they were applied.
  std::vector<AppliedFilter> codecs;
  std::optional<Sharding> sharding;
  /// Whether the key of a chunk starts with "c".
  bool prefixed_keys = false;
  char separator = '.';
  /// A number's bytes in this machine's order, or UTF-8 text.
  std::string fill;
  /// The same as it was written, for a copy to keep.
  Value written_fill;
  /// Zarr 3's `dimension_names`, where all axes have one.
  std::vector<std::string> axes;
};

struct Node {
  /// Nothing for a group.
  std::optional<ArrayMetadata> array;
  /// A map.
  Value attributes;
};

// Each throws an `Error` that gives the cause, to follow the name of the file.

/// `zarr.json`.
Node parse_node(std::string_view text);
/// `.zarray`.
ArrayMetadata parse_v2_array(std::string_view text);
/// `.zgroup`.
void parse_v2_group(std::string_view text);
/// Any JSON object, such as `.zattrs`.
Value parse_map(std::string_view text);

}  // namespace sinoflow::inline formats::zarr
