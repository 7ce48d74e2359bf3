#pragma once

#include <cmath>
#include <filesystem>
#include <string_view>

#include "formats/arrays/samples.hpp"
#include "runtime/core/quantity.hpp"

namespace sinoflow::inline formats {

/// What a header records of a frame. Each is NaN where it does not.
struct FrameRecord {
  double count_time = NAN;
  double ring_current = NAN;
  double degrees = NAN;
  /// The exposures that were added up.
  double summed = NAN;
};

/// Frames that follow a header, uncompressed and without a gap.
struct PlainImage {
  Shape shape;
  SampleType sample;
  /// Of the first pixel in the file.
  Bytes offset = 0;
  Packing packing;
  FrameRecord record;
};

// Each throws an Error that continues a sentence whose subject is the file.

/// `start` is the start of a file in the ESRF Data Format, with all of its header.
PlainImage parse_edf_header(std::string_view start);
PlainImage read_edf_header(const std::filesystem::path& file);

/// Of the first part of a FITS file that holds an image.
PlainImage read_fits_header(const std::filesystem::path& file);

}  // namespace sinoflow::inline formats
