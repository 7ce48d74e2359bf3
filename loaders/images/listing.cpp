#include "loaders/images/listing.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <functional>

#include "formats/images/image_formats.hpp"
#include "formats/tiff/names.hpp"
#include "formats/tiff/pages.hpp"
#include "loaders/frames/text_table.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/function_ref.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::loaders {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

// Open beam, background and reference; dark current and dark field.
constexpr std::array flat_words{"flat",   "flats", "flatfield", "flatfields", "white",
                                "whites", "ob",    "openbeam",  "bg",         "ff",
                                "ref",    "refs",  "refhst",    "reference",  "references"};
constexpr std::array dark_words{"dark",    "darks", "darkfield", "darkfields", "darkend",
                                "darkhst", "dc",    "df",        "drk"};
constexpr std::array projection_words{"tomo",   "proj",   "projs", "projections",
                                      "radios", "sample", "data",  "raw"};

/// macOS leaves a hidden `._NAME` beside each file. A broken link counts, so that the missing frame is
/// reported.
Names names_in(const fs::path& folder,
               FunctionRef<bool(const fs::directory_entry&, const std::string&)> is_wanted) {
  Names names;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure); entry != end(entry); entry.increment(failure)) {
    std::string name = entry->path().filename();
    if (name.starts_with('.') || !is_wanted(*entry, name)) continue;
    if (names.size() == tiff::most_pages)
      throw Error(fmt::format("{} holds more than {} image files, which is the limit", folder.string(),
                              tiff::most_pages));
    names.push_back(std::move(name));
  }
  if (failure) throw Error(fmt::format("cannot list {}: {}", folder.string(), failure.message()));
  std::ranges::sort(names, tiff::naturally_before);
  return names;
}

bool is_image_entry(const fs::directory_entry& entry, const std::string& name) {
  std::error_code ignored;
  return has_image_ending(name) && !entry.is_directory(ignored);
}

/// Those of one format: EDF beside an .info file, and otherwise the first that there is.
Names images_in(const fs::path& folder) {
  bool has_info = false;
  Names names = names_in(folder, [&](const fs::directory_entry& entry, const std::string& name) {
    has_info = has_info || name.ends_with(".info");
    return is_image_entry(entry, name);
  });
  const auto rank = [&](const std::string& name) {
    const FrameFormat format = format_by_name(name).value_or(FrameFormat::tiff);
    return has_info && format == FrameFormat::edf ? -1 : static_cast<int>(format);
  };
  if (names.empty()) return names;
  std::erase_if(names, [&, best = rank(std::ranges::min(names, {}, rank))](const std::string& name) {
    return rank(name) != best;
  });
  return names;
}

Names words_of_name(const std::string& name) {
  Names words = words_of(name);
  const std::array parts{"open", "beam"};
  if (!std::ranges::search(words, parts).empty()) words.emplace_back("openbeam");
  return words;
}

bool has_one_of(const Names& words, std::span<const char* const> known) {
  return std::ranges::find_first_of(words, known) != words.end();
}

[[noreturn]] void refuse_both_kinds(const fs::path& folder, const std::string& name) {
  throw Error(fmt::format("{} in {} is named both dark and flat", name, folder.string()),
              "Rename such files for what they are, or move them out.");
}

/// As "flat_dark_1.tif" beside "flat_1.tif". Where all names have the word, it is the sample's.
void require_one_kind(const fs::path& folder, const Names& names, std::string_view other) {
  const auto has_other = [&](const std::string& name) {
    return lowered(name).find(other) != std::string::npos;
  };
  const auto mixed = std::ranges::find_if(names, has_other);
  if (mixed != names.end() && !std::ranges::all_of(names, has_other)) refuse_both_kinds(folder, *mixed);
}

/// Moves darks and flats out of the projections, by the words that tell one series from the others.
void sort_by_words(const fs::path& folder, ScanFiles& files) {
  if (files.projections.empty()) return;
  Names shared = words_of_name(files.projections.front());
  for (const std::string& name : files.projections) {
    const Names words = words_of_name(name);
    shared.erase(std::ranges::mismatch(shared, words).in1, shared.end());
  }
  Names rest;
  for (std::string& name : files.projections) {
    Names words = words_of_name(name);
    words.erase(words.begin(), words.begin() + std::ssize(shared));
    const bool is_dark = has_one_of(words, dark_words);
    const bool is_flat = has_one_of(words, flat_words);
    if (is_dark && is_flat) refuse_both_kinds(folder, name);
    (is_dark ? files.darks : is_flat ? files.flats : rest).push_back(std::move(name));
  }
  files.projections = std::move(rest);
}

void add_within(const std::string& folder, const Names& names, Names& list) {
  for (const std::string& name : names) list.push_back(folder + "/" + name);
}

Names image_folders_in(const fs::path& path) {
  return names_in(path, [](const fs::directory_entry& entry, const std::string&) {
    std::error_code ignored;
    return entry.is_directory(ignored) && is_image_folder(entry.path());
  });
}

