#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/bytes.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow::inline runtime {

// Far above any real pipeline, and low enough that a faulty file cannot exhaust the memory or the stack.
inline constexpr Bytes max_yaml_bytes = 512_KiB;
inline constexpr std::size_t max_yaml_depth = 32;
/// Keys and values, with each anchor and alias counted as a copy.
inline constexpr std::size_t max_yaml_values = 50'000;

struct YamlDocument {
  /// What `!Sweep` and `!SweepRange` tag is a list or a map with `Value::is_tagged`.
  Value root;
  /// It is in brackets from start to end, as JSON is.
  bool is_bracketed = false;
  std::vector<std::string> warnings;
};

/// The one document of a YAML 1.1 or JSON file, with aliases and merges resolved. Throws Error.
YamlDocument parse_yaml(std::string_view bytes, const std::string& file_name);

}  // namespace sinoflow::inline runtime
