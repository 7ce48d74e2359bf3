#include "loaders/nexus/hierarchy_scan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/hdf5/file.hpp"
#include "loaders/frames/angles.hpp"
#include "loaders/frames/appearance.hpp"
#include "loaders/frames/frame_run.hpp"
#include "loaders/frames/selection.hpp"
#include "loaders/frames/thinning.hpp"
#include "loaders/frames/transposed_stack.hpp"
#include "loaders/frames/written_frames.hpp"
#include "loaders/nexus/conventions.hpp"
#include "loaders/nexus/growing_frames.hpp"
#include "loaders/nexus/instrument.hpp"
#include "loaders/nexus/references.hpp"
#include "loaders/nexus/translations.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::loaders {
namespace {

class Opener {
 public:
  Opener(std::unique_ptr<Hierarchy> file, const LoaderOptions& options)
      : options_(options),
        file_(std::move(file)),
        paths_(find_scan_paths(*file_, options, parts_.warnings)),
        frames_(file_->open(paths_.frames)),
        stack_(options.sinograms.value_or(false) ? transposed(frames_->stack()) : frames_->stack()),
        keys_(keys_of_stack()),
        projections_(select_projections(*stack_, keys_, options, parts_)),
        recorded_(
            read_recorded(*file_, paths_.frames, paths_.entry, stack_->shape(), options.ignored_records)),
        thinning_(projections_, options, parts_.warnings),
        used_frames_(thinning_.frames()) {}

  ScanParts open() && {
    parts_.corrections = paths_.corrections;
    correct_pixels();
    std::unique_ptr<Frames> projections = stack_->select(thinning_.frames(), parts_.crop);
    describe(parts_.description);
    parts_.angles = angles();
    read_instrument(*file_, paths_, parts_);
    if (std::ranges::count(options_.ignored_records, "translations") == 0)
      read_translations(*file_, paths_, keys_, projections_, parts_);
    add_references(options_.darks, paths_.darks);
    add_exposures(add_references(options_.flats, paths_.flats));

    // Darks, flats and projections are chosen apart, so that a module may be absent from all of one kind.
    std::ranges::sort(used_frames_);
    stack_->require_same_pixels(used_frames_, parts_.crop);
    parts_.projections = require_written(std::move(projections), *stack_, thinning_.frames(), parts_.rows);
    thinning_.apply(parts_);
    judge_values(*stack_, thinning_.frames(), options_, parts_);
    return std::move(parts_);
  }

 private:
  /// Of a growing scan, it also cuts the stack down to those frames.
  std::vector<Key> keys_of_stack() {
    if (!options_.is_growing)
      return paths_.keys ? read_keys(*file_, *paths_.keys, *stack_)
                         : std::vector(stack_->shape().angles, Key::projection);
    std::vector<Key> keys = keys_so_far(*file_, paths_, *stack_);
    stack_ = first_frames(std::move(stack_), keys.size());
    return keys;
  }

  void correct_pixels() {
    const PixelCorrections corrections = corrections_of(*frames_, recorded_);
    if (corrections.flips.up_down || corrections.flips.left_right) parts_.corrections.emplace_back("flips");
    if (corrections.mask) parts_.corrections.emplace_back("pixel_mask");
    if (corrections.is_packed()) parts_.corrections.emplace_back("scale_factor");
    stack_ = corrected(std::move(stack_), corrections);
  }

  void describe(ScanDescription& description) const {
    description.format = file_->format();
    description.convention = paths_.convention;
    description.paths.push_back({"frames", paths_.frames});
    if (paths_.keys) description.paths.push_back({"keys", *paths_.keys});
    description.shape = frames_->extent();
    description.type = frames_->type();
    description.angle_unit = "degrees";
    frames_->describe_storage(description);
  }

  std::vector<double> angles() {
    if (options_.even_angles) return even_angles(*options_.even_angles, projections_.size());
    if (options_.angles_file)
      return pick(read_angles_file(*options_.angles_file, options_.angles_column), *options_.angles_file);
    if (paths_.angles) {
      const std::unique_ptr<StoredArray> array = file_->open(*paths_.angles);
      if (!options_.is_growing) check_angle_count(array->name(), array->size(), keys_);
      return pick({array->name(), unpacked_numbers(*array), units_of(*array), true}, *paths_.angles);
    }
    const std::size_t count = std::ranges::count(keys_, Key::projection);
    const std::string rotation = "/process/acquisition/rotation";
    if (const std::optional<RecordedAngles> stepped = stepped_angles(rotation, count)) {
      parts_.corrections.emplace_back("rotation_step");
      return pick(*stepped, rotation);
    }

    parts_.warnings.push_back(fmt::format(
        "{} has no '/exchange/theta'; the angles are taken to run from 0 to 180 degrees, both included",
        file_->path().string()));
    return pick_angles({"the assumed angles", even_angles({0, 180, count}, count), "rad"}, keys_,
                       projections_);
  }

