#include "formats/tiff/names.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <numeric>
#include <optional>
#include <span>

#include "runtime/core/acquisition.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::inline formats::tiff {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// Of a name in lower case. Whatever is not ASCII counts.
bool is_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || static_cast<signed char>(letter) < 0;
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

/// A number as a name writes it. Only the other names can tell whether a hyphen is a sign.
struct Written {
  double whole = 0;
  /// The digits after the point, as a whole number.
  double fraction = 0;
  /// In digits. The width is 0 where the name has no such number.
  std::uint8_t width = 0;
  std::uint8_t decimals = 0;
  std::uint8_t hyphens = 0;
  /// As in "a_-1", where the hyphen is not needed to separate.
  bool has_spare_hyphen = false;
  /// Of the word that follows it: how many degrees that is, 0 for another unit, and NaN for no unit.
  double unit = NAN;
  bool is_channel = false;
};

struct ParsedName {
  std::string letters;
  std::vector<Written> numbers;
};

std::uint8_t take_digits(std::string_view& text, double& value) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  for (const char digit : digits) value = 10 * value + (digit - '0');
  text.remove_prefix(digits.size());
  return static_cast<std::uint8_t>(digits.size());  // No file's name is longer than 255.
}

/// "12.5", "12,5" or "12p5", but no part of "31.12.2025".
void take_fraction(std::string_view& text, Written& number) {
  if (text.size() < 2 || std::string_view(".,p").find(text[0]) == std::string_view::npos ||
      !is_digit(text[1]))
    return;
  std::string_view rest = text.substr(1);
  double fraction = 0;
  const std::uint8_t decimals = take_digits(rest, fraction);
  if (rest.size() > 1 && rest[0] == text[0] && is_digit(rest[1])) return;
  number.fraction = fraction;
  number.decimals = decimals;
  text = rest;
}

double degrees_in_word(std::string_view word) {
  const auto is_among = [word](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
  };
  if (is_among({"deg", "degs", "degree", "degrees", "\xC2\xB0"})) return 1;
  if (is_among({"rad", "radians"})) return degrees_in_radian;
  return is_among({"s", "sec", "ms", "us", "min", "h", "mm", "um", "nm", "ma", "ev", "kev", "kv", "k"}) ? 0
                                                                                                        : NAN;
}

ParsedName parse_name(std::string_view name) {
  constexpr std::array channel_words{"c", "ch", "chan", "channel", "w", "cam", "camera", "det", "detector"};

  const std::string stem = lowered(name.substr(0, name.rfind('.')));
  ParsedName parsed;
  std::string_view word;
  for (std::string_view text = stem; !text.empty();) {
    const std::string_view before = std::string_view(stem).substr(0, stem.size() - text.size());
    if (is_letter(text[0])) {
      word = {text.begin(), std::ranges::find_if_not(text, is_letter)};
      parsed.letters += word;
      text.remove_prefix(word.size());
      if (!before.empty() && is_digit(before.back())) parsed.numbers.back().unit = degrees_in_word(word);
    } else if (is_digit(text[0])) {
      const std::string_view lead = before.substr(0, before.find_last_not_of('-') + 1);
      Written& number = parsed.numbers.emplace_back();
      number.hyphens = static_cast<std::uint8_t>(before.size() - lead.size());
      number.has_spare_hyphen =
          number.hyphens > (!lead.empty() && (is_letter(lead.back()) || is_digit(lead.back())) ? 1 : 0);
      number.is_channel = std::ranges::find(channel_words, word) != channel_words.end();
      number.width = take_digits(text, number.whole);
      if (before.size() < 2 || before.back() != '.' || !is_digit(before[before.size() - 2]))
        take_fraction(text, number);
      word = {};
    } else {
      text.remove_prefix(1);
    }
  }
  return parsed;
}

/// The numbers at one place in all names of a series.
struct Field {
  std::vector<double> values;
  double least = 0;
  double greatest = 0;
  std::size_t distinct = 0;
  int decimals = 0;
  /// As `Written::unit`.
  double unit = NAN;
  bool is_channel = false;
  bool is_clock = false;

