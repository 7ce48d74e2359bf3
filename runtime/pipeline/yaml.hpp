#pragma once

#include <span>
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

/// A tag that a list or a map may have, besides YAML's own. Values point to its name, so that is a literal.
struct YamlTag {
  const char* name;
  Value::Kind kind;
  /// What follows the name, for hints.
  const char* example;
};

struct YamlDocument {
  Value root;
  /// It is in brackets from start to end, as JSON is.
  bool is_bracketed = false;
  std::vector<std::string> warnings;
};

/// The one document of a YAML 1.1 or JSON file, with aliases and merges resolved. Throws Error.
YamlDocument parse_yaml(std::string_view bytes, const std::string& file_name,
                        std::span<const YamlTag> tags = {});

}  // namespace sinoflow::inline runtime
