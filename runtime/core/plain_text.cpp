#include "runtime/core/plain_text.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdint>

#include "runtime/core/error.hpp"

namespace sinoflow::inline runtime {
namespace {

using namespace std::string_view_literals;

const char* marked_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ? "UTF-16" : "UTF-8";
}

/// Converts as far as `bytes` are valid, and leaves the rest in them.
std::string take_as_utf8(std::string_view& bytes, const char* encoding) {
  std::string text(2 * bytes.size(), '\0');
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (std::bit_cast<std::intptr_t>(converter) == -1)
    throw Error(fmt::format("this system cannot decode {}", encoding),
                "Save the file in the encoding UTF-8.");
  char* input = const_cast<char*>(bytes.data());  // It is only read.
  char* output = text.data();
  std::size_t left = bytes.size();
  std::size_t room = text.size();
  iconv(converter, &input, &left, &output, &room);
  iconv_close(converter);
  bytes.remove_prefix(bytes.size() - left);
  return text.erase(text.size() - room);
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

std::string decode_text(std::string_view bytes, const std::string& file_name) {
  const char* const encoding = marked_encoding(bytes);
  std::string text = with_plain_line_ends(take_as_utf8(bytes, encoding));
  while (text.starts_with("\uFEFF")) text.erase(0, 3);
  const auto is_control = [](unsigned char letter) {
    return letter < ' ' && (letter < '\t' || letter > '\r');
  };
  const std::string all = text + std::string(bytes);
  const auto control = std::ranges::find_if(all, is_control);
  if (control == all.end() && bytes.empty()) return text;
  text.resize(std::min<std::size_t>(text.size(), control - all.begin()));
  const std::string place =
      fmt::format("{}:{}:{}", file_name, 1 + std::ranges::count(text, '\n'), text.size() - text.rfind('\n'));
  if (control == all.end())
    throw Error(fmt::format("{}: this text is not valid {}", place, encoding),
                "Save the file in the encoding UTF-8.");
  throw Error(fmt::format("{}: this is not a text file in UTF-8, or in UTF-16 with a byte-order mark: it has "
                          "the control code {:#04x}",
                          place, static_cast<int>(*control)),
              "Check the file's name and the order of the arguments. If it is meant to be text, save it in "
              "the encoding UTF-8.");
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
  if (code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) code = 0xFFFD;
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

}  // namespace sinoflow::inline runtime