  bool is_angle() const { return unit > 0; }
  double span() const { return greatest - least; }
  bool is_natural() const { return decimals == 0 && least >= 0; }
  bool is_counter() const {
    return is_natural() && !is_angle() && !is_clock && distinct == values.size() &&
           span() < 2 * static_cast<double>(distinct);
  }
  bool spans_like_angles() const {
    return (span() >= 90 || least < 0) && std::max(-least, greatest) <= 360 && !is_clock && unit != 0;
  }

  void measure() {
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    least = sorted.front();
    greatest = sorted.back();
    distinct = sorted.size() - std::ranges::unique(sorted).size();
  }
};

bool is_time_of_day(const Written& number) {
  return number.width >= 6 && std::fmod(number.whole, 100) < 60 && std::fmod(number.whole, 10000) < 6000;
}

Field read_field(std::span<const Written> numbers) {
  const auto all = [&](auto test) { return std::ranges::all_of(numbers, test); };
  // In "scan_7.0001" the point only separates.
  const bool point_separates =
      all([&](const Written& number) { return number.whole == numbers[0].whole && number.decimals > 0; });
  const std::uint8_t separating = std::ranges::min(numbers, {}, &Written::hyphens).hyphens;
  Field field{.decimals = point_separates ? 0 : std::ranges::max(numbers, {}, &Written::decimals).decimals,
              .unit = numbers[0].unit};
  for (const Written& number : numbers) {
    const double size =
        point_separates ? number.fraction : number.whole + number.fraction / std::pow(10, number.decimals);
    field.values.push_back(number.hyphens > separating ? -size : size);
  }
  field.measure();
  if (all(&Written::has_spare_hyphen) && field.least >= 0 &&
      (field.is_angle() || (field.spans_like_angles() && !field.is_counter()))) {
    for (double& value : field.values) value = -value;
    field.measure();
  }
  constexpr double earliest_time_stamp = 1e9;
  field.is_clock = field.least >= earliest_time_stamp ||
                   (all(is_time_of_day) && std::floor(field.least / 100) != std::floor(field.greatest / 100));
  field.is_channel = all(&Written::is_channel) && field.distinct <= most_channels;
  return field;
}

/// The names of one series, in natural order.
class Series {
 public:
  void add(std::size_t index, std::span<const Written> numbers) {
    columns_.resize(std::max(columns_.size(), numbers.size()));
    for (std::size_t place = 0; place < columns_.size(); ++place) {
      columns_[place].resize(indices_.size());
      columns_[place].push_back(place < numbers.size() ? numbers[place] : Written{});
    }
    indices_.push_back(index);
  }

  /// Appends the indices of the names in their true order, and their labels.
  void sort_into(std::vector<std::size_t>& indices, std::vector<Label>& labels) {
    read_fields();
    const Field* const counter = find_counter();
    const std::vector<std::size_t> order = order_by(counter);
    const bool is_shuffled = counter != nullptr && order != order_by(nullptr);
    const Field* const angles = find_angles(counter, is_shuffled);
    const bool has_clock = std::ranges::any_of(fields_, &Field::is_clock);
    const Field* const numbers = counter != nullptr             ? counter
                                 : has_clock || fields_.empty() ? nullptr
                                                                : &fields_.back();
    Label label{.series = labels.size(), .is_shuffled = is_shuffled && !has_clock};
    std::size_t previous = order.front();
    for (const std::size_t file : order) {
      if (channel_) label.channel = channel_->values[file];
      if (numbers != nullptr) label.number = numbers->values[file];
      if (angles != nullptr) {
        const double unit = angles->is_angle() ? angles->unit : 1;
        label.degrees = angles->values[file] * unit;
        label.rounding = std::pow(10, -angles->decimals) * unit;
      }
      const auto starts_part = [&](const Field& field) {
        return &field != numbers && field.values[file] != field.values[previous];
      };
      if (counter == nullptr && !has_clock && std::ranges::any_of(fields_, starts_part)) ++label.part;
      label.is_short = !columns_.empty() && columns_.back()[file].width == 0;
      indices.push_back(indices_[file]);
      labels.push_back(label);
      previous = file;
    }
  }

