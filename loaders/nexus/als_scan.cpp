#include "loaders/nexus/als_scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "loaders/frames/selection.hpp"
#include "loaders/frames/thinning.hpp"
#include "loaders/hdf5/dataset_series.hpp"
#include "loaders/nexus/references.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::loaders {
namespace {

/// By the projection at which they were taken, and then by their own count.
using AlsFrames = std::map<std::pair<std::size_t, std::size_t>, std::string>;

/// Their names are STEM_COUNT_PROJECTION.tif.
AlsFrames als_frames(const std::vector<std::string>& names, const std::string& stem) {
  AlsFrames frames;
  for (const std::string& name : names) {
    if (!name.starts_with(stem + "_") || !name.ends_with(".tif")) continue;
    const std::string_view numbers =
        std::string_view(name).substr(stem.size() + 1, name.size() - stem.size() - 5);
    const std::size_t joint = numbers.find('_');
    if (joint == std::string_view::npos) continue;
    const auto count = number_from<std::size_t>(numbers.substr(0, joint));
    const auto projection = number_from<std::size_t>(numbers.substr(joint + 1));
    if (count && projection) frames[{*projection, *count}] = name;
  }
  return frames;
}

class AlsOpener {
 public:
  AlsOpener(const Hierarchy& file, const std::string& group, const LoaderOptions& options)
      : file_(file),
        group_(group),
        options_(options),
        stem_(group.substr(group.rfind('/') + 1)),
        names_(file.children(group)),
        stored_(als_frames(names_, stem_)) {}

  ScanParts open() && {
    if (stored_.empty())
      throw Error(fmt::format("'{}' in {} has no projections", group_, file_.path().string()));
    if (options_.sinograms.value_or(false) || options_.key_path || options_.angle_path)
      throw Error(file_.path().string() + " has a dataset for each projection, and no keys or angles",
                  "Leave those out of the loader.");
    stack_ = stack_of(stored_);
    const std::vector keys(stored_.size(), Key::projection);
    projections_ = select_projections(*stack_, keys, options_, parts_);
    const Thinning thinning(projections_, options_, parts_.warnings);
    describe();
    parts_.angles = options_.even_angles ? even_angles(*options_.even_angles, projections_.size())
                                         : pick_angles(angles(), keys, projections_);
    add_references(options_.darks, "drk");
    add_references(options_.flats, "bak");
    parts_.projections = require_written(stack_->select(thinning.frames(), parts_.crop), *stack_,
                                         thinning.frames(), parts_.rows);
    thinning.apply(parts_);
    if (options_.line_integrals.value_or(false))
      throw Error(file_.path().string() + " holds counts", "Leave 'line_integrals' out.");
    return std::move(parts_);
  }

 private:
  /// They are written as text.
  std::optional<double> number(const std::string& attribute) const {
    const Value value = file_.attribute(group_, attribute);
    if (value.kind() != Value::Kind::text) return value.number();
    const std::string_view text = value.text();
    return number_from<double>(text.substr(0, text.find_first_of("\r\n ")));
  }

  std::unique_ptr<FrameStack> stack_of(const AlsFrames& frames) const {
    std::vector<std::string> names;
    for (const auto& [place, name] : frames) names.push_back(name);
    return dataset_series(file_.path(), group_, std::move(names));
  }

  void describe() {
    ScanDescription& description = parts_.description;
    const Shape shape = stack_->shape();
    const std::unique_ptr<StoredArray> first = file_.open(group_ + "/" + stored_.begin()->second);
    description = {.format = file_.format(),
                   .convention = "ALS 8.3.2",
                   .paths = {{"frames", group_}},
                   .shape = {shape.angles, shape.rows, shape.columns},
                   .type = first->type(),
                   .angle_unit = "degrees"};
    first->describe_storage(description);
    if (const std::optional<double> millimetres = number("pxsize"); millimetres > 0) {
      description.pixel_size = {*millimetres, "mm"};
      parts_.acquisition.pixel_size = *millimetres * 1e3;
    }
  }

  RecordedAngles angles() const {
    if (options_.angles_file) return read_angles_file(*options_.angles_file, options_.angles_column);
    RecordedAngles angles{fmt::format("of '{}' in {}", group_, file_.path().string()), {}, "degrees"};
    const double span = number("arange").value_or(0);
    const double planned = number("nangles").value_or(0);
    if (planned != static_cast<double>(stored_.size()) && options_.frames.is_whole()) {
      throw Error(fmt::format("{} is incomplete: 'nangles' is {:g}, but it has {}", file_.path().string(),
                              planned, counted(stored_.size(), "projection")),
                  "Copy the scan again. To use what there is, give the loader a 'preview' of the angles.");
    }
    for (const auto& [place, name] : stored_)
      angles.values.push_back(span * static_cast<double>(place.first) / (planned - 1));
    return angles;
  }

  void add_references(const ReferenceOptions& options, const std::string& mark) {
    if (options.origin == ReferenceOptions::Origin::none) return;
    if (options.origin == ReferenceOptions::Origin::named) {
      ReferenceFinder finder(parts_, options_, options, stack_->shape());
      return options.file ? finder.take_file(std::nullopt)
                          : finder.take_array(file_, options.data_path.value_or(group_));
    }
    const AlsFrames frames = als_frames(names_, stem_ + mark);
    const std::unique_ptr<FrameStack> own = frames.empty() ? nullptr : stack_of(frames);
    const std::vector<std::size_t> taken =
        take_references(own ? *own : *stack_, indices_of({0, frames.size()}), stack_->shape(), options,
                        fmt::format("{}/{}{}_*", group_, stem_, mark), parts_);
    if (options.noun != "flat" || taken.empty()) return;
    std::vector<std::size_t> places;
    // The last run has the number of the last projection, and follows it.
    for (const auto& [place, name] : frames)
      places.push_back(place.first + (place.first + 1 == stored_.size() ? 1 : 0));
    parts_.flat_runs = runs_of_flats(at_places(places, taken), projections_, stored_.size());
  }

  const Hierarchy& file_;
  const std::string& group_;
  const LoaderOptions& options_;
  std::string stem_;
  std::vector<std::string> names_;
  AlsFrames stored_;
  ScanParts parts_;
  std::unique_ptr<FrameStack> stack_;
  std::vector<std::size_t> projections_;
};

}  // namespace

std::optional<std::string> als_group(const Hierarchy& file) {
  // It is the only child of its parents.
  std::string group;
  for (int depth = 0; depth < 4 && file.format() == "HDF5"; ++depth) {
    const std::vector<std::string> names = file.children(group);
    if (names.size() != 1) break;
    group += "/" + names.front();
    if (!file.children(group).empty() && !file.attribute(group, "nangles").is_null() &&
        !file.attribute(group, "arange").is_null())
      return group;
  }
  return std::nullopt;
}

ScanParts open_als_scan(const Hierarchy& file, const std::string& group, const LoaderOptions& options) {
  return AlsOpener(file, group, options).open();
}

}  // namespace sinoflow::loaders
