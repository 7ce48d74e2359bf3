#pragma once

#include <fmt/format.h>

#include <ostream>
#include <string>
#include <type_traits>

namespace sinoflow::engine {

/// Safe as an element's text and within a quoted attribute. Control characters and bytes that are not UTF-8
/// become U+FFFD.
std::string escaped_for_html(std::string_view text);

/// A relative URL that leads to this path, whatever is in it.
std::string relative_url(std::string_view path);

/// Writes HTML and SVG. Only the pattern, which is a literal, is markup: every argument is a number or is
/// escaped.
class Markup {
 public:
  explicit Markup(std::ostream& out) : out_(out) {}

  template <std::size_t size, class... Arguments>
  void put(const char (&pattern)[size], const Arguments&... arguments) {
    out_ << fmt::format(fmt::runtime(pattern), escaped(arguments)...);
  }

  /// For a literal with braces of its own.
  template <std::size_t size>
  void put_verbatim(const char (&markup)[size]) {
    out_ << markup;
  }

 private:
  template <class Argument>
  static auto escaped(const Argument& argument) {
    if constexpr (std::is_arithmetic_v<Argument> && !std::is_same_v<Argument, char>) {
      return argument;
    } else {
      return escaped_for_html(argument);
    }
  }

  std::ostream& out_;
};

}  // namespace sinoflow::engine
