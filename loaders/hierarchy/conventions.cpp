#include "loaders/hierarchy/conventions.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "formats/hdf5/file.hpp"
#include "loaders/description.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow {
namespace {

using Paths = std::vector<std::string>;
/// The first that was met of each length.
using ListsByLength = std::map<std::size_t, std::string>;

bool names_angles(const std::string& path) {
  const std::string name = lowered(path);
  return name.find("theta") != std::string::npos || name.find("rotation") != std::string::npos;
}

bool gives_angles(const LoaderOptions& options) {
  return options.angle_path || options.even_angles || options.angles_file;
}

bool is_nxtomo(const Hierarchy& file, const std::string& group) {
  const std::unique_ptr<StoredArray> definition = file.find(group + "/definition");
  return definition && definition->text() == "NXtomo";
}

/// Entries and subentries, in the order of their names.
Paths nxtomo_entries(const Hierarchy& file) {
  Paths entries;
  for (const std::string& name : file.children("")) {
    const std::string entry = "/" + name;
    if (is_nxtomo(file, entry)) {
      entries.push_back(entry);
      continue;
    }
    for (const std::string& child : file.children(entry)) {
      std::string subentry = fmt::format("{}/{}", entry, child);
      if (is_nxtomo(file, subentry)) entries.push_back(std::move(subentry));
    }
  }
  return entries;
}

/// The innermost NXtomo group on the way to `path`.
std::optional<std::string> entry_holding(const Hierarchy& file, std::string path) {
  while (!path.empty()) {
    path.erase(path.rfind('/'));
    if (is_nxtomo(file, path)) return path;
  }
  return std::nullopt;
}

/// The first that can be opened; or else the first broken link, so that opening it says what is wrong.
std::optional<std::string> first_of(const Hierarchy& file, const Paths& candidates) {
  for (const std::string& path : candidates) {
    if (file.find(path)) return path;
  }
  for (const std::string& path : candidates) {
    if (file.mentions(path)) return path;
  }
  return std::nullopt;
}

/// The first of `candidates` that holds one number, once or for each frame.
std::optional<ScanDescription::Quantity> quantity_in(const Hierarchy& file, const std::string& group,
                                                     const Paths& candidates) {
  constexpr std::size_t longest_list = 1U << 16U;
  for (const std::string& path : candidates) {
    try {
      const std::unique_ptr<StoredArray> array = file.find(group + path);
      if (!array || array->size() == 0 || array->size() > longest_list) continue;
      Paths unheeded;
      const std::vector<double> values = array->numbers(unheeded);
      if (!std::isfinite(values.front()) || std::ranges::min(values) != std::ranges::max(values)) continue;
      return ScanDescription::Quantity{values.front(), array->attribute_text("units").value_or("")};
    } catch (const Error&) {
      continue;  // No run needs it, so none fails for it.
    }
  }
  return std::nullopt;
}

[[noreturn]] void refuse_unknown_layout(const Hierarchy& file) {
  std::string mend =
      "Set the loader's 'data_path', 'image_key_path' and 'rotation_angles'; 'sinoflow inspect' proposes "
      "them.";
  const std::vector<FrameCandidate> datasets = frame_candidates(file);
  mend +=
      datasets.empty() ? " The file has no 3D dataset that can be opened." : " The file's 3D datasets are:";
  for (const FrameCandidate& dataset : datasets)
    mend += fmt::format("\n    {} ({})", dataset.path, fmt::join(dataset.shape, " x "));
  throw NoConvention(
      fmt::format("{} has no NXtomo entry and no DXchange '/exchange/data'", file.path().string()), mend);
}

ScanPaths nxtomo_paths(const Hierarchy& file, const std::string& entry, const LoaderOptions& options) {
  const auto require = [&](const char* usual, const char* otherwise, const char* mend) {
    const std::optional<std::string> path = first_of(file, {entry + "/" + usual, entry + "/" + otherwise});
    if (path) return *path;
    throw Error(fmt::format("the NXtomo entry '{}' in {} has neither '{}' nor '{}'", entry,
                            file.path().string(), usual, otherwise),
                mend);
  };
  ScanPaths paths{.convention = "NXtomo", .entry = entry};
  if (!options.data_path)
    paths.frames = require("data/data", "instrument/detector/data", "Set the loader's 'data_path'.");
  if (options.keyed && !options.key_path) {
    paths.keys = require("instrument/detector/image_key", "data/image_key",
                         "Set the loader's 'image_key_path': to null, if all frames are projections.");
  }
  if (!gives_angles(options)) {
    paths.angles =
        require("data/rotation_angle", "sample/rotation_angle", "Set the loader's 'rotation_angles'.");
  }
  return paths;
}

ScanPaths dxchange_paths(const Hierarchy& file, const std::string& frames) {
  return {.frames = frames,
          .angles = first_of(file, {beside(frames, "theta"), "/exchange/theta"}),
          .darks = first_of(file, {beside(frames, "data_dark")}),
          .flats = first_of(file, {beside(frames, "data_white")}),
          .convention = "DXchange"};
}

ScanPaths paths_round(const Hierarchy& file, const std::string& frames, const LoaderOptions& options) {
  file.open(frames);  // A wrong path is the first thing to say.
  if (const std::optional<std::string> entry = entry_holding(file, frames))
    return nxtomo_paths(file, *entry, options);
  if (frames.starts_with("/exchange") && std::ranges::count(frames, '/') == 2)
    return dxchange_paths(file, frames);
  if (!gives_angles(options)) {
    throw Error(fmt::format("the angles of '{}' in {} cannot be found: it is in no NXtomo entry", frames,
                            file.path().string()),
                "Set the loader's 'rotation_angles' to a 'data_path', or to 'user_defined' angles.");
  }
  return {};
}

ScanPaths automatic_paths(const Hierarchy& file, const LoaderOptions& options,
                          std::vector<std::string>& warnings) {
  const Paths entries = nxtomo_entries(file);
  if (entries.size() > 1) {
    warnings.push_back(fmt::format(
        "{} has {} NXtomo entries; {} is used, not {}. Choose one with 'data_path'", file.path().string(),
        entries.size(), entries.front(), listed({entries.begin() + 1, entries.end()}, "or")));
  }
  if (!entries.empty()) return nxtomo_paths(file, entries.front(), options);
  if (!file.mentions("/exchange/data")) refuse_unknown_layout(file);
  return dxchange_paths(file, "/exchange/data");
}

}  // namespace

