#include "cli/page/markup.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

#include "runtime/core/plain_text.hpp"

namespace sinoflow {

std::string escaped_for_html(std::string_view text) {
  constexpr std::string_view replacement = "\xEF\xBF\xBD";
  std::string safe;
  safe.reserve(text.size());
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text.front());
    std::string_view letter = text.substr(0, std::max(std::countl_one(lead), 1));
    const bool is_control = (lead < ' ' && lead != '\n' && lead != '\t') || lead == 0x7F;
    if (is_control || (lead >= 0x80 && !is_valid_utf8(letter))) {
      safe += replacement;
      letter = letter.substr(0, 1);
    } else if (lead == '&' || lead == '<' || lead == '>' || lead == '"' || lead == '\'') {
      safe += fmt::format("&#{};", unsigned{lead});
    } else {
      safe += letter;
    }
    text.remove_prefix(letter.size());
  }
  return safe;
}

std::string relative_url(std::string_view path) {
  std::string url = "./";
  for (const unsigned char byte : path) {
    const bool is_plain = std::isalnum(byte) != 0 || byte == '-' || byte == '_' || byte == '.' || byte == '/';
    url += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", unsigned{byte});
  }
  return url;
}

std::string in_base64(std::span<const std::byte> bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  text.reserve(bytes.size() / 3 * 4 + 4);
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - first);
    unsigned group = 0;
    for (std::size_t index = 0; index < count; ++index)
      group |= std::to_integer<unsigned>(bytes[first + index]) << (16 - 8 * index);
    for (std::size_t index = 0; index < 4; ++index)
      text += index <= count ? digits[(group >> (18 - 6 * index)) & 63U] : '=';
  }
  return text;
}

}  // namespace sinoflow
