#pragma once

#include "formats/tiff/file.hpp"
#include "formats/tiff/pages.hpp"

namespace sinoflow::tiff {

/// What one directory says of its image.
struct Directory {
  /// But for its `file` and `number`.
  Page page;
  std::size_t rows = 0;
  std::size_t columns = 0;
  SampleType sample;

  Bytes frame_bytes() const { return rows * columns * sample.size; }
};

/// Whether the current directory is marked as a thumbnail or a mask.
bool is_auxiliary(const File& file);

/// Reads the current directory. For what cannot be read rightly, it throws an `Error` that continues a
/// sentence whose subject is the page.
Directory read_directory(const File& file);

}  // namespace sinoflow::tiff