  /// As APS records them in `group`.
  std::optional<RecordedAngles> stepped_angles(const std::string& group, std::size_t count) const {
    const auto start = quantity_in(*file_, group, {"/rotation_start"});
    const auto step = quantity_in(*file_, group, {"/rotation_step"});
    if (!start || !step) return std::nullopt;
    RecordedAngles angles{fmt::format("'{}' in {}", group, file_->path().string()),
                          std::vector<double>(count), step->unit.empty() ? "degrees" : step->unit};
    if (const auto planned = quantity_in(*file_, group, {"/num_angles"});
        planned && planned->value != static_cast<double>(count)) {
      throw Error(fmt::format("{} has {:g} angles, but the scan has {} projections", angles.source,
                              planned->value, count),
                  "If you know which frames were lost, give the angles as 'user_defined' or as a 'file' in "
                  "'rotation_angles'.");
    }
    for (std::size_t index = 0; index < count; ++index)
      angles.values[index] = start->value + step->value * static_cast<double>(index);
    return angles;
  }

  std::vector<double> pick(RecordedAngles recorded, const std::string& place) {
    if (options_.is_growing) keep_first_angles(keys_.size(), recorded);
    parts_.description.paths.push_back({"angles", place});
    describe_unit(recorded, keys_, parts_);
    return pick_angles(recorded, keys_, projections_);
  }

  /// `apart` is the array in which the scan's own convention keeps them. Returns what is recorded of them.
  Recorded add_references(const ReferenceOptions& options, const std::optional<std::string>& apart) {
    if (options.origin == ReferenceOptions::Origin::none) return {};
    ReferenceFinder references(parts_, options_, options, stack_->shape(), recorded_);
    const bool is_named = options.origin == ReferenceOptions::Origin::named;
    if (!is_named && !paths_.keys && paths_.convention == "DXchange" &&
        references.take_dxchange(*file_, apart))
      return references.recorded();
    if (std::error_code ignored;
        options.file && !std::filesystem::equivalent(*options.file, file_->path(), ignored)) {
      references.take_file(paths_.frames);
      return references.recorded();
    }

    const std::string path = hdf5::normal_path(options.data_path.value_or(paths_.frames));
    const bool are_own_frames = path == paths_.frames || file_->open(path)->identity() == frames_->identity();
    if (!are_own_frames || options.key_path) {
      references.take_array(*file_, path);
    } else {
      // Projections are never averaged into darks or flats.
      references.take(*stack_, keys_, paths_.frames);
      used_frames_.insert(used_frames_.end(), references.frames().begin(), references.frames().end());
      if (path != paths_.frames) add_once(parts_.corrections, "image_key");
    }
    if (options.noun == "flat" && are_own_frames && parts_.flats)
      parts_.flat_runs = runs_of_flats(references.frames(), projections_, keys_);
    return references.recorded();
  }

  void add_exposures(const Recorded& flats) {
    for (const auto& [name, factor] : {std::pair("count_time", &Recorded::count_time),
                                       std::pair("ring_current", &Recorded::ring_current)}) {
      const ExposureFactor of_projections = (recorded_.*factor).of(projections_, keys_.size());
      if (parts_.exposures.multiply(of_projections, projections_.size(),
                                    parts_.flats ? flats.*factor : ExposureFactor{},
                                    parts_.description.flats))
        parts_.description.exposures.emplace_back(name);
    }
  }

  const LoaderOptions& options_;
  ScanParts parts_;
  std::unique_ptr<Hierarchy> file_;
  ScanPaths paths_;
  std::unique_ptr<StoredArray> frames_;
  std::unique_ptr<FrameStack> stack_;
  std::vector<Key> keys_;
  std::vector<std::size_t> projections_;
  Recorded recorded_;
  Thinning thinning_;
  /// Of `stack_`, as projections, darks or flats.
  std::vector<std::size_t> used_frames_;
};

}  // namespace

ScanParts open_hierarchy_scan(std::unique_ptr<Hierarchy> file, const LoaderOptions& options) {
  return Opener(std::move(file), options).open();
}

}  // namespace sinoflow::loaders
