#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "formats/storage/checksum.hpp"
#include "runtime/core/bytes.hpp"

namespace sinoflow::inline formats {

/// A new file, written from start to end, that keeps little in the page cache: a memory cgroup counts that
/// too. Large aligned pieces go by direct I/O. The rest is sent to the disk behind a window.
class StreamedFile {
 public:
  /// What becomes of a file that has the path already.
  enum class Existing : std::uint8_t { refuse, replace };

  /// Messages call it `name`.
  StreamedFile(const std::filesystem::path& path, std::string name, Existing existing = Existing::refuse);
  StreamedFile(const StreamedFile&) = delete;
  StreamedFile& operator=(const StreamedFile&) = delete;
  ~StreamedFile();

  /// Before the first `append`.
  void start_checksum(std::uint64_t seed) { checksum_.emplace(seed); }
  std::uint64_t checksum() const { return checksum_.value().value(); }

  void append(std::span<const std::byte> bytes);

  /// Sends what is left on its way to the disk, without waiting for it.
  void start_flush();
  /// An upper bound on what the file has in the page cache.
  Bytes cached() const { return cached_; }
  const std::string& name() const { return name_; }
  Bytes size() const { return size_; }
  /// Waits until the disk has been given all, and drops it from the page cache.
  void close();

 private:
  /// Returns how many bytes it wrote, which is 0 where direct I/O cannot be used.
  Bytes write_directly(std::span<const std::byte> bytes);
  Bytes write_to_cache(std::span<const std::byte> bytes);
  void flush(unsigned stages);

  std::string name_;
  /// Not a Descriptor, which would hide a failure to close.
  int descriptor_;
  Bytes size_ = 0;
  Bytes cached_ = 0;
  Bytes unsent_ = 0;
  std::optional<RunningChecksum> checksum_;
};

/// Throws the Error for `errno` after a failure to write what messages call `name`.
[[noreturn]] void fail_to_write(const std::string& name);
/// The same, where there is an error.
void check_written(const std::error_code& error, const std::string& name);

}  // namespace sinoflow::inline formats
