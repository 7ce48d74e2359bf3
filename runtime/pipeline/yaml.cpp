#include "runtime/pipeline/yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <initializer_list>
#include <limits>
#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::inline runtime {
namespace {

// The tags that the parser gives to what has none.
constexpr std::string_view plain_tag = "?";
constexpr std::string_view quoted_tag = "!";

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), text) != words.end();
}

std::optional<Value> read_integer(std::string_view digits, int base) {
  return digits.starts_with('-') ? std::nullopt : number_from<std::int64_t>(digits, base);
}

std::optional<Value> read_unsigned(std::string text) {
  if (is_one_of(text, {".inf", ".Inf", ".INF"})) return Value(std::numeric_limits<double>::infinity());
  if (text.find_first_of("0123456789.") != 0) return std::nullopt;
  std::erase(text, '_');
  if (text.starts_with("0x")) return read_integer(std::string_view(text).substr(2), 16);
  if (text.starts_with("0b")) return read_integer(std::string_view(text).substr(2), 2);
  if (text.find_first_not_of("0123456789") == std::string::npos) {
    std::optional<Value> integer = read_integer(text, 10);
    // Up to 07, base 8 gives the same.
    if (text[0] == '0' && (!integer || integer->integer() > 7)) return std::nullopt;
    if (integer) return integer;
  }
  return number_from<double>(text);
}

/// What text without quotes means in YAML 1.1. Beyond that, `None` is null, and `1e-3` and `-.5` are numbers.
/// `010` and `1:30` stay text, and so are refused where a number is wanted: few mean them in base 8 or 60.
Value resolve_plain_scalar(const std::string& text) {
  if (is_one_of(text, {"", "~", "null", "Null", "NULL", "None"})) return {};
  if (is_one_of(text, {"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"})) return true;
  if (is_one_of(text, {"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"})) return false;
  if (is_one_of(text, {".nan", ".NaN", ".NAN"})) return std::numeric_limits<double>::quiet_NaN();

  const bool negative = text[0] == '-';
  const std::optional<Value> size = read_unsigned(text.substr(negative || text[0] == '+' ? 1 : 0));
  if (!size) return text;
  if (!negative) return *size;
  return size->kind() == Value::Kind::integer ? Value(-size->integer()) : Value(-size->real());
}

/// As it is written in a file.
std::string short_tag(const std::string& tag) {
  constexpr std::string_view standard = "tag:yaml.org,2002:";
  return tag.starts_with(standard) ? "!!" + tag.substr(standard.size()) : tag;
}

Error unknown_tag(const Location& where, const std::string& tag, std::span<const YamlTag> known) {
  std::string examples;
  for (const YamlTag& other : known)
    examples += fmt::format("{}{} {}", examples.empty() ? "" : ", or ", other.name, other.example);
  const bool is_near =
      std::ranges::any_of(known, [&](const YamlTag& other) { return tag.starts_with(other.name); });
  return Error(
      fmt::format("{}the tag {} is unknown, or does not fit this value", where.prefix(), tag),
      is_near ? "Write " + examples + "." : "Remove it. If it is part of a text, put that in quotes.");
}

Location location_of(const YAML::Mark& mark, const std::string& file_name) {
  return {file_name, std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1};
}

Value::Map::const_iterator find_key(const Value::Map& map, const std::string& key) {
  return std::ranges::find(map, key, &Value::Entry::key);
}

/// A list or a map whose end has not come yet.
struct Collection {
  bool is_map = false;
  Location where;
  YAML::anchor_t anchor = YAML::NullAnchor;
  const char* tag = nullptr;
  Value::List items;
  Value::Map entries;
  /// The key whose value comes next.
  std::optional<Value> key;

  /// Replaces the key `<<` by the entries that it names. The map's own win, and then the earlier ones.
  void merge() {
    const auto merge_key = find_key(entries, "<<");
    if (merge_key == entries.end()) return;
    const Value named = merge_key->value;
    entries.erase(merge_key);
    for (const Value& source : named.kind() == Value::Kind::list ? named.list() : Value::List{named}) {
      if (source.kind() != Value::Kind::map) {
        throw Error(source.where.prefix() + "only maps can be merged with '<<'",
                    "Name a map that has an anchor, as in '<<: *window'.");
      }
      for (const Value::Entry& entry : source.map()) {
        if (find_key(entries, entry.key) == entries.end()) entries.push_back(entry);
      }
    }
  }
};

