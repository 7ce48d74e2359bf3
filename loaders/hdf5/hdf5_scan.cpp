#include "loaders/hdf5/hdf5_scan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "loaders/angles.hpp"
#include "loaders/hdf5/conventions.hpp"
#include "loaders/hdf5/dataset_stack.hpp"
#include "loaders/input_format.hpp"
#include "loaders/selection.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow {
namespace {

using hdf5::Dataset;
using hdf5::File;

std::vector<Key> read_key_list(const Dataset& dataset, const FrameStack& stack) {
  const std::size_t frames = stack.shape().angles;
  if (dataset.size() != frames) {
    throw Error(fmt::format("{} holds {}, but {} has {}", dataset.name(),
                            counted(dataset.size(), "image key"), stack.name(), counted(frames, "frame")),
                "There must be one key for each frame. Check 'image_key_path'.");
  }
  return keys_from(dataset.numbers(), dataset.name());
}

std::vector<Key> read_keys(const File& file, const std::string& path, const FrameStack& stack) {
  std::vector<Key> keys = read_key_list(file.open(path), stack);
  const std::string control_path = beside(path, "image_key_control");
  if (!file.mentions(control_path)) return keys;
  // The ESRF marks alignment images only here: `image_key` calls them projections.
  const std::vector<Key> control = read_key_list(file.open(control_path), stack);
  for (std::size_t frame = 0; frame < keys.size(); ++frame) {
    if (control[frame] == Key::alignment && keys[frame] == Key::projection) keys[frame] = Key::alignment;
  }
  return keys;
}

class Opener {
 public:
  Opener(const std::filesystem::path& path, const LoaderOptions& options)
      : options_(options),
        file_(path),
        paths_(find_scan_paths(file_, options, parts_.warnings)),
        stack_(stack_of(file_.open(paths_.frames))),
        keys_(paths_.keys ? read_keys(file_, *paths_.keys, *stack_)
                          : std::vector(stack_->shape().angles, Key::projection)),
        selection_(select_projections(*stack_, keys_, options, parts_.warnings)) {}

  ScanParts open() && {
    parts_.projections = stack_->select(selection_.frames, selection_.crop);
    parts_.angles = angles();
    parts_.darks = references(options_.darks, Key::dark, paths_.darks);
    parts_.flats = references(options_.flats, Key::flat, paths_.flats);
    return std::move(parts_);
  }

 private:
  std::vector<double> angles() {
    if (options_.even_angles) return even_angles(*options_.even_angles, selection_.frames.size());
    if (paths_.angles) {
      const Dataset dataset = file_.open(*paths_.angles);
      check_angle_count(dataset.name(), dataset.size(), keys_);
      return pick_angles({dataset.name(), dataset.numbers(), dataset.attribute_text("units")}, keys_,
                         selection_.frames, parts_.warnings);
    }
    parts_.warnings.push_back(fmt::format(
        "{} has no '/exchange/theta'; the angles are taken to run from 0 to 180 degrees, both included",
        file_.path().string()));
    const std::size_t count = std::ranges::count(keys_, Key::projection);
    return pick_angles({"the assumed angles", even_angles({0, 180, count}, count), "rad"}, keys_,
                       selection_.frames, parts_.warnings);
  }

  /// `apart` is the dataset in which the scan's own convention keeps them.
  std::unique_ptr<Frames> references(const ReferenceOptions& options, Key key,
                                     const std::optional<std::string>& apart) {
    if (options.origin == ReferenceOptions::Origin::none) return nullptr;
    if (options.origin == ReferenceOptions::Origin::scan) {
      if (apart && !paths_.keys) return from_dataset(file_, *apart, std::nullopt, options, key);
      return select(*stack_, keys_, options, key);
    }
    const std::string path = hdf5::normal_path(options.data_path.value_or(paths_.frames));
    std::error_code ignored;
    if (options.file && !std::filesystem::equivalent(*options.file, file_.path(), ignored)) {
      require_hdf5(*options.file, options.noun + "s");
      return from_dataset(File(*options.file), path, options.key_path, options, key);
    }
    if (path != paths_.frames || options.key_path)
      return from_dataset(file_, path, options.key_path, options, key);
    // Projections are never averaged into darks or flats.
    if (paths_.keys) {
      parts_.warnings.push_back(
          fmt::format("'{}s' names the scan's own frames but no 'image_key_path'; the scan's keys are used",
                      options.noun));
    }
    return select(*stack_, keys_, options, key);
  }

  std::unique_ptr<Frames> from_dataset(const File& file, const std::string& path,
                                       const std::optional<std::string>& key_path,
                                       const ReferenceOptions& options, Key key) {
    const std::unique_ptr<FrameStack> stack = stack_of(file.open(path));
    return select(*stack,
                  key_path ? read_keys(file, *key_path, *stack) : std::vector(stack->shape().angles, key),
                  options, key);
  }

  std::unique_ptr<Frames> select(const FrameStack& stack, std::span<const Key> keys,
                                 const ReferenceOptions& options, Key key) {
    const std::vector<std::size_t> frames = select_references(stack, frames_with(key, keys, {0, keys.size()}),
                                                              stack_->shape(), options, parts_.warnings);
    return frames.empty() ? nullptr : stack.select(frames, selection_.crop);
  }

  const LoaderOptions& options_;
  ScanParts parts_;
  File file_;
  ScanPaths paths_;
  std::unique_ptr<FrameStack> stack_;
  std::vector<Key> keys_;
  Selection selection_;
};

}  // namespace

ScanParts open_hdf5_scan(const std::filesystem::path& path, const LoaderOptions& options) {
  ScanParts parts = Opener(path, options).open();
  hdf5::release_closed_files();
  return parts;
}

}  // namespace sinoflow
