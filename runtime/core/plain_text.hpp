#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sinoflow {

/// The text of a file in UTF-8, UTF-16 or UTF-32, as UTF-8 with no byte order mark and "\n" at each line's
/// end. Bytes that are not valid UTF-8 pass, since they do no harm in a comment. Nothing for what is no text.
std::optional<std::string> decode_text(std::string_view bytes);

bool is_valid_utf8(std::string_view text);

/// What is no character becomes the replacement character.
void append_utf8(std::string& text, char32_t code);

/// Only ASCII letters change.
std::string lowered(std::string_view text);

}  // namespace sinoflow
