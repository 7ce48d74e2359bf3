// Checksums of what a resumed run may reuse. They are stored, so they never change: XXH3, 64 bits.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>

struct XXH3_state_s;

namespace sinoflow::inline formats {

/// The `seed` says where the bytes belong. So the checksums of parts can be added up in any order, and the
/// sum still changes where two parts change places.
std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t seed);

/// The same, of bytes that come in pieces.
class RunningChecksum {
 public:
  explicit RunningChecksum(std::uint64_t seed);

  void add(std::span<const std::byte> bytes);
  std::uint64_t value() const;

 private:
  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
};

/// The same, of a whole file. Nothing where it cannot be read.
std::optional<std::uint64_t> checksum_of_file(const std::filesystem::path& path, std::uint64_t seed);

}  // namespace sinoflow::inline formats
