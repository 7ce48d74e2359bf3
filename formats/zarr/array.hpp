#pragma once

#include <filesystem>
#include <memory>

#include "formats/zarr/chunks.hpp"

namespace sinoflow::zarr {

/// An array whose metadata have been read and checked. It holds no file open.
class Array {
 public:
  /// `name` is for messages.
  Array(std::filesystem::path folder, std::string name, ArrayMetadata metadata, Value attributes);

  const std::string& name() const { return name_; }
  const ArrayMetadata& metadata() const { return metadata_; }
  /// Empty for a scalar.
  const Extent& extent() const { return metadata_.extent; }
  /// The number of values.
  std::size_t size() const;
  /// A map.
  const Value& attributes() const { return attributes_; }
  bool is_numeric() const { return metadata_.type.is_numeric(); }

  /// Refuses texts of variable length. The result outlives this. A scalar has a layout without axes.
  std::unique_ptr<ChunkSource> chunks(Items items = Items::as_numbers) const;

  /// Whether it holds text, in few enough values for `texts`.
  bool is_short_text() const;
  /// All values of a small array of text, in UTF-8 and without padding.
  std::vector<std::string> texts() const;

 private:
  std::filesystem::path folder_;
  std::string name_;
  ArrayMetadata metadata_;
  Value attributes_;
};

}  // namespace sinoflow::zarr
