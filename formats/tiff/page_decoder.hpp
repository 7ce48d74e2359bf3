#pragma once

#include "formats/tiff/pages.hpp"
#include "runtime/core/function_ref.hpp"

namespace sinoflow::tiff {

/// What `decode_page` needs, for any of the pages that were included.
struct DecodingBytes {
  Bytes scratch = 0;
  /// What the libraries allocate by themselves.
  Bytes codec = 0;

  void include(const Pages& stack, const Page& page);
};

/// Takes a row, its first column, and the samples from there on in this machine's byte order.
using LineTaker = FunctionRef<void(std::size_t, std::size_t, std::span<const std::byte>)>;

/// Decodes each strip or tile that holds some of these rows and columns, and hands over what it has of them.
/// It is for a page that is not one run. Many threads may call it at once, and it leaves no file open.
void decode_page(const Pages& stack, const Page& page, Range rows, Range columns,
                 std::span<std::byte> scratch, LineTaker take);

}  // namespace sinoflow::tiff
