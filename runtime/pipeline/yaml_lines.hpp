#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/value.hpp"

namespace sinoflow {

/// The lines of a YAML file's document, for the checks that the parser lacks or words badly.
class YamlLines {
 public:
  /// `text` comes from `decode_text`, and outlives this object. Throws Error for a second document.
  YamlLines(std::string_view text, std::string file_name);

  /// What to give the parser. Every character keeps its line and column.
  std::string document() const;

  /// The whole document is in brackets, as JSON is.
  bool is_bracketed() const;

  /// Throws Error for tabs and false spaces in place of plain ones, which the parser might misread in
  /// silence.
  void check_spacing() const;

  /// What to do about a syntax error that the parser met at `where`.
  std::string hint_for(const Location& where) const;

 private:
  std::string file_name_;
  std::vector<std::string_view> lines_;
};

}  // namespace sinoflow
