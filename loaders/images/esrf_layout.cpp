#include "loaders/images/esrf_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "formats/images/image_formats.hpp"
#include "formats/tiff/names.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/host/small_files.hpp"

namespace sinoflow::loaders {
namespace {

using InfoNumbers = std::map<std::string, double>;

/// Its lines are "KEY= VALUE".
InfoNumbers read_info(const std::filesystem::path& file) {
  InfoNumbers numbers;
  std::istringstream lines(read_small_file(file));
  for (std::string line; std::getline(lines, line);) {
    std::ranges::replace(line, '=', ' ');
    std::string key;
    double value = 0;
    if (std::istringstream(line) >> key >> value) numbers.emplace(lowered(key), value);
  }
  return numbers;
}

/// The number in PREFIXnnnn.edf.
std::optional<std::size_t> number_after_prefix(std::string_view name, std::string_view prefix) {
  if (!name.starts_with(prefix) || name.size() <= prefix.size() + 4) return std::nullopt;
  return number_from<std::size_t>(name.substr(prefix.size(), name.size() - prefix.size() - 4));
}

/// Keeps only the names with the first of `starts` that any has.
void keep_first_kind(std::vector<std::string>& names, std::initializer_list<std::string_view> starts) {
  for (const std::string_view start : starts) {
    const auto lacks = [&](const std::string& name) { return !name.starts_with(start); };
    if (std::ranges::all_of(names, lacks)) continue;
    std::erase_if(names, lacks);
    return;
  }
}

}  // namespace

std::optional<EsrfLayout> EsrfLayout::of(const std::filesystem::path& folder, ScanFiles& files) {
  if (files.projections.empty() || format_by_name(files.projections.front()) != FrameFormat::edf)
    return std::nullopt;
  for (const std::string& name : files_matching(folder, "*.info")) {
    const std::string prefix = std::filesystem::path(name).stem();
    const InfoNumbers info = read_info(folder / name);
    const auto positive = [&](const char* key) {
      return info.contains(key) && info.at(key) > 0 ? std::optional(info.at(key)) : std::nullopt;
    };
    const double count = positive("tomo_n").value_or(0);
    const auto is_foreign = [&](const std::string& file) {
      const std::optional<std::size_t> number = number_after_prefix(file, prefix);
      return !number || static_cast<double>(*number) >= count;
    };
    if (!info.contains("scanrange") || count > 1e9 || std::ranges::all_of(files.projections, is_foreign))
      continue;
    note_input(folder / name);
    EsrfLayout layout{.angles = {(folder / name).string(), {}, "degrees"},
                      .planned = static_cast<std::size_t>(count),
                      .summed_darks = positive("dark_n"),
                      .pixel_size = positive("pixelsize"),
                      .distance = positive("distance"),
                      .energy = positive("energy")};
    std::erase_if(files.projections, is_foreign);
    for (const std::string& file : files.projections)
      layout.angles.values.push_back(static_cast<double>(number_after_prefix(file, prefix).value_or(0)) *
                                     info.at("scanrange") / count);
    keep_first_kind(files.darks, {"dark.", "darkHST", "darkend"});
    keep_first_kind(files.flats, {"refHST", "ref"});
    // The last number of refHSTnnnn and of refmmmm_nnnn is a projection's.
    const auto place = [](const std::string& file) {
      return static_cast<std::size_t>(std::fmin(std::fmax(tiff::last_number(file), 0), 1e9));
    };
    std::ranges::stable_sort(files.flats, {}, place);
    std::ranges::transform(files.flats, std::back_inserter(layout.flat_places), place);
    return layout;
  }
  return std::nullopt;
}

void EsrfLayout::describe(ScanParts& parts) const {
  ScanDescription& description = parts.description;
  description.convention = "ESRF";
  if (pixel_size) description.pixel_size = {*pixel_size, "um"};
  if (distance) description.distance = {*distance, "mm"};
  if (energy) description.energy = {*energy, "keV"};
  parts.acquisition.pixel_size = pixel_size;
  if (distance) parts.acquisition.distance = *distance / 1e3;
  parts.acquisition.energy = energy;
}

}  // namespace sinoflow::loaders
