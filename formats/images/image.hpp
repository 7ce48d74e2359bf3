#pragma once

#include <span>

#include "runtime/core/function_ref.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::inline formats {

/// A grey image in memory that someone else owns. Its rows follow each other without a gap, top first.
struct Image {
  const std::byte* pixels = nullptr;
  DType dtype = DType::u8;
  std::size_t height = 0;
  std::size_t width = 0;

  Bytes row_bytes() const { return width * size_of(dtype); }
  Bytes bytes() const { return height * row_bytes(); }
};

/// Takes the next bytes of a file. What it throws passes through the encoder.
using ByteOutput = FunctionRef<void(std::span<const std::byte>)>;

/// What encoding an image will take, known from its size and type alone.
struct EncodingCost {
  /// False where the format cannot hold so large an image.
  bool possible = true;
  /// An upper bound on the file's size.
  Bytes file = 0;
  /// An upper bound on what the encoder allocates.
  Bytes memory = 0;
};

}  // namespace sinoflow::inline formats
