#include "loaders/nexus/conventions.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <map>

#include "formats/hdf5/file.hpp"
#include "loaders/frames/description.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::loaders {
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

/// Visits the paths below the root until `visit` returns false, the shallowest first. The walk is bounded,
/// since links may go round in circles.
void walk(const Hierarchy& file, FunctionRef<bool(const std::string&, const StoredArray*)> visit) {
  constexpr std::size_t most_visits = 5000;
  std::deque<std::string> waiting{""};
  for (std::size_t visits = 0; !waiting.empty() && visits < most_visits; ++visits) {
    const std::string path = std::move(waiting.front());
    waiting.pop_front();
    try {
      const std::unique_ptr<StoredArray> array = file.find(path);
      if (!visit(path, array.get())) return;
      if (array || waiting.size() >= most_visits) continue;
      for (const std::string& name : file.children(path)) waiting.push_back(fmt::format("{}/{}", path, name));
    } catch (const Error&) {
      continue;  // What cannot be read is not what is looked for.
    }
  }
}

/// Entries and subentries, in the order of their names. Where there are none, the NXtomo groups at any depth.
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
  if (!entries.empty() || file.mentions("/exchange/data")) return entries;
  walk(file, [&](const std::string& path, const StoredArray* array) {
    const auto is_below = [&](const std::string& entry) { return path.starts_with(entry + "/"); };
    if (array == nullptr && std::ranges::none_of(entries, is_below) && is_nxtomo(file, path))
      entries.push_back(path);
    return true;
  });
  return entries;
}

/// The NXtomo group that the attributes `default` lead to from the root, or the one below where they end.
std::optional<std::string> default_entry(const Hierarchy& file, const Paths& entries) {
  constexpr int deepest = 16;
  std::string path;
  for (int depth = 0; depth < deepest; ++depth) {
    const Value next = file.attribute(path, "default");
    if (next.kind() != Value::Kind::text) break;
    std::string onward =
        hdf5::normal_path(next.text().starts_with('/') ? next.text() : path + "/" + next.text());
    if (is_nxtomo(file, onward)) return onward;
    if (file.children(onward).empty()) break;
    const auto is_below = [&](const std::string& entry) { return entry.starts_with(onward + "/"); };
    if (std::ranges::count_if(entries, is_below) == 1) return *std::ranges::find_if(entries, is_below);
    path = onward;
  }
  return std::nullopt;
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

[[noreturn]] void refuse_unknown_layout(const Hierarchy& file) {
  std::string hint =
      "Set the loader's 'data_path', 'image_key_path' and 'rotation_angles'; 'sinoflow inspect' proposes "
      "them.";
  const std::vector<FrameCandidate> datasets = frame_candidates(file);
  hint +=
      datasets.empty() ? " The file has no 3D dataset that can be opened." : " The file's 3D datasets are:";
  for (const FrameCandidate& dataset : datasets)
    hint += fmt::format("\n    {} ({})", dataset.path, fmt::join(dataset.shape, " x "));
  throw NoConvention(
      fmt::format("{} has no NXtomo entry and no DXchange '/exchange/data'", file.path().string()), hint);
}

ScanPaths nxtomo_paths(const Hierarchy& file, const std::string& entry, const LoaderOptions& options) {
  const auto require = [&](const char* usual, const char* otherwise, const char* hint) {
    const std::optional<std::string> path = first_of(file, {entry + "/" + usual, entry + "/" + otherwise});
    if (path) return *path;
    throw Error(fmt::format("the NXtomo entry '{}' in {} has neither '{}' nor '{}'", entry,
                            file.path().string(), usual, otherwise),
                hint);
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

ScanPaths paths_around(const Hierarchy& file, const std::string& frames, const LoaderOptions& options) {
  const std::unique_ptr<StoredArray> array = file.open(frames);  // A wrong path is the first thing to say.
  if (const std::optional<std::string> entry = entry_holding(file, frames))
    return nxtomo_paths(file, *entry, options);
  if (is_dxchange(frames)) return dxchange_paths(file, frames);
  const bool seeks_keys = options.keyed && !options.key_path;
  if (const std::string entry = entry_of(file, frames); !entry.empty()) {
    ScanPaths paths = nxtomo_paths(file, entry, options);
    if (seeks_keys) paths.corrections = {"image_key"};
    return paths;
  }

  if (!gives_angles(options)) {
    throw Error(fmt::format("the angles of '{}' in {} cannot be found: it is in no NXtomo entry", frames,
                            file.path().string()),
                "Set the loader's 'rotation_angles' to a 'data_path', or to 'user_defined' angles.");
  }
  ScanPaths paths;
  if (seeks_keys) paths.keys = keys_near(file, frames, array->stack()->shape().angles);
  if (paths.keys) paths.corrections = {"image_key"};
  return paths;
}

ScanPaths automatic_paths(const Hierarchy& file, const LoaderOptions& options,
                          std::vector<std::string>& warnings) {
  const Paths entries = nxtomo_entries(file);
  if (const std::optional<std::string> chosen = default_entry(file, entries)) {
    ScanPaths paths = nxtomo_paths(file, *chosen, options);
    if (entries.empty() || *chosen != entries.front()) paths.corrections = {"default"};
    return paths;
  }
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
    paths = paths_around(file, frames, options);
    paths.frames = frames;
  } else {
    paths = automatic_paths(file, options, warnings);
  }
  if (options.key_path) paths.keys = options.key_path;
  if (gives_angles(options)) paths.angles = options.angle_path;
  return paths;
}

std::string entry_of(const Hierarchy& file, const std::string& path) {
  if (std::optional<std::string> entry = entry_holding(file, path)) return std::move(*entry);
  if (is_dxchange(path)) return {};
  const std::string identity = file.open(path)->identity();
  for (const std::string& entry : nxtomo_entries(file)) {
    for (const char* place : {"/data/data", "/instrument/detector/data"}) {
      if (const auto frames = file.find(entry + place); frames && frames->identity() == identity)
        return entry;
    }
  }
  return {};
}

std::optional<std::string> keys_near(const Hierarchy& file, const std::string& path, std::size_t frames) {
  std::optional<std::string> nearest;
  const auto shared = [&](const std::string& other) {
    return std::ranges::mismatch(path, other).in1 - path.begin();
  };
  walk(file, [&](const std::string& other, const StoredArray* array) {
    const bool fits = array != nullptr && other.ends_with("/image_key") && array->size() == frames;
    if (fits && (!nearest || shared(other) > shared(*nearest))) nearest = other;
    return true;
  });
  return nearest;
}

bool is_dxchange(const std::string& path) {
  return path.starts_with("/exchange") && std::ranges::count(path, '/') == 2;
}

std::vector<FrameCandidate> frame_candidates(const Hierarchy& file) {
  constexpr std::size_t most_listed = 12;
  std::vector<FrameCandidate> found;
  ListsByLength keys;
  ListsByLength angles;
  walk(file, [&](const std::string& path, const StoredArray* array) {
    const std::size_t rank = array == nullptr ? 0 : array->extent().size();
    if (rank == 3) found.push_back({path.empty() ? "/" : path, array->extent(), array->type()});
    if (rank == 1 && path.ends_with("/image_key")) keys.emplace(array->size(), path);
    if (rank == 1 && names_angles(path)) angles.emplace(array->size(), path);
    return found.size() < most_listed;
  });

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

}  // namespace sinoflow::loaders
