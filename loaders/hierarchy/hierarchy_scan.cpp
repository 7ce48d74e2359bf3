#include "loaders/hierarchy/hierarchy_scan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/hdf5/file.hpp"
#include "loaders/angles.hpp"
#include "loaders/hierarchy/conventions.hpp"
#include "loaders/hierarchy/references.hpp"
#include "loaders/selection.hpp"

namespace sinoflow {
namespace {

class Opener {
 public:
  Opener(const std::filesystem::path& path, const LoaderOptions& options)
      : options_(options),
        file_(open_hierarchy(path)),
        paths_(find_scan_paths(*file_, options, parts_.warnings)),
        frames_(file_->open(paths_.frames)),
        stack_(frames_->stack(parts_.warnings)),
        keys_(paths_.keys ? read_keys(*file_, *paths_.keys, *stack_, parts_.warnings)
                          : std::vector(stack_->shape().angles, Key::projection)),
        selection_(select_projections(*stack_, keys_, options, parts_.warnings)) {}

  ScanParts open() && {
    parts_.projections = stack_->select(selection_.frames, selection_.crop);
    parts_.crop = selection_.crop;
    describe(parts_.description);
    parts_.angles = angles();
    add_references(options_.darks, paths_.darks);
    add_references(options_.flats, paths_.flats);
    return std::move(parts_);
  }

 private:
  void describe(ScanDescription& description) const {
    description.format = file_->format();
    description.convention = paths_.convention;
    description.paths.push_back({"frames", paths_.frames});
    if (paths_.keys) description.paths.push_back({"keys", *paths_.keys});
    description.shape = frames_->extent();
    description.type = frames_->type();
    description.angle_unit = "degrees";
    frames_->describe_storage(description);
    describe_instrument(*file_, paths_, description);
  }

  std::vector<double> angles() {
    if (options_.even_angles) return even_angles(*options_.even_angles, selection_.frames.size());
    if (options_.angles_file) return pick(read_angles_file(*options_.angles_file), *options_.angles_file);
    if (paths_.angles) {
      const std::unique_ptr<StoredArray> array = file_->open(*paths_.angles);
      check_angle_count(array->name(), array->size(), keys_);
      return pick({array->name(), array->numbers(parts_.warnings), array->attribute_text("units")},
                  *paths_.angles);
    }
    parts_.warnings.push_back(fmt::format(
        "{} has no '/exchange/theta'; the angles are taken to run from 0 to 180 degrees, both included",
        file_->path().string()));
    const std::size_t count = std::ranges::count(keys_, Key::projection);
    return pick_angles({"the assumed angles", even_angles({0, 180, count}, count), "rad"}, keys_,
                       selection_.frames, parts_.warnings);
  }

  std::vector<double> pick(const RecordedAngles& recorded, const std::string& place) {
    parts_.description.paths.push_back({"angles", place});
    if (names_radians(recorded.units.value_or(""))) parts_.description.angle_unit = "radians";
    return pick_angles(recorded, keys_, selection_.frames, parts_.warnings);
  }

  /// `apart` is the array in which the scan's own convention keeps them.
  void add_references(const ReferenceOptions& options, const std::optional<std::string>& apart) {
    if (options.origin == ReferenceOptions::Origin::none) return;
    References references(parts_, options, stack_->shape(), selection_.crop);
    const bool is_named = options.origin == ReferenceOptions::Origin::named;
    const std::string path = hdf5::normal_path(options.data_path.value_or(paths_.frames));
    std::error_code ignored;
    if (!is_named && apart && !paths_.keys) {
      return references.take_array(*file_, *apart);
    }
    if (options.file && !std::filesystem::equivalent(*options.file, file_->path(), ignored)) {
      return references.take_file(paths_.frames);
    }
    if (path != paths_.frames || options.key_path) {
      references.take_array(*file_, path);
    } else {
      // Projections are never averaged into darks or flats.
      if (is_named && paths_.keys) {
        parts_.warnings.push_back(
            fmt::format("'{}s' names the scan's own frames but no 'image_key_path'; the scan's keys are used",
                        options.noun));
      }
      references.take(*stack_, keys_, paths_.frames);
    }
    if (options.noun == "flat" && path == paths_.frames && parts_.flats)
      parts_.flat_runs = runs_of_flats(references.frames(), selection_.frames, keys_);
  }

  const LoaderOptions& options_;
  ScanParts parts_;
  std::unique_ptr<Hierarchy> file_;
  ScanPaths paths_;
  std::unique_ptr<StoredArray> frames_;
  std::unique_ptr<FrameStack> stack_;
  std::vector<Key> keys_;
  Selection selection_;
};

}  // namespace

ScanParts open_hierarchy_scan(const std::filesystem::path& path, const LoaderOptions& options) {
  return Opener(path, options).open();
}

}  // namespace sinoflow