/// Builds values from the parser's events. yaml-cpp's own tree would hide repeated keys and know no limits.
class DocumentBuilder : public YAML::EventHandler {
 public:
  DocumentBuilder(std::string file_name, std::span<const YamlTag> tags, YamlDocument& document)
      : file_name_(std::move(file_name)), tags_(tags), document_(document) {}

  void OnDocumentStart(const YAML::Mark& mark) override {
    // Only one document is handed over, but the parser starts another at a line that fits nowhere.
    if (std::exchange(has_started_, true))
      throw YAML::ParserException(mark, "this belongs to nothing before it");
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // Where nothing is written, the mark is that of whatever comes next.
    const bool has_key = !open_.empty() && open_.back().key;
    add_scalar(Value(), has_key ? open_.back().key.value_or(Value()).where : at(mark), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (!is_valid_utf8(text)) {
      throw Error(at(mark).prefix() + "an escape in this text gives no valid UTF-8",
                  "Write the character itself.");
    }
    add_scalar(awaits_key() ? Value(text) : resolve(text, short_tag(tag), at(mark)), at(mark), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto anchored = anchors_.find(anchor);
    if (anchored == anchors_.end()) {
      throw Error(at(mark).prefix() + "this alias stands inside the value that it names",
                  "Write the value out.");
    }
    count(anchored->second, open_.size(), at(mark));
    Value copy = anchored->second;
    copy.where = at(mark);
    add(std::move(copy), YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open({.is_map = false, .where = at(mark), .anchor = anchor}, short_tag(tag));
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open({.is_map = true, .where = at(mark), .anchor = anchor}, short_tag(tag));
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  Location at(const YAML::Mark& mark) const { return location_of(mark, file_name_); }

  bool awaits_key() const { return !open_.empty() && open_.back().is_map && !open_.back().key; }

  Value resolve(const std::string& text, const std::string& tag, const Location& where) {
    if (tag == quoted_tag || tag == "!!str") return text;
    if (text.starts_with("\u201C") || text.starts_with("\u2018")) {
      document_.warnings.push_back(where.prefix() +
                                   "curly quotes are no quotes to YAML, but part of the text");
    }
    Value value = resolve_plain_scalar(text);
    if (tag == "!!float" && value.is_number()) return value.real();
    if (tag == plain_tag || (tag == "!!null" && value.is_null()) ||
        (tag == "!!int" && value.kind() == Value::Kind::integer) ||
        (tag == "!!bool" && value.kind() == Value::Kind::boolean)) {
      return value;
    }
    throw unknown_tag(where, tag, tags_);
  }

  /// Holds `value`, about to be stored at `depth`, against the limits.
  void count(const Value& value, std::size_t depth, const Location& where) {
    if (depth > max_yaml_depth) {
      throw Error(
          fmt::format("{}lists and maps are nested more than {} deep", where.prefix(), max_yaml_depth),
          "Check for brackets that are not closed.");
    }
    if (value.kind() == Value::Kind::text) text_bytes_ += value.text().size();
    if (++values_ > max_yaml_values || text_bytes_ > 2 * max_yaml_bytes) {
      throw Error(fmt::format("{}with its aliases written out, the file has over {} values or {} KiB of text",
                              where.prefix(), max_yaml_values, 2 * max_yaml_bytes / 1_KiB),
                  "Use fewer aliases, or split the pipeline.");
    }
    if (value.kind() == Value::Kind::list) {
      for (const Value& item : value.list()) count(item, depth + 1, where);
    } else if (value.kind() == Value::Kind::map) {
      for (const Value::Entry& entry : value.map()) {
        count(entry.key, depth + 1, where);
        count(entry.value, depth + 1, where);
      }
    }
  }

  void open(Collection collection, const std::string& tag) {
    const bool fits = collection.is_map ? tag == "!!map" : tag == "!!seq" || tag == "!!python/tuple";
    for (const YamlTag& known : tags_) {
      if (tag == known.name && collection.is_map == (known.kind == Value::Kind::map))
        collection.tag = known.name;
    }
    if (!fits && collection.tag == nullptr && !tag.empty() && tag != plain_tag)
      throw unknown_tag(collection.where, tag, tags_);
    count(Value(), open_.size(), collection.where);
    open_.push_back(std::move(collection));
  }

  void close() {
    Collection collection = std::move(open_.back());
    open_.pop_back();
    collection.merge();
    Value value =
        collection.is_map ? Value(std::move(collection.entries)) : Value(std::move(collection.items));
    value.where = collection.where;
    value.tag = collection.tag;
    add(std::move(value), collection.anchor);
  }

  void add_scalar(Value value, const Location& where, YAML::anchor_t anchor) {
    value.where = where;
    count(value, open_.size(), where);
    add(std::move(value), anchor);
  }

  void add(Value value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      count(value, 0, value.where);
      anchors_[anchor] = value;
    }
    if (open_.empty()) {
      document_.root = std::move(value);
      return;
    }
    Collection& parent = open_.back();
    if (!parent.is_map) {
      parent.items.push_back(std::move(value));
    } else if (parent.key) {
      parent.entries.push_back({parent.key->text(), std::move(value), parent.key->where});
      parent.key.reset();
    } else {
      check_key(value, parent.entries);
      parent.key = std::move(value);
    }
  }

  static void check_key(const Value& key, const Value::Map& earlier) {
    if (key.kind() != Value::Kind::text) {
      throw Error(fmt::format("{}a key must be a name, but this is {}", key.where.prefix(), key.to_yaml()),
                  "Write 'name: value'. A reference has the form ${{ID.side_outputs.NAME}}.");
    }
    if (const auto first = find_key(earlier, key.text()); first != earlier.end()) {
      throw Error(fmt::format("{}'{}' is given twice, first on line {}", key.where.prefix(), key.text(),
                              first->where.line),
                  key.text() == "method" ? "Start each step with '- '." : "Remove one of the two.");
    }
  }

  std::string file_name_;
  std::span<const YamlTag> tags_;
  YamlDocument& document_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  std::size_t values_ = 0;
  Bytes text_bytes_ = 0;
  bool has_started_ = false;
};

/// The one document of `text`, with each character in its place. Refuses what yaml-cpp would misread or drop.
std::string only_document(const std::string& text, const std::string& file_name, bool& is_bracketed) {
  std::string document;
  std::optional<Location> end_mark;
  bool has_begun = false;
  std::istringstream lines(text);
  Location where{file_name, 1, 1};
  for (std::string line; std::getline(lines, line); ++where.line) {
    const bool is_mark = (line.starts_with("---") || line.starts_with("...")) &&
                         (line.size() == 3 || line[3] == ' ' || line[3] == '\t');
    if (is_mark && has_begun && !end_mark) end_mark = where;
    const std::size_t start = line.find_first_not_of(" \t", is_mark ? 3 : 0);
    if (start != std::string::npos && line[start] != '#' && line[0] != '%') {
      if (end_mark) {
        throw Error(end_mark->prefix() + "'---' or '...' ends the YAML document here, but more follows",
                    "Remove this line to use what follows, or put a '#' in front of each later line.");
      }
      if (!std::exchange(has_begun, true)) is_bracketed = line[start] == '[' || line[start] == '{';
      if (const std::size_t tab = line.find('\t'); !is_bracketed && tab < line.find_first_not_of("- \t")) {
        where.column += static_cast<int>(tab);
        throw Error(where.prefix() + "this line is indented with a tab", "YAML allows only spaces for that.");
      }
      document += line;  // Not the other lines, since yaml-cpp fails at a tab even before a comment.
    }
    document += '\n';
  }
  // yaml-cpp misses a quote that is never closed if a line break ends the text.
  return document.erase(document.find_last_not_of(" \t\n") + 1);
}

}  // namespace

YamlDocument parse_yaml(std::string_view bytes, const std::string& file_name, std::span<const YamlTag> tags) {
  if (bytes.size() > max_yaml_bytes) {
    throw Error(fmt::format("{}: this file is over {} KiB, too large for a pipeline", file_name,
                            max_yaml_bytes / 1_KiB),
                "Name a YAML or JSON file, and check the order of the arguments.");
  }
  YamlDocument document;
  std::istringstream stream(only_document(decode_text(bytes, file_name), file_name, document.is_bracketed));
  DocumentBuilder builder(file_name, tags, document);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const Location where = location_of(error.mark, file_name);
    throw Error(fmt::format("{}this is not valid YAML: {}", where.prefix(), error.msg),
                "Check this line and those above it: indent with plain spaces, put a space after each ':' "
                "and '-', and see that brackets and quotes are closed. Inside { } or [ ], put a reference in "
                "quotes.");
  }

  if (document.root.where.file.empty()) document.root.where = {file_name, 1, 1};
  return document;
}

}  // namespace sinoflow::inline runtime
