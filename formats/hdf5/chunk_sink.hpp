#pragma once

#include <memory>
#include <mutex>

#include "formats/arrays/chunked_array.hpp"
#include "formats/hdf5/library.hpp"

namespace sinoflow::hdf5 {

/// Sends what the library has written to a file on to the disk, and drops it from the page cache.
class WriteBehind {
 public:
  /// Call it without the `Lock`. It waits while the disk is two windows behind.
  void note_written(int descriptor, Bytes size, const std::string& what);

 private:
  std::mutex mutex_;
  Bytes unflushed_ = 0;
};

/// Writes the chunks of a dataset whose filter `declare_filter` has set. Its errors start with `what`.
std::unique_ptr<ChunkSink> sink_for(Handle dataset, const ArrayLayout& layout, const Compression& compression,
                                    WriteBehind& behind, const std::string& what);

}  // namespace sinoflow::hdf5