 private:
  /// As in "23-59-07".
  bool is_among_three_pairs(std::size_t place) const {
    const auto is_pair = [](const std::vector<Written>& column) {
      return std::ranges::all_of(
          column, [](const Written& number) { return number.width == 2 && number.whole < 60; });
    };
    for (std::size_t first = place - std::min<std::size_t>(place, 2);
         first <= place && first + 3 <= columns_.size(); ++first) {
      if (std::ranges::all_of(std::span(columns_).subspan(first, 3), is_pair)) return true;
    }
    return false;
  }

  void read_fields() {
    for (std::size_t place = 0; place < columns_.size(); ++place) {
      Field field = read_field(columns_[place]);
      if (field.distinct == 1) continue;
      field.is_clock = field.is_clock || is_among_three_pairs(place);
      if (field.is_channel && !channel_) {
        channel_ = std::move(field);
      } else {
        fields_.push_back(std::move(field));
      }
    }
  }

  /// The densest, since whole angles can pass for one.
  const Field* find_counter() const {
    const Field* counter = nullptr;
    for (const Field& field : fields_) {
      if (field.is_counter() && (counter == nullptr || field.span() < counter->span())) counter = &field;
    }
    return counter;
  }

  std::vector<std::size_t> order_by(const Field* counter) const {
    std::vector<std::size_t> order(indices_.size());
    std::iota(order.begin(), order.end(), 0);
    const auto sort_by = [&](const Field& field) {
      std::ranges::stable_sort(order, {}, [&](std::size_t file) { return field.values[file]; });
    };
    for (std::size_t place = fields_.size(); place-- > 0;) sort_by(fields_[place]);
    if (counter != nullptr) sort_by(*counter);
    if (channel_) sort_by(*channel_);
    return order;
  }

  /// Without a unit, only a number that would decide the order is taken for the angle: others may be times.
  const Field* find_angles(const Field* counter, bool is_shuffled) const {
    if (const auto named = std::ranges::find_if(fields_, &Field::is_angle); named != fields_.end())
      return &*named;
    if (fields_.empty() || !fields_.front().spans_like_angles()) return nullptr;
    const bool are_angles =
        counter != nullptr ? is_shuffled : !fields_.front().is_natural() || fields_.size() > 1;
    return are_angles ? &fields_.front() : nullptr;
  }

  std::vector<std::size_t> indices_;
  std::vector<std::vector<Written>> columns_;
  /// Those that change, but for the channel.
  std::vector<Field> fields_;
  std::optional<Field> channel_;
};

}  // namespace

bool naturally_before(std::string_view left, std::string_view right) {
  const std::strong_ordering order = compare_naturally(left, right);
  return std::is_eq(order) ? left < right : std::is_lt(order);
}

std::string series_name(std::string_view name) { return parse_name(name).letters; }

double last_number(std::string_view name) {
  const std::vector<Written> numbers = parse_name(name).numbers;
  return numbers.empty() ? NAN : numbers.back().whole;
}

std::vector<Label> sort_and_label(std::vector<std::string>& names) {
  std::ranges::sort(names, naturally_before);
  std::map<std::string, Series> all;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const ParsedName parsed = parse_name(names[index]);
    all[parsed.letters].add(index, parsed.numbers);
  }
  std::vector<std::size_t> order;
  std::vector<Label> labels;
  labels.reserve(names.size());
  // The series keep the natural order of their first names.
  for (const std::string& name : names) {
    if (auto series = all.extract(series_name(name))) series.mapped().sort_into(order, labels);
    if (all.empty()) break;
  }
  std::vector<std::string> sorted;
  sorted.reserve(names.size());
  for (const std::size_t index : order) sorted.push_back(std::move(names[index]));
  names = std::move(sorted);
  return labels;
}

}  // namespace sinoflow::inline formats::tiff
