#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace sinoflow::emulator {

/// What nvcc would know of a kernel, as far as the program's symbol table tells.
struct KernelFacts {
  std::string name = "a kernel";
  /// Its own __shared__ variables, and those of any device function.
  std::vector<std::span<std::byte>> shared_variables;
  /// Of its own alone.
  std::size_t shared_bytes = 0;
  unsigned most_threads = 1024;
};

const KernelFacts& facts_of(const void* kernel);

}  // namespace sinoflow::emulator
