#include "formats/objects/aws_profile.hpp"

#include "runtime/core/plain_text.hpp"

namespace sinoflow::inline formats {
namespace {

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

}  // namespace

std::map<std::string, std::string> settings_in_section(std::string_view text, std::string_view section) {
  std::map<std::string, std::string> settings;
  bool is_wanted = false;
  std::string parent;
  while (!text.empty()) {
    const std::string_view whole = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(whole.size() + 1, text.size()));
    const std::string_view line = without_blanks(whole);
    if (line.starts_with('[')) {
      is_wanted = without_blanks(line.substr(1, line.find(']') - 1)) == section;
      parent.clear();
    }
    const std::size_t sign = line.find('=');
    if (!is_wanted || sign == std::string_view::npos || line.find_first_of("#;[") == 0) continue;
    const std::string name = lowered(without_blanks(line.substr(0, sign)));
    const std::string_view value = without_blanks(line.substr(sign + 1));
    if (whole.front() == line.front()) parent.clear();
    settings[parent + name] = value;
    if (value.empty() && parent.empty()) parent = name + ".";
  }
  return settings;
}

}  // namespace sinoflow::inline formats
