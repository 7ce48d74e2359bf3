#pragma once

#include <array>
#include <cstdio>
#include <exception>

#include "formats/images/image.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats {

/// Carries bytes and failures out of a C library's callbacks, through which no exception may pass.
class CodecRelay {
 public:
  explicit CodecRelay(ByteOutput output) : output_(output) {}

  /// False where the output has failed.
  bool pass_on(const void* bytes, Bytes size) noexcept {
    try {
      output_({static_cast<const std::byte*>(bytes), size});
      return true;
    } catch (...) {
      failure_ = std::current_exception();
      return false;
    }
  }

  void note(const char* message) noexcept { std::snprintf(message_.data(), message_.size(), "%s", message); }

  /// Once the library has given up: throws what the output threw, or else what the library said.
  [[noreturn]] void fail(const std::string& format) const {
    if (failure_) std::rethrow_exception(failure_);
    throw Error("cannot encode an image as " + format + ": " + message_.data(), "Try 'file_format: tif'.");
  }

 private:
  ByteOutput output_;
  std::exception_ptr failure_;
  std::array<char, 256> message_{};
};

}  // namespace sinoflow::inline formats
