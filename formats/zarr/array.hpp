#pragma once

#include <memory>

#include "formats/arrays/samples.hpp"
#include "formats/objects/object_store.hpp"
#include "formats/zarr/metadata.hpp"

namespace sinoflow::inline formats::zarr {

/// An array whose metadata have been read and checked.
struct Array {
  std::shared_ptr<const ObjectStore> store;
  /// Of its keys: empty, or ending in a slash.
  std::string prefix;
  /// For messages.
  std::string name;
  ArrayMetadata metadata;
};

/// Refuses texts of variable length. Chunks come with the array's last axis fastest. A scalar has a layout
/// without axes.
std::unique_ptr<ChunkSource> open_chunks(const Array& array, Items items = Items::as_numbers);

/// Whether it holds text, in few enough values for `read_texts`.
bool is_short_text(const ArrayMetadata& array);
/// All values of a small array of text, in UTF-8 and without padding.
std::vector<std::string> read_texts(const Array& array);

}  // namespace sinoflow::inline formats::zarr
