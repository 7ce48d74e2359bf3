#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace sinoflow::inline runtime {

/// As UTF-8, with no byte-order mark and "\n" at each line's end. `bytes` are UTF-8, or else UTF-16 or UTF-32
/// with a byte-order mark. For anything else it throws an Error that starts with `file_name`.
std::string decode_text(std::string_view bytes, const std::string& file_name);

bool is_valid_utf8(std::string_view text);

/// What is no character becomes the replacement character.
void append_utf8(std::string& text, char32_t code);

/// Only ASCII letters change.
std::string lowered(std::string_view text);

/// Nothing unless all of `text` is the number. An integer may be given a `base`.
template <class Number>
std::optional<Number> number_from(std::string_view text, auto... base) {
  Number number = 0;
  const char* const first = text.data();
  const auto [end, error] = std::from_chars(first, first + text.size(), number, base...);
  return error == std::errc() && end == first + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace sinoflow::inline runtime
