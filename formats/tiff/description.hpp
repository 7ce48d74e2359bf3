#pragma once

#include "formats/tiff/file.hpp"

namespace sinoflow::tiff {

/// What ImageJ, OME, MetaMorph or tifffile say of a whole file in its first directory.
struct Description {
  /// They can write one directory for many frames that follow each other. This is how many it stands for, if
  /// it is the only one.
  std::size_t frames = 1;
  /// tifffile calls the only axis of a stack that, so this alone is no fault.
  std::size_t channels = 1;
};

/// Refuses pages that run along more than one axis, with an `Error` that continues a sentence whose subject
/// is the page.
Description read_description(const File& file);

}  // namespace sinoflow::tiff
