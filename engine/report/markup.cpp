#include "engine/report/markup.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

#include "runtime/core/plain_text.hpp"

namespace sinoflow::engine {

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

}  // namespace sinoflow::engine
