// What a file holds besides large arrays: its objects, their attributes, and small datasets of other types.
#pragma once

#include "formats/hdf5/file.hpp"

namespace sinoflow::inline formats::hdf5 {

/// Of what is read whole. A text of variable length counts as 16 bytes.
inline constexpr Bytes largest_whole_read = 4_MiB;

struct Object {
  bool is_group = false;
  /// The same for all paths that lead to it, through whatever links.
  std::string identity;
};

/// Throws an Error that says why, where `path` leads to no group or dataset.
Object object_at(const File& file, const std::string& path);

/// All values of an attribute or a small dataset, the last axis fastest.
struct Contents {
  /// An enumeration comes as its integers, and a float of an unusual width as the next usual one.
  enum class Kind : std::uint8_t { numbers, booleans, enumeration, widened, texts };

  Kind kind = Kind::numbers;
  Extent extent;
  SampleType sample;
  std::vector<std::byte> values;
  /// In UTF-8 and without padding. What was no UTF-8 is taken for Latin-1.
  std::vector<std::string> texts;
};

std::vector<std::string> attribute_names(const File& file, const std::string& path);

// For any other type, these two throw an Error that continues the sentence "it is left out: ...".

Contents read_attribute(const File& file, const std::string& path, const std::string& name);
Contents read_whole(const File& file, const std::string& path);

/// Nothing where the object has no such attribute, or one of any other type.
std::optional<Contents> find_attribute(const File& file, const std::string& path, const std::string& name);

}  // namespace sinoflow::inline formats::hdf5
