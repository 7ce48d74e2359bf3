#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/codecs/compression.hpp"
#include "formats/objects/object_store.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow::inline formats {

/// Writes a Zarr hierarchy into a draft, which the caller publishes after the last chunk.
///
/// A path is as "entry/data/data", with or without a leading slash, and "" is the root. Each node is added
/// once, the root and every other group too. A name that Zarr cannot hold, such as "..", is an Error.
/// JSON has no NaN or infinity: in attributes they become the texts "NaN", "Infinity" and "-Infinity".
class ZarrWriter {
 public:
  /// `format` is 2 or 3. The store outlives the writer and its sinks.
  ZarrWriter(ObjectStore& store, int format) : store_(store), format_(format) {}

  void add_group(const std::string& path, const Value::Map& attributes = {});

  /// A scalar has an empty extent, chunk and index. The fill value is 0 unless one is given.
  /// `axes` names all axes, or none. With `inner` chunks, those of `layout` are shards.
  std::unique_ptr<ChunkSink> add_array(const std::string& path, const ArrayLayout& layout,
                                       const Compression& compression, const Value::Map& attributes = {},
                                       const std::vector<std::string>& axes = {},
                                       const std::optional<Value>& fill = std::nullopt,
                                       const Extent& inner = {});

  /// For more chunks of an array that has been added, perhaps by another writer.
  std::unique_ptr<ChunkSink> chunks_of(const std::string& path, const ArrayLayout& layout,
                                       const Compression& compression, const Extent& inner = {});

  /// A small array of UTF-8 texts of any lengths, whole: one uncompressed chunk, coded as "vlen-utf8".
  void add_text_array(const std::string& path, const Extent& extent, const std::vector<std::string>& texts,
                      const Value::Map& attributes = {});

 private:
  ObjectStore& store_;
  int format_;
};

/// Refuses a name that Zarr cannot hold.
void require_zarr_path(const std::string& path);

/// The file of a chunk, within the folder of its array.
std::string zarr_chunk_key(int format, const Extent& index);

}  // namespace sinoflow::inline formats