ScanPaths find_scan_paths(const Hierarchy& file, const LoaderOptions& options,
                          std::vector<std::string>& warnings) {
  ScanPaths paths;
  if (options.data_path) {
    const std::string frames = hdf5::normal_path(*options.data_path);
    paths = paths_round(file, frames, options);
    paths.frames = frames;
  } else {
    paths = automatic_paths(file, options, warnings);
  }
  if (options.key_path) paths.keys = options.key_path;
  if (gives_angles(options)) paths.angles = options.angle_path;
  return paths;
}

void describe_instrument(const Hierarchy& file, const ScanPaths& paths, ScanDescription& description) {
  if (paths.convention.empty()) return;
  const std::string group = paths.convention == "NXtomo" ? paths.entry : "/measurement";
  description.pixel_size = quantity_in(file, group + "/instrument/detector/",
                                       {"x_pixel_size", "actual_pixel_size_x", "pixel_size_x", "pixel_size"});
  description.energy = quantity_in(
      file, group,
      {"/instrument/beam/incident_energy", "/beam/incident_energy", "/instrument/monochromator/energy"});
}

std::vector<FrameCandidate> frame_candidates(const Hierarchy& file) {
  constexpr std::size_t most_visits = 5000;
  constexpr std::size_t most_listed = 12;
  std::vector<FrameCandidate> found;
  ListsByLength keys;
  ListsByLength angles;
  std::deque<std::string> waiting{""};
  for (std::size_t visits = 0; !waiting.empty() && visits < most_visits && found.size() < most_listed;
       ++visits) {
    const std::string path = std::move(waiting.front());
    waiting.pop_front();
    try {
      if (const std::unique_ptr<StoredArray> array = file.find(path)) {
        if (array->extent().size() == 3)
          found.push_back({path.empty() ? "/" : path, array->extent(), array->type()});
        if (array->extent().size() != 1) continue;
        if (path.ends_with("/image_key")) keys.emplace(array->size(), path);
        if (names_angles(path)) angles.emplace(array->size(), path);
      } else if (waiting.size() < most_visits) {
        for (const std::string& name : file.children(path))
          waiting.push_back(fmt::format("{}/{}", path, name));
      }
    } catch (const Error&) {
      continue;  // What cannot be read is no candidate.
    }
  }
  for (FrameCandidate& frames : found) {
    if (keys.contains(frames.shape[0])) frames.keys = keys.at(frames.shape[0]);
    if (angles.contains(frames.shape[0])) frames.angles = angles.at(frames.shape[0]);
  }
  return found;
}

std::string beside(const std::string& path, const std::string& name) {
  const std::string normal = hdf5::normal_path(path);
  return normal.substr(0, normal.rfind('/') + 1) + name;
}

}  // namespace sinoflow
