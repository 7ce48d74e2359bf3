#include "loaders/nexus/references.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/arrays/numbers.hpp"
#include "formats/hdf5/file.hpp"
#include "loaders/frames/selection.hpp"
#include "loaders/images/image_scan.hpp"
#include "loaders/images/scan_format.hpp"
#include "loaders/nexus/conventions.hpp"
#include "loaders/nexus/open_hierarchy.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::loaders {
namespace {

std::vector<Key> read_key_list(const StoredArray& array, const FrameStack& stack) {
  const std::size_t frames = stack.shape().angles;
  if (array.size() != frames) {
    throw Error(fmt::format("{} holds {}, but {} has {}", array.name(), counted(array.size(), "image key"),
                            stack.name(), counted(frames, "frame")),
                "There must be one key for each frame. Check 'image_key_path'.");
  }
  return keys_from(array.numbers(), array.name());
}

/// APS writes one frame of zeros where it has taken no darks, or no flats.
bool is_placeholder(const StoredArray& array) {
  if (array.stack()->shape().angles > 1) return false;
  bool is_zero = true;
  for_each_number(*array.chunks(Items::as_numbers),
                  [&](std::size_t /*index*/, double value) { is_zero = is_zero && value == 0; });
  return is_zero;
}

/// As `auto` finds them, where the file follows a convention.
std::optional<ScanPaths> scan_in(const Hierarchy& file) {
  std::vector<std::string> unused_warnings;
  try {
    return find_scan_paths(file, {.keyed = false}, unused_warnings);
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool stage_turns_in(const Hierarchy& file) {
  const std::optional<ScanPaths> paths = scan_in(file);
  const std::unique_ptr<StoredArray> angles = paths && paths->angles ? file.find(*paths->angles) : nullptr;
  if (!angles || angles->size() == 0) return false;
  const auto [least, greatest] = std::ranges::minmax(angles->numbers());
  return greatest - least > 1;
}

}  // namespace

std::vector<Key> read_keys(const Hierarchy& file, const std::string& path, const FrameStack& stack) {
  std::vector<Key> keys = read_key_list(*file.open(path), stack);
  const std::string control_path = beside(path, "image_key_control");
  if (file.mentions(control_path)) mark_alignment(keys, read_key_list(*file.open(control_path), stack));
  return keys;
}

void ReferenceFinder::take(const FrameStack& stack, std::span<const Key> keys, const std::string& place) {
  frames_ = take_references(stack, frames_with(key_, keys, {0, keys.size()}), scan_, options_, place, parts_);
  recorded_.count_time = recorded_.count_time.of(frames_, keys.size());
  recorded_.ring_current = recorded_.ring_current.of(frames_, keys.size());
}

std::vector<Key> ReferenceFinder::keys_of(const Hierarchy& file, const std::string& path,
                                          const FrameStack& stack) const {
  if (options_.key_path) return read_keys(file, *options_.key_path, stack);
  const std::size_t count = stack.shape().angles;
  const std::optional<std::string> key_path = is_dxchange(path) ? std::nullopt : keys_near(file, path, count);
  std::vector<Key> keys = key_path ? read_keys(file, *key_path, stack) : std::vector(count, Key::projection);
  if (std::ranges::count(keys, key_) > 0) return keys;

  // Beamlines also take them as a scan of their own, whose frames then count as projections.
  const bool is_of_one_kind = std::ranges::adjacent_find(keys, std::not_equal_to()) == keys.end();
  const bool is_named_as_such =
      options_.data_path || path.ends_with("/data_white") || path.ends_with("/data_dark");
  if (is_of_one_kind && (is_named_as_such || !stage_turns_in(file))) return std::vector(count, key_);
  throw Error(
      fmt::format("{} holds projections, and no frame that is marked as a {}", stack.name(), options_.noun),
      fmt::format("Name another file in '{0}s', or the array of {0}s as its 'data_path'.", options_.noun));
}

void ReferenceFinder::take_array(const Hierarchy& file, const std::string& path) {
  const std::unique_ptr<StoredArray> array = file.open(path);
  std::unique_ptr<FrameStack> stack = array->stack();
  const std::vector<Key> keys = keys_of(file, path, *stack);
  if (!options_.key_path && std::cmp_less(std::ranges::count(keys, key_), keys.size()))
    add_once(parts_.corrections, "image_key");

  // They come from the scan's detector, so what their own file does not say is as for the scan.
  std::vector<std::string> ignored = loader_.ignored_records;
  ignored.emplace_back("pixel_mask");
  Recorded own = read_recorded(file, path, entry_of(file, path), stack->shape(), ignored);
  recorded_ = {own.flips ? own.flips : recorded_.flips, recorded_.mask, std::move(own.count_time),
               std::move(own.ring_current)};
  const PixelCorrections corrections = corrections_of(*array, recorded_);
  if (corrections.is_packed()) add_once(parts_.corrections, "scale_factor");
  stack = corrected(std::move(stack), corrections);
  take(*stack, keys, is_in_other_file_ ? stack->name() : path);
}

bool ReferenceFinder::take_dxchange(const Hierarchy& file, const std::optional<std::string>& path) {
  const std::string place = fmt::format("/process/acquisition/{0}_fields/{0}_field_value", options_.noun);
  const std::optional<ScanDescription::Quantity> level = quantity_in(file, "", {place});
  // A flat of 0 is what is recorded where none was set.
  if (level && (key_ == Key::dark || level->value > 0) && (!path || is_placeholder(*file.open(*path)))) {
    (key_ == Key::dark ? parts_.dark_level : parts_.flat_level.emplace()) = static_cast<float>(level->value);
    if (key_ == Key::flat) parts_.rows = std::make_shared<RowRecord>();
    parts_.description.paths.push_back({options_.noun + "s", place});
    if (level->value != 0) parts_.corrections.push_back(options_.noun + "_field_value");
    return true;
  }
  if (path) take_array(file, *path);
  return path.has_value();
}

void ReferenceFinder::take_file(const std::optional<std::string>& usual_path) {
  is_in_other_file_ = true;
  const std::string name = options_.file.value_or("");
  if (format_of(name, options_.noun + "s") == ScanFormat::tiff) {
    recorded_.count_time = recorded_.ring_current = {};
    const std::unique_ptr<FrameStack> stack = corrected(image_references(options_, parts_.warnings),
                                                        {recorded_.flips.value_or(Flips{}), recorded_.mask});
    return take(*stack, std::vector(stack->shape().angles, key_), stack->name());
  }

  const std::unique_ptr<Hierarchy> file = open_hierarchy(name);
  if (options_.data_path) return take_array(*file, hdf5::normal_path(*options_.data_path));
  const std::optional<ScanPaths> scan = scan_in(*file);
  if (scan && scan->convention == "DXchange" &&
      take_dxchange(*file, key_ == Key::dark ? scan->darks : scan->flats)) {
    add_once(parts_.corrections, "image_key");
    return;
  }
  if (!usual_path && !scan) {
    throw Error(fmt::format("the {}s are in {}, which is {}, but no array of it is named", options_.noun,
                            name, file->format()),
                fmt::format("Add 'data_path' to '{}s'.", options_.noun));
  }
  take_array(*file,
             scan && !(usual_path && file->mentions(*usual_path)) ? scan->frames : usual_path.value_or(""));
}

}  // namespace sinoflow::loaders
