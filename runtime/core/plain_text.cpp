#include "runtime/core/plain_text.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

namespace sinoflow {
namespace {

using namespace std::string_view_literals;

struct Encoding {
  std::size_t unit_bytes = 1;
  bool big_endian = false;
};

/// Our texts start with a byte order mark or an ASCII character, so their first bytes tell the encoding.
Encoding encoding_of(std::string_view bytes) {
  if (bytes.size() < 4) return {};
  if (bytes.starts_with("\0\0"sv)) return {4, true};
  if (bytes.substr(2, 2) == "\0\0"sv) return {4, false};
  if (bytes.starts_with("\xFE\xFF") || bytes[0] == '\0') return {2, true};
  if (bytes.starts_with("\xFF\xFE") || bytes[1] == '\0') return {2, false};
  return {};
}

bool is_surrogate(char32_t code) { return code >= 0xD800 && code < 0xE000; }

std::optional<std::string> wide_to_utf8(std::string_view bytes, Encoding encoding) {
  if (bytes.size() % encoding.unit_bytes != 0) return std::nullopt;
  const auto take_unit = [&] {
    char32_t unit = 0;
    for (std::size_t index = 0; index < encoding.unit_bytes; ++index) {
      const std::size_t place = encoding.big_endian ? index : encoding.unit_bytes - 1 - index;
      unit = unit << 8U | static_cast<unsigned char>(bytes[place]);
    }
    bytes.remove_prefix(encoding.unit_bytes);
    return unit;
  };
  std::string text;
  while (!bytes.empty()) {
    char32_t code = take_unit();
    if (is_surrogate(code)) {
      const char32_t low = bytes.empty() ? 0 : take_unit();
      if (code >= 0xDC00 || low < 0xDC00 || low >= 0xE000) return std::nullopt;
      code = 0x10000 + ((code - 0xD800) << 10U) + (low - 0xDC00);
    }
    if (code > 0x10FFFF) return std::nullopt;
    append_utf8(text, code);
  }
  return text;
}

std::string with_plain_line_ends(std::string_view text) {
  std::string plain;
  char previous = 0;
  for (const char letter : text) {
    if (letter != '\n' || previous != '\r') plain += letter == '\r' ? '\n' : letter;
    previous = letter;
  }
  return plain;
}

}  // namespace

std::optional<std::string> decode_text(std::string_view bytes) {
  const Encoding encoding = encoding_of(bytes);
  const std::optional<std::string> utf8 =
      encoding.unit_bytes == 1 ? std::string(bytes) : wide_to_utf8(bytes, encoding);
  if (!utf8) return std::nullopt;
  std::string_view text = *utf8;
  while (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.ends_with('\x1A')) text.remove_suffix(1);  // The end-of-file mark of DOS.
  const auto is_binary = [](unsigned char letter) {
    return letter < '\t' || (letter > '\r' && letter < ' ');
  };
  if (std::any_of(text.begin(), text.end(), is_binary)) return std::nullopt;
  return with_plain_line_ends(text);
}

bool is_valid_utf8(std::string_view text) {
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const auto ones = static_cast<std::size_t>(std::countl_one(lead));
    const std::string_view sequence = text.substr(0, std::max<std::size_t>(ones, 1));
    char32_t code = lead & (0x7FU >> ones);
    for (const unsigned char next : sequence.substr(1)) code = code << 6U | (next & 0x3FU);

    std::string proper;
    append_utf8(proper, code);
    if (proper != sequence) return false;
    text.remove_prefix(sequence.size());
  }
  return true;
}

void append_utf8(std::string& text, char32_t code) {
  if (code > 0x10FFFF || is_surrogate(code)) code = 0xFFFD;
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const unsigned trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xFF80U >> trailing) | (code >> (6 * trailing)));
  for (unsigned left = trailing; left-- > 0;)
    text += static_cast<char>(0x80U | ((code >> (6 * left)) & 0x3FU));
}

std::string lowered(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return lower;
}

}  // namespace sinoflow
