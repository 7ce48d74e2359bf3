#include "formats/tiff/file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "runtime/core/error.hpp"

namespace sinoflow::inline formats::tiff {
namespace {

/// Above the longest descriptions and tables of strips in use.
constexpr Bytes largest_allocation = 32_MiB;

/// It refuses all but regular files: opening a pipe would wait for ever.
Bytes size_of_file(const std::string& path) {
  std::error_code failure;
  const Bytes size = std::filesystem::file_size(path, failure);
  if (failure) throw Error(fmt::format("cannot read {}: {}", path, failure.message()));
  return size;
}

}  // namespace

/// No exception may pass through the library.
struct File::Callbacks {
  static tmsize_t read(thandle_t self, void* memory, tmsize_t wanted) noexcept {
    File& file = *static_cast<File*>(self);
    const Bytes size = std::min<Bytes>(wanted, file.size_ - std::min(file.position_, file.size_));
    try {
      file.read_buffered({static_cast<std::byte*>(memory), size});
    } catch (const std::exception& error) {
      std::snprintf(file.error_.data(), file.error_.size(), "%s", error.what());
      return -1;
    }
    file.position_ += size;
    file.bytes_read_ += size;
    return static_cast<tmsize_t>(size);
  }

  static toff_t seek(thandle_t self, toff_t offset, int from) noexcept {
    File& file = *static_cast<File*>(self);
    file.position_ = offset + (from == SEEK_SET ? 0 : from == SEEK_CUR ? file.position_ : file.size_);
    return file.position_;
  }

  static toff_t size(thandle_t self) noexcept { return static_cast<File*>(self)->size_; }
  static tmsize_t write(thandle_t /*self*/, void* /*memory*/, tmsize_t /*size*/) noexcept { return -1; }
  static int close(thandle_t /*self*/) noexcept { return 0; }

  [[gnu::format(printf, 4, 0)]] static int note(TIFF* /*tiff*/, void* place, const char* /*module*/,
                                                const char* format, va_list values) noexcept {
    auto& text = *static_cast<decltype(File::error_)*>(place);
    if (text[0] == '\0') std::vsnprintf(text.data(), text.size(), format, values);
    return 1;  // Handled, so it is not printed.
  }
};

File::File(const std::string& path) : size_(size_of_file(path)), input_(path) { open("rmc"); }

File::File(const std::string& path, Bytes directory) : size_(size_of_file(path)), input_(path) {
  open("rmchO");
  if (TIFFSetSubDirectory(get(), directory) != 1) refuse();
}

// The library reads a directory in several pieces, each of which would wait for the storage.
void File::read_buffered(std::span<std::byte> memory) {
  if (memory.empty() || memory.size() > buffer_.size()) return input_.read(position_, memory);
  if (!buffered_.contains({position_, position_ + memory.size()})) {
    const Range wanted = Range{0, size_}.piece(position_, buffer_.size());
    buffered_ = {};
    input_.read(wanted.begin, std::span(buffer_).first(wanted.size()));
    buffered_ = wanted;
  }
  std::copy_n(&buffer_[position_ - buffered_.begin], memory.size(), memory.begin());
}

void File::open(const char* mode) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), largest_allocation);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), Callbacks::note, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), Callbacks::note, &warning_);
  handle_.reset(TIFFClientOpenExt(input_.path().filename().c_str(), mode, this, Callbacks::read,
                                  Callbacks::write, Callbacks::seek, Callbacks::close, Callbacks::size,
                                  nullptr, nullptr, options.get()));
  if (!handle_) refuse();
}

bool File::next_directory() {
  if (TIFFLastDirectory(get()) != 0) return false;
  take_complaint();
  bytes_read_ = 0;
  if (TIFFReadDirectory(get()) != 1) refuse();
  return true;
}

std::string File::take_complaint() {
  std::string complaint = error_[0] != '\0' ? error_.data() : warning_.data();
  error_[0] = warning_[0] = '\0';
  return complaint;
}

void File::refuse() {
  throw Error(fmt::format("{} is truncated, damaged or not a TIFF file: {}", input_.path().string(),
                          take_complaint()),
              "Copy the file again, or wait until it is written.");
}

}  // namespace sinoflow::inline formats::tiff
