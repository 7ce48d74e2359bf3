#pragma once

#include "formats/tiff/file.hpp"
#include "formats/tiff/pages.hpp"

namespace sinoflow::inline formats::tiff {

/// What one directory says of its image.
struct Directory {
  /// But for its `file` and `number`.
  Page page;
  std::size_t rows = 0;
  std::size_t columns = 0;
  SampleType sample;

  Bytes frame_bytes() const { return rows * columns * sample.size; }
};

/// What ImageJ, OME, MetaMorph or tifffile say of a whole file in its first directory.
struct Description {
  /// They can write one directory for many frames that follow each other. This is how many it stands for, if
  /// it is the only one.
  std::size_t frames = 1;
  /// tifffile calls the only axis of a stack that, so this alone is no fault.
  std::size_t channels = 1;
  std::string imagej_text;
};

/// Refuses pages that run along more than one axis, with an `Error` that continues a sentence whose subject
/// is the page.
Description read_description(const File& file);

/// Whether the current directory is marked as a thumbnail or a mask.
bool is_auxiliary(const File& file);

/// Reads the current directory. For what cannot be read rightly, it throws an `Error` that continues a
/// sentence whose subject is the page.
Directory read_directory(const File& file);

}  // namespace sinoflow::inline formats::tiff
