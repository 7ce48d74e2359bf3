#pragma once

#include <cstdint>
#include <filesystem>

namespace sinoflow::inline runtime {

/// The file that holds this code: the program, or a module within another one.
struct OwnBinary {
  std::filesystem::path path;
  /// What is added to the addresses in it.
  std::uintptr_t load_address = 0;
};

OwnBinary own_binary();

}  // namespace sinoflow::inline runtime
