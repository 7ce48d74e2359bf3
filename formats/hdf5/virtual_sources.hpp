#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "formats/hdf5/dataset.hpp"

namespace sinoflow::hdf5 {

/// Along one axis: `count` runs of `block` indices, `stride` apart.
struct Runs {
  static constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

  std::size_t start = 0;
  std::size_t stride = 1;
  std::size_t count = 1;
  std::size_t block = 1;

  /// From the first index to past the last, within an axis of `length`.
  Range bounds(std::size_t length) const;
  bool is_unbroken() const { return count == 1 || stride == block; }
  /// How many of its indices come before `index`, or nothing if that is not one of them.
  std::optional<std::size_t> ordinal_of(std::size_t index) const;
  std::size_t index_of(std::size_t ordinal) const;
};

/// One mapping of a virtual dataset.
struct VirtualSource {
  std::string file;
  std::string dataset;
  /// An entry for each axis of the virtual dataset, and of the source. `from` is empty for all of the source.
  std::vector<Runs> to;
  std::vector<Runs> from;
  /// False where either selection is more intricate than that, so that `to` and `from` are only their bounds.
  bool regular = true;
};

/// In the file's order, in which a later one hides an earlier. Numbered names ("%b") are spelt out.
std::vector<VirtualSource> sources_of(const Dataset& mapped);

/// Refuses a source that is missing, where the library would give the fill value without a word.
Dataset open_source(const Dataset& mapped, const VirtualSource& source);

/// What the library needs in order to read a dataset itself.
struct LibraryNeeds {
  std::size_t datasets = 0;
  /// Decoded. 0 where no chunk has a filter.
  Bytes largest_filtered_chunk = 0;

  /// It holds a chunk as stored, decodes it into a buffer that it doubles until it fits, and converts its
  /// type.
  Bytes decoding_bytes() const { return 4 * largest_filtered_chunk + 2_MiB; }
  /// A source stays open from its first use, with its file and that file's metadata cache.
  Bytes open_bytes() const { return datasets * 1_MiB; }
};

/// Refuses a dataset with any part that was never written or whose source is missing. Of a virtual dataset,
/// only the sources that reach into `within` on `axis` count.
LibraryNeeds require_written(const Dataset& dataset, std::size_t axis = 0,
                             Range within = {0, Runs::unlimited});

/// Refuses virtual datasets that are nested more deeply than any real ones.
void require_shallow(const Dataset& mapped, int depth);

}  // namespace sinoflow::hdf5
