// The steps from bytes to bytes that HDF5 calls filters, and Zarr filters or codecs.
// For a damaged chunk these throw an `Error` that continues the sentence "the chunk is damaged: ...".
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "formats/arrays/samples.hpp"

namespace sinoflow::inline formats {

enum class Filter : std::uint8_t {
  deflate,
  shuffle,
  fletcher32,
  lzf,
  blosc,
  lz4,
  zstd,
  bitshuffle,
  bitshuffle_lz4,
  bitshuffle_zstd,
  // Only Zarr has the rest. Its zlib is HDF5's deflate, but the two frame LZ4 differently.
  gzip,
  zlib,
  crc32c,
  numcodecs_lz4,
  delta
};

/// As its format names it.
std::string_view name_of(Filter filter);

/// A filter with the settings that a chunk does not state itself.
struct AppliedFilter {
  Filter kind = Filter::deflate;
  /// The samples in a block of bitshuffle, or 0 for its default.
  std::uint32_t block = 0;
  /// The size of a shuffle's elements, or 0 for that of a sample.
  Bytes element = 0;
  /// A delta's `dtype` and `astype`.
  SampleType values;
  SampleType differences;

  operator Filter() const { return kind; }
  bool is_checksum() const { return kind == Filter::fletcher32 || kind == Filter::crc32c; }
};

/// What `stored` decodes to, for a filter that HDF5 itself would need a plugin for.
Bytes declared_size(Filter filter, std::span<const std::byte> stored);

/// For all but checksums. Returns the bytes made in `room`. `element` is the size of a sample.
Bytes undo_filter(const AppliedFilter& filter, Bytes element, std::span<const std::byte> stored,
                  std::span<std::byte> room);

/// What that allocates by itself, for a chunk of `plain` bytes.
Bytes filter_bytes(const AppliedFilter& filter, Bytes element, Bytes plain);

}  // namespace sinoflow::inline formats
