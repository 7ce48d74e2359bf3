#include "formats/tiff/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "formats/tiff/pages.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::tiff {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// A broken link counts, so that the frame is missed aloud. macOS leaves a hidden `._NAME` beside each file.
bool is_listed(const fs::directory_entry& entry) {
  const std::string name = lowered(entry.path().filename().native());
  std::error_code ignored;
  return (name.ends_with(".tif") || name.ends_with(".tiff")) && !name.starts_with('.') &&
         !entry.is_directory(ignored);
}

/// Takes the digits at the start of `text`, and returns them without leading zeros.
std::string_view take_number(std::string_view& text) {
  while (text.starts_with('0')) text.remove_prefix(1);
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

std::strong_ordering compare_naturally(std::string_view left, std::string_view right) {
  while (!left.empty() && !right.empty()) {
    if (is_digit(left[0]) && is_digit(right[0])) {
      const std::string_view first = take_number(left);
      const std::string_view second = take_number(right);
      if (first.size() != second.size()) return first.size() <=> second.size();
      if (first != second) return first <=> second;
    } else {
      const auto first = static_cast<unsigned char>(lower(left[0]));
      const auto second = static_cast<unsigned char>(lower(right[0]));
      if (first != second) return first <=> second;
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
  return left.size() <=> right.size();
}

}  // namespace

bool is_tiff_file(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  std::array<char, 4> bytes{};
  const bool has_start = !std::ifstream(path, std::ios::binary).read(bytes.data(), bytes.size()).fail();
  const std::string_view start(bytes.data(), bytes.size());
  return has_start && (start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv);
}

bool is_tiff_folder(const fs::path& path) {
  std::error_code failure;
  for (fs::directory_iterator entry(path, failure); entry != end(entry); entry.increment(failure)) {
    if (is_listed(*entry)) return true;
  }
  return false;
}

bool naturally_before(std::string_view left, std::string_view right) {
  const std::strong_ordering order = compare_naturally(left, right);
  return std::is_eq(order) ? left < right : std::is_lt(order);
}

ScanFiles list_scan(const fs::path& path) {
  std::error_code failure;
  if (!fs::is_directory(path, failure)) return {.projections = {path.string()}};
  ScanFiles files;
  for (fs::directory_iterator entry(path, failure); entry != end(entry); entry.increment(failure)) {
    if (!is_listed(*entry)) continue;
    const std::string name = lowered(entry->path().filename().native());
    std::vector<std::string>& list = name.starts_with("dark")   ? files.darks
                                     : name.starts_with("flat") ? files.flats
                                                                : files.projections;
    if (list.size() == most_pages) {
      throw Error(
          fmt::format("{} holds more than {} TIFF files, which is the limit", path.string(), most_pages));
    }
    list.push_back(entry->path().string());
  }
  if (failure) throw Error(fmt::format("cannot list {}: {}", path.string(), failure.message()));
  for (auto* list : {&files.projections, &files.darks, &files.flats})
    std::ranges::sort(*list, naturally_before);
  return files;
}

}  // namespace sinoflow::tiff
