#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/core/error.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow::loaders {

/// A sound file, in which `auto` finds no scan.
class NoConvention : public Error {
 public:
  using Error::Error;
};

/// What opening a scan has found out besides its layout, for `inspect` to show.
struct ScanDescription {
  /// A number as the file records it.
  struct Quantity {
    double value = 0;
    /// Empty where the file names none.
    std::string unit;
  };

  /// "HDF5", "TIFF", "Zarr 2" or "Zarr 3".
  std::string format;
  /// "NXtomo", "DXchange", or nothing.
  std::string convention;
  /// Where each part was found, under those of the keys frames, keys, angles, darks and flats that apply.
  Value::Map paths;

  /// Of the frames as stored, darks and flats included.
  std::vector<std::size_t> shape;
  /// Such as "uint16" or "big-endian int32".
  std::string type;
  /// Empty where it is contiguous.
  std::vector<std::size_t> chunks;
  /// In the order in which they were applied, such as "shuffle" and "deflate".
  std::vector<std::string> compression;

  std::size_t darks = 0;
  std::size_t flats = 0;
  /// Of "count_time" and "ring_current", those that vary.
  std::vector<std::string> exposures;
  /// "degrees", "radians" or the file's own word, as the stored angles were read.
  std::string angle_unit;
  std::optional<Quantity> pixel_size;
  std::optional<Quantity> distance;
  std::optional<Quantity> energy;
};

/// An array that may hold frames.
struct FrameCandidate {
  std::string path;
  std::vector<std::size_t> shape;
  std::string type;
  /// Lists with a value for each frame, whose names suggest that they are its image keys and its angles.
  std::optional<std::string> keys;
  std::optional<std::string> angles;
};

}  // namespace sinoflow::loaders
