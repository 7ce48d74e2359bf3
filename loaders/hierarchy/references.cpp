#include "loaders/hierarchy/references.hpp"

#include <fmt/format.h>

#include "formats/hdf5/file.hpp"
#include "loaders/hierarchy/conventions.hpp"
#include "loaders/scan_format.hpp"
#include "loaders/selection.hpp"
#include "loaders/tiff/tiff_scan.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow {
namespace {

std::vector<Key> read_key_list(const StoredArray& array, const FrameStack& stack,
                               std::vector<std::string>& warnings) {
  const std::size_t frames = stack.shape().angles;
  if (array.size() != frames) {
    throw Error(fmt::format("{} holds {}, but {} has {}", array.name(), counted(array.size(), "image key"),
                            stack.name(), counted(frames, "frame")),
                "There must be one key for each frame. Check 'image_key_path'.");
  }
  return keys_from(array.numbers(warnings), array.name());
}

}  // namespace

std::vector<Key> read_keys(const Hierarchy& file, const std::string& path, const FrameStack& stack,
                           std::vector<std::string>& warnings) {
  std::vector<Key> keys = read_key_list(*file.open(path), stack, warnings);
  const std::string control_path = beside(path, "image_key_control");
  if (file.mentions(control_path))
    mark_alignment(keys, read_key_list(*file.open(control_path), stack, warnings));
  return keys;
}

References::References(ScanParts& parts, const ReferenceOptions& options, Shape scan, Crop crop)
    : parts_(parts),
      options_(options),
      key_(options.noun == "dark" ? Key::dark : Key::flat),
      scan_(scan),
      crop_(crop) {}

void References::take(const FrameStack& stack, std::span<const Key> keys, const std::string& place) {
  frames_ =
      select_references(stack, frames_with(key_, keys, {0, keys.size()}), scan_, options_, parts_.warnings);
  if (frames_.empty()) return;
  (key_ == Key::dark ? parts_.darks : parts_.flats) = stack.select(frames_, crop_);
  (key_ == Key::dark ? parts_.description.darks : parts_.description.flats) = frames_.size();
  parts_.description.paths.push_back({options_.noun + "s", place});
}

void References::take_array(const Hierarchy& file, const std::string& path) { take_array(file, path, false); }

void References::take_array(const Hierarchy& file, const std::string& path, bool is_apart) {
  const std::unique_ptr<FrameStack> stack = file.open(path)->stack(parts_.warnings);
  take(*stack,
       options_.key_path ? read_keys(file, *options_.key_path, *stack, parts_.warnings)
                         : std::vector(stack->shape().angles, key_),
       is_apart ? stack->name() : path);
}

void References::take_file(const std::optional<std::string>& usual_path) {
  const std::string file = options_.file.value_or("");
  if (format_of(file, options_.noun + "s") == ScanFormat::tiff) {
    const std::unique_ptr<FrameStack> stack = tiff_references(options_, parts_.warnings);
    take(*stack, std::vector(stack->shape().angles, key_), stack->name());
    return;
  }
  const std::unique_ptr<Hierarchy> hierarchy = open_hierarchy(file);
  const std::optional<std::string>& path = options_.data_path ? options_.data_path : usual_path;
  if (!path) {
    throw Error(fmt::format("the {}s are in {}, which is {}, but no array of it is named", options_.noun,
                            file, hierarchy->format()),
                fmt::format("Add 'data_path' to '{}s'.", options_.noun));
  }
  take_array(*hierarchy, hdf5::normal_path(*path), true);
}

}  // namespace sinoflow
