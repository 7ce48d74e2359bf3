#include "formats/zarr/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <set>

#include "formats/zarr/metadata.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::inline formats::zarr {
namespace {

class Parser {
 public:
  /// With `members`, it keeps no values.
  explicit Parser(std::string_view text, Members* members = nullptr)
      : text_(text), members_(members), keeping_(members == nullptr) {}

  Value document() {
    if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF") ||
        text_.substr(0, 2).find('\0') != std::string_view::npos) {
      throw Error("it is in UTF-16 or is no text, but must be UTF-8");
    }
    take("\xEF\xBB\xBF");
    Value root = value(0);
    skip_spaces();
    if (at_ < text_.size()) expected("the end of the file");
    return root;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(fmt::format("line {}: {}", 1 + std::ranges::count(text_.substr(0, at_), '\n'), cause));
  }

  [[noreturn]] void expected(std::string_view what) const {
    if (at_ == text_.size()) fail(fmt::format("the JSON ends where {} should be", what));
    const auto letter = static_cast<unsigned char>(text_[at_]);
    const std::string found = letter > ' ' && letter < 127 ? fmt::format("'{}'", text_[at_])
                                                           : fmt::format("the byte {:#04x}", letter);
    fail(fmt::format("the JSON has {} where {} should be", found, what));
  }

  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool take(std::string_view word) {
    if (!text_.substr(at_).starts_with(word)) return false;
    at_ += word.size();
    return true;
  }

  bool take_mark(std::string_view mark) {
    skip_spaces();
    return take(mark);
  }

  Value value(std::size_t depth) {
    if (depth > deepest_nesting) fail(fmt::format("it is nested more than {} deep", deepest_nesting));
    if (keeping_ && ++values_ > most_json_values)
      fail(fmt::format("it has over {} values", most_json_values));
    if (take_mark("{")) return map(depth);
    if (take("[")) return list(depth);
    if (take("\"")) return text();
    if (take("null")) return {};
    if (take("true")) return true;
    if (take("false")) return false;
    if (take("NaN")) return std::numeric_limits<double>::quiet_NaN();
    if (take("Infinity")) return std::numeric_limits<double>::infinity();
    if (take("-Infinity")) return -std::numeric_limits<double>::infinity();
    return number();
  }

  Value list(std::size_t depth) {
    Value::List items;
    if (take_mark("]")) return items;
    do {
      Value item = value(depth + 1);
      if (keeping_) items.push_back(std::move(item));
    } while (take_mark(","));
    if (!take("]")) expected("',' or ']'");
    return items;
  }

  Value map(std::size_t depth) {
    Value::Map entries;
    if (take_mark("}")) return entries;
    std::set<std::string> keys;
    do {
      if (!take_mark("\"")) expected("a name in double quotes");
      std::string key = text();
      if (!take_mark(":")) expected("':'");
      if (depth == 0) keeping_ = members_ == nullptr && key != "consolidated_metadata";
      if (keeping_ && !keys.insert(key).second) fail(fmt::format("'{}' is given twice", key));
      const std::size_t start = at_;
      Value item = value(depth + 1);
      if (depth == 0 && members_ != nullptr) (*members_)[key] = text_.substr(start, at_ - start);
      if (keeping_) entries.push_back({std::move(key), std::move(item), {}});
    } while (take_mark(","));
    if (!take("}")) expected("',' or '}'");
    return entries;
  }

  Value number() {
    const std::string_view word = text_.substr(at_, text_.find_first_not_of("+-.0123456789eE", at_) - at_);
    const char* const first = word.data();
    const char* const last = first + word.size();
    std::int64_t integer = 0;
    double real = 0;
    Value result;
    if (word.empty()) expected("a value");
    if (const auto whole = std::from_chars(first, last, integer); whole.ptr == last) {
      result = whole.ec == std::errc{} ? Value(integer) : Value(std::string(word));
    } else if (const auto any = std::from_chars(first, last, real);
               any.ptr == last && any.ec == std::errc{}) {
      result = real;
    } else {
      fail(fmt::format("'{}' is not a number that float64 can hold", word.substr(0, 40)));
    }
    at_ += word.size();
    return result;
  }

  /// After its opening quote.
  std::string text() {
    std::string letters;
    while (!take("\"")) {
      if (at_ == text_.size() || text_[at_] == '\n') expected("a closing quote");
      if (take("\\u")) {
        append_utf8(letters, escaped_character());
      } else if (take("\\")) {
        constexpr std::string_view names = "\"\\/bfnrt";
        constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
        const std::size_t which = at_ < text_.size() ? names.find(text_[at_]) : std::string_view::npos;
        if (which == std::string_view::npos) expected("an escape such as 'n'");
        letters += meanings[which];
        ++at_;
      } else {
        letters += text_[at_++];
      }
    }
    return letters;
  }

  std::uint32_t escaped_character() {
    const std::uint32_t high = code_unit();
    const std::size_t after_high = at_;
    if (high >> 10U == 0x36 && take("\\u")) {
      const std::uint32_t low = code_unit();
      if (low >> 10U == 0x37) return 0x10000 + ((high & 0x3FFU) << 10U) + (low & 0x3FFU);
    }
    at_ = after_high;
    return high;
  }

  std::uint32_t code_unit() {
    const std::string_view digits = text_.substr(at_, 4);
    const char* const first = digits.data();
    std::uint32_t unit = 0;
    if (std::from_chars(first, first + digits.size(), unit, 16).ptr - first != 4)
      expected("four hexadecimal digits");
    at_ += 4;
    return unit;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t values_ = 0;
  Members* members_;
  bool keeping_;
};

}  // namespace

Value parse_document(std::string_view text) {
  if (text.size() > largest_document) throw Error(fmt::format("it is over {} MiB", largest_document / 1_MiB));
  return Parser(text).document();
}

Members members_of(std::string_view text) {
  Members members;
  if (!text.empty()) Parser(text, &members).document();
  return members;
}

}  // namespace sinoflow::inline formats::zarr
