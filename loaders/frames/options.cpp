#include "loaders/frames/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/pipeline/old_forms.hpp"

namespace sinoflow::loaders {
namespace {

/// A value at some depth of the loader's parameters, which refuses in the user's terms. One that is absent is
/// null.
class Field {
 public:
  explicit Field(const Value& parameters) : Field(&parameters, {}, parameters.where) {}

  const Value& value() const {
    static const Value absent;
    return is_given() ? *value_ : absent;
  }

  bool is_given() const { return value_ != nullptr; }
  bool is_null() const { return value().is_null(); }
  bool is_word(std::string_view word) const { return value().is_word(word); }
  bool is_map() const { return value().kind() == Value::Kind::map; }

  Field operator[](const std::string& key) const {
    const Value* found = value().find(key);
    return {found, name_.empty() ? key : name_ + "." + key,
            found != nullptr && found->where.line > 0 ? found->where : where_};
  }

  /// The items of a list; none for null.
  std::vector<Field> items() const {
    std::vector<Field> fields;
    if (is_null()) return fields;
    if (value().kind() != Value::Kind::list) refuse("a list");
    for (const Value& item : value().list()) {
      fields.push_back({&item, fmt::format("{}[{}]", name_, fields.size()), item.where});
    }
    return fields;
  }

  /// Refuses anything but null or a map with no other keys than these. `expected` continues "must be".
  void expect_keys(const std::vector<std::string>& keys, const std::string& expected) const {
    if (is_null()) return;
    if (!is_map()) refuse(expected);
    for (const Value::Entry& entry : value().map()) {
      if (std::ranges::find(keys, entry.key) != keys.end()) continue;
      const std::string owner = name_.empty() ? "standard_tomo has no parameter"
                                              : fmt::format("standard_tomo's '{}' has no key", name_);
      throw Error(fmt::format("{}{} '{}'", entry.where.prefix(), owner, entry.key),
                  suggestion(entry.key, keys));
    }
  }

  /// Nothing for null.
  std::optional<std::string> optional_text(const std::string& expected) const {
    if (is_null()) return std::nullopt;
    if (value().kind() != Value::Kind::text || value().text().empty() || is_word("REQUIRED"))
      refuse(expected);
    return value().text();
  }

  double number() const {
    if (!value().is_number() || !std::isfinite(value().real())) refuse("a number");
    return value().real();
  }

  std::int64_t whole_number() const {
    constexpr double largest = 1e15;  // Sums of a few cannot overflow.
    if (!value().is_number() || value().real() != std::floor(value().real())) refuse("a whole number");
    if (std::abs(value().real()) > largest) refuse("of a size that a scan can have");
    return static_cast<std::int64_t>(value().real());
  }

  std::size_t index() const {
    if (whole_number() < 0) refuse("0 or more");
    return whole_number();
  }

  /// Its place and its name, to start a sentence with.
  std::string subject() const {
    return fmt::format("{}standard_tomo's '{}'", where_.prefix(), name_.empty() ? "parameters" : name_);
  }

  const Location& where() const { return where_; }
  [[noreturn]] void refuse(const std::string& expected, const std::string& hint = {}) const {
    throw Error(fmt::format("{} is {}, but must be {}", subject(), is_given() ? value().to_yaml() : "missing",
                            expected),
                hint);
  }

 private:
  Field(const Value* value, std::string name, Location where)
      : value_(value), name_(std::move(name)), where_(std::move(where)) {}

