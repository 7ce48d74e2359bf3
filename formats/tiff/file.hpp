#pragma once

#include <tiffio.h>

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "formats/storage/input_file.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::inline formats::tiff {

/// A file that is open in libtiff, at one of its directories. The library prints nothing, and maps nothing.
class File {
 public:
  /// At the first directory, to visit them all.
  explicit File(const std::string& path);
  /// At the directory that lies at this byte. Places of pieces are read only when they are asked for.
  File(const std::string& path, Bytes directory);

  TIFF* get() const { return handle_.get(); }
  const InputFile& input() const { return input_; }
  Bytes size() const { return size_; }
  /// What the library read to know this directory.
  Bytes directory_bytes() const { return bytes_read_; }

  /// False after the last.
  bool next_directory();

  /// `T` must be the type in which the library gives this tag.
  template <class T>
  std::optional<T> field(std::uint32_t tag) const {
    T value{};
    return TIFFGetField(get(), tag, &value) == 1 ? std::optional(value) : std::nullopt;
  }

  /// The library's first error since the last call, or else its first warning, or else nothing.
  std::string take_complaint();

 private:
  struct Callbacks;

  void read_buffered(std::span<std::byte> memory);
  void open(const char* mode);
  [[noreturn]] void refuse();

  Bytes size_;
  InputFile input_;
  Bytes position_ = 0;
  Bytes bytes_read_ = 0;
  std::array<std::byte, 2_KiB> buffer_{};
  Range buffered_;
  std::array<char, 256> error_{};
  std::array<char, 256> warning_{};
  std::unique_ptr<TIFF, void (*)(TIFF*)> handle_{nullptr, TIFFClose};
};

}  // namespace sinoflow::inline formats::tiff