/// Fills the lists of darks and flats that are empty from the `folders` of the scan at `path` that are named
/// for them, and returns the others.
Names take_reference_folders(const fs::path& path, const Names& folders, ScanFiles& files) {
  const bool seeks_darks = files.darks.empty();
  const bool seeks_flats = files.flats.empty();
  Names others;
  for (const std::string& folder : folders) {
    const std::string name = fs::path(folder).filename();
    const Names words = words_of_name(name);
    const bool is_dark = has_one_of(words, dark_words) || lowered(name).starts_with("dark");
    const bool is_flat = has_one_of(words, flat_words) || lowered(name).starts_with("flat");
    if (!is_dark && !is_flat) others.push_back(folder);
    if (!(is_dark && seeks_darks) && !(is_flat && seeks_flats)) continue;
    // One folder may hold both kinds.
    const ScanFiles within = list_folder(path / folder);
    if (seeks_darks) add_within(folder, within.darks, files.darks);
    if (seeks_flats) add_within(folder, within.flats, files.flats);
    if (is_dark && is_flat && !within.projections.empty()) refuse_both_kinds(path, folder);
    add_within(folder, within.projections, is_dark ? files.darks : files.flats);
  }
  return others;
}

bool is_named_for_projections(const std::string& folder) {
  return has_one_of(words_of(folder), projection_words);
}

void take_projection_folder(const fs::path& path, Names folders, ScanFiles& files) {
  const Names all = folders;
  if (folders.size() > 1) std::erase_if(folders, std::not_fn(is_named_for_projections));
  if (all.empty()) return;
  if (folders.size() != 1) {
    throw Error(
        fmt::format("{} has several folders of images that may be the projections: {}", path.string(),
                    listed({all.begin(), all.begin() + std::min<std::ptrdiff_t>(std::ssize(all), 6)}, "and")),
        fmt::format("Give one of them as the scan, or name them in the loader, as in 'data_path: \"{}/*\"'.",
                    all.front()));
  }
  const ScanFiles within = list_folder(path / folders.front());
  add_within(folders.front(), within.projections, files.projections);
  if (files.darks.empty()) add_within(folders.front(), within.darks, files.darks);
  if (files.flats.empty()) add_within(folders.front(), within.flats, files.flats);
}

}  // namespace

bool is_image_folder(const fs::path& path, bool or_below) {
  std::error_code failure;
  for (fs::directory_iterator entry(path, failure); entry != end(entry); entry.increment(failure)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with('.') &&
        (is_image_entry(*entry, name) || (or_below && is_image_folder(entry->path()))))
      return true;
  }
  return false;
}

ScanFiles list_folder(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return {.projections = {path.string()}};
  ScanFiles files;
  for (std::string& name : images_in(path)) {
    const std::string start = lowered(name.substr(0, 4));
    (start == "dark"   ? files.darks
     : start == "flat" ? files.flats
                       : files.projections)
        .push_back(std::move(name));
  }
  require_one_kind(path, files.darks, "flat");
  require_one_kind(path, files.flats, "dark");
  sort_by_words(path, files);
  return files;
}

ScanFiles list_scan(const fs::path& path, const std::string& pattern) {
  ScanFiles files = list_folder(path);
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return files;
  const Names others = take_reference_folders(path, image_folders_in(path), files);
  if (!pattern.empty()) {
    files.projections = files_matching(path, pattern);
    std::erase_if(files.projections, std::not_fn(has_image_ending));
    if (files.projections.empty())
      throw Error(fmt::format("no image in {} matches the 'data_path' {}", path.string(), pattern));
    for (Names* const references : {&files.darks, &files.flats}) {
      std::erase_if(*references, [&](const std::string& name) {
        return std::ranges::binary_search(files.projections, name, tiff::naturally_before);
      });
    }
  } else if (files.projections.empty()) {
    take_projection_folder(path, others, files);
  }
  const std::string own_name = lowered(fs::weakly_canonical(fs::absolute(path)).filename().native());
  if (files.flats.empty() && files.darks.empty() && own_name != "data" && own_name != "raw" &&
      std::ranges::count(projection_words, own_name) > 0) {
    Names beside;
    add_within("..", image_folders_in(path / ".."), beside);
    take_reference_folders(path, beside, files);
  }
  return files;
}

bool is_pattern(const std::string& name) { return name.find_first_of("*?[") != std::string::npos; }

Names files_matching(const fs::path& base, const fs::path& pattern) {
  const fs::path folder = base / pattern.parent_path() / ".";
  if (std::error_code ignored; !fs::is_directory(folder, ignored)) return {};
  Names names = names_in(
      folder, [last = pattern.filename()](const fs::directory_entry& entry, const std::string& name) {
        std::error_code ignored;
        return fnmatch(last.c_str(), name.c_str(), 0) == 0 && !entry.is_directory(ignored);
      });
  for (std::string& name : names) name = pattern.parent_path() / name;
  return names;
}

}  // namespace sinoflow::loaders