  const Value* value_;
  std::string name_;
  Location where_;
};

constexpr const char* range_map = "a map such as {start: 10, stop: 20}";

/// Nothing for `auto`, and for null.
std::optional<std::string> dataset_path(const Field& field) {
  return field.is_word("auto") ? std::nullopt : field.optional_text("auto or the path of a dataset");
}

double parse_degrees(const Field& field) {
  constexpr double largest = 1e9;
  if (std::abs(field.number()) > largest) field.refuse("an angle in degrees, from -1e9 to 1e9");
  return field.number();
}

void parse_angles(const Field& field, LoaderOptions& options) {
  if (!field.is_given() || field.is_word("auto")) return;
  const std::string expected = "auto, or a map with either 'data_path', 'user_defined' or 'file'";
  const std::vector<std::string> keys{"data_path", "user_defined", "file"};
  field.expect_keys({"data_path", "user_defined", "file", "column"}, expected);
  if (std::ranges::count_if(keys, [&](const std::string& key) { return !field[key].is_null(); }) != 1)
    field.refuse(expected);
  const Field even = field["user_defined"];
  options.angles_file = field["file"].optional_text("the name of a text file");
  const Field column = field["column"];
  if (!column.is_null() && !options.angles_file) column.refuse("left out without a 'file'");
  const bool is_number = column.value().kind() == Value::Kind::integer && column.whole_number() > 0;
  if (!is_number) column.optional_text("a heading, or a number from 1");
  options.angles_column = column.value();
  options.angle_path = dataset_path(field["data_path"]);
  if (even.is_null()) return;
  even.expect_keys({"start_angle", "stop_angle", "angles_total"},
                   "a map of start_angle, stop_angle and angles_total");
  const Field total = even["angles_total"];
  options.even_angles = {parse_degrees(even["start_angle"]), parse_degrees(even["stop_angle"]), total.index(),
                         total.where()};
  if (total.index() == 0) total.refuse("1 or more");
}

void parse_origin(const Field& field, ReferenceOptions& options) {
  if (field.is_word("ignore")) {
    options.origin = ReferenceOptions::Origin::none;
    return;
  }
  field.expect_keys({"file", "data_path", "image_key_path"},
                    "null, ignore, or a map of file, data_path and image_key_path");
  options.file = field["file"].optional_text("a file name or input_data");
  options.data_path = field["data_path"].optional_text("the path of a dataset");
  options.key_path = field["image_key_path"].optional_text("null or the path of a dataset");
  if (options.file == "input_data") options.file.reset();
  if (options.file || options.data_path || options.key_path) options.origin = ReferenceOptions::Origin::named;
}

std::vector<Range> parse_frame_list(const Field& field, const std::string& expected) {
  std::vector<Range> frames;
  field.expect_keys({"individual", "batch"}, expected);
  for (const Field& frame : field["individual"].items()) frames.push_back({frame.index(), frame.index() + 1});
  for (const Field& batch : field["batch"].items()) {
    batch.expect_keys({"start", "stop"}, range_map);
    const std::size_t start = batch["start"].index();
    if (batch["stop"].index() < start) batch["stop"].refuse(fmt::format("at least the start, {}", start));
    frames.push_back({start, batch["stop"].index() + 1});
  }
  return frames;
}

void parse_ignored(const Field& field, ReferenceOptions& options) {
  if (field.value().kind() != Value::Kind::boolean) {
    options.ignored = parse_frame_list(field, "true, false, or a map of individual and batch");
  } else if (field.value().boolean()) {
    options.origin = ReferenceOptions::Origin::none;
  }
}

std::size_t parse_factor(const Field& field, std::size_t most) {
  if (field.is_null()) return 1;
  if (field.whole_number() < 1 || field.index() > most) field.refuse(fmt::format("from 1 to {}", most));
  return field.index();
}

std::optional<bool> parse_choice(const Field& field) {
  if (field.value().kind() == Value::Kind::boolean) return field.value().boolean();
  if (!field.is_null() && !field.is_word("auto")) field.refuse("auto, true or false");
  return std::nullopt;
}

Bound parse_bound(const Field& place, const Field& offset, Bound::Anchor edge) {
  Bound bound{.anchor = edge, .offset = offset.is_null() ? 0 : offset.whole_number()};
  if (place.is_word("begin")) {
    bound.anchor = Bound::Anchor::begin;
  } else if (place.is_word("mid")) {
    bound.anchor = Bound::Anchor::mid;
  } else if (place.is_word("end")) {
    bound.anchor = Bound::Anchor::end;
  } else if (place.value().is_number()) {
    if (place.number() < 0)
      place.refuse("0 or more", "To count from the end, use 'end' and a negative offset.");
    bound.anchor = Bound::Anchor::index;
    bound.index = place.index();
  } else if (!place.is_null()) {
    place.refuse("an index, null, begin, mid or end", "Write an index without quotes or leading zeros.");
  }
  return bound;
}

AxisPreview parse_range(const Field& field) {
  AxisPreview axis{.subject = field.subject(),
                   .start = parse_bound(field["start"], field["start_offset"], Bound::Anchor::begin),
                   .stop = parse_bound(field["stop"], field["stop_offset"], Bound::Anchor::end)};
  const auto fixed = [](const Bound& bound) {
    return bound.anchor == Bound::Anchor::index && bound.offset == 0;
  };
  if (fixed(axis.start) && fixed(axis.stop) && axis.stop.index <= axis.start.index) {
    field["stop"].refuse(fmt::format("more than the start, {}", axis.start.index),
                         "The stop itself is not loaded.");
  }
  return axis;
}

AxisPreview parse_axis(const Field& field, bool is_of_detector) {
  if (is_of_detector && field.is_word("mid")) return {.subject = field.subject(), .middle = true};
  std::vector<std::string> keys{"start", "stop", "start_offset", "stop_offset"};
  if (!is_of_detector) keys.emplace_back("step");
  field.expect_keys(keys, fmt::format("null{} or {}", is_of_detector ? ", mid," : "", range_map));
  return parse_range(field);
}

void parse_preview(const Field& field, LoaderOptions& options) {
  const std::string expected = "a map of angles, detector_y and detector_x";
  if (field.value().kind() == Value::Kind::list) field.refuse(expected, preview_of_2023_hint);
  field.expect_keys({"angles", "detector_y", "detector_x"}, expected);
  options.frames = parse_axis(field["angles"], false);
  options.projection_step = parse_factor(field["angles"]["step"], std::size_t{1} << 22U);
  options.rows = parse_axis(field["detector_y"], true);
  options.columns = parse_axis(field["detector_x"], true);
}

}  // namespace

Value::Map loader_defaults() {
  const Value whole_axis(Value::Map{{"start", {}}, {"stop", {}}});
  return {
      {"data_path", "auto"},
      {"image_key_path", "auto"},
      {"rotation_angles", "auto"},
      {"darks", {}},
      {"flats", {}},
      {"preview", Value::Map{{"angles", whole_axis}, {"detector_y", whole_axis}, {"detector_x", whole_axis}}},
      {"ignore_darks", false},
      {"continuous_scan_subset", {}},
      {"ignore_flats", false},
      {"ignore_recorded", Value::List()},
      {"ignore_projections", {}},
      {"binning", 1},
      {"line_integrals", "auto"},
      {"sinograms", "auto"}};
}

bool is_seldom_given(const std::string& parameter) {
  return parameter.starts_with("ignore_") || parameter == "binning" || parameter == "line_integrals" ||
         parameter == "sinograms";
}

LoaderOptions parse_loader_options(const Value& parameters) {
  const Field all(parameters);
  std::vector<std::string> keys;
  for (const Value::Entry& entry : loader_defaults()) keys.push_back(entry.key);
  // They are accepted, but never suggested.
  const Parameters without_effect = old_loader_parameters();
  for (const Parameter& parameter : without_effect.all()) {
    if (all[parameter.name].is_given()) keys.push_back(parameter.name);
  }
  all.expect_keys(keys, "a map");

  LoaderOptions options;
  options.data_path = dataset_path(all["data_path"]);
  options.keyed = !all["image_key_path"].is_given() || !all["image_key_path"].is_null();
  options.key_path = dataset_path(all["image_key_path"]);
  parse_angles(all["rotation_angles"], options);
  parse_origin(all["darks"], options.darks);
  parse_origin(all["flats"], options.flats);
  parse_ignored(all["ignore_darks"], options.darks);
  parse_ignored(all["ignore_flats"], options.flats);
  parse_preview(all["preview"], options);
  options.ignored_projections =
      parse_frame_list(all["ignore_projections"], "null, or a map of individual and batch");
  options.binning = parse_factor(all["binning"], 64);
  options.line_integrals = parse_choice(all["line_integrals"]);
  for (ReferenceOptions* const references : {&options.darks, &options.flats}) {
    if (!options.line_integrals.value_or(false)) break;
    if (references->origin == ReferenceOptions::Origin::named)
      all[references->noun + "s"].refuse("null beside 'line_integrals: true'");
    references->origin = ReferenceOptions::Origin::none;
  }
  options.sinograms = parse_choice(all["sinograms"]);
  for (const Field& record : all["ignore_recorded"].items()) {
    constexpr std::array names{"flips", "pixel_mask", "count_time", "ring_current", "translations"};
    if (std::ranges::none_of(names, [&](const char* name) { return record.is_word(name); }))
      record.refuse("flips, pixel_mask, count_time, ring_current or translations");
    options.ignored_records.push_back(record.value().text());
  }
  if (const Field subset = all["continuous_scan_subset"]; !subset.is_null()) {
    subset.expect_keys({"start", "stop"}, fmt::format("null or {}", range_map));
    options.frames = parse_range(subset);
  }
  return options;
}

}  // namespace sinoflow::loaders
