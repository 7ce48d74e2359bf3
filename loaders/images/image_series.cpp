#include "loaders/images/image_series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "formats/images/image_formats.hpp"
#include "loaders/frames/selection.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::loaders {
namespace {

using tiff::Label;

constexpr const char* keep_with_preview = "or keep one run of frames with the loader's 'preview'";

bool are_evenly_spaced(std::span<const double> angles) {
  if (angles.size() < 2) return true;
  const double step = (angles.back() - angles.front()) / static_cast<double>(angles.size() - 1);
  const auto is_uneven = [&](double one, double next) {
    return std::abs(next - one - step) > std::abs(step) / 4;
  };
  return std::ranges::adjacent_find(angles, is_uneven) == angles.end();
}

/// The step by which numbers count up, or 0 where they are as irregular as the readings of a clock.
double steady_step(std::span<const Label> labels) {
  std::vector<double> steps;
  for (std::size_t file = 1; file < labels.size(); ++file)
    steps.push_back(labels[file].number - labels[file - 1].number);
  if (steps.empty() || !std::ranges::all_of(steps, [](double step) { return step > 0; })) return 0;
  const double least = std::ranges::min(steps);
  const auto is_multiple = [&](double step) {
    return std::abs(step / least - std::round(step / least)) < step / least / 10;
  };
  const auto singles = std::ranges::count_if(steps, [&](double step) { return step < 1.5 * least; });
  return std::ranges::all_of(steps, is_multiple) && 3 * singles >= std::ssize(steps) ? least : 0;
}

/// Whether the names can stand in for a list: they are not rounded to whole degrees, and they are signed or
/// span half a turn or a whole one, as seconds would only by chance.
bool suffice_as_angles(std::span<const Label> labels) {
  const auto [least, greatest] = std::ranges::minmax(labels, {}, &Label::degrees);
  const double span = greatest.degrees - least.degrees;
  const double step = span / static_cast<double>(labels.size() - 1);
  const auto is_on_grid = [&](const Label& label) {
    return std::remainder(label.degrees - least.degrees, step) == 0;
  };
  return (least.rounding < 1 || std::ranges::all_of(labels, is_on_grid)) &&
         (least.degrees < 0 || std::abs(std::remainder(span, 180)) <= 3 * step);
}

/// Whether the angles turn as the names do, or with a `sense` of -1 the other way, from whatever start.
bool turn_alike(std::span<const double> angles, std::span<const Label> labels, double sense) {
  const auto [least, greatest] = std::ranges::minmax(labels, {}, &Label::degrees);
  // A name may hold the encoder's reading, and the list what was asked for.
  const double half_step = (greatest.degrees - least.degrees) / static_cast<double>(2 * labels.size());
  const double tolerance = 1.01 * std::max({least.rounding, half_step, 0.05});
  double low = 0;
  double high = 0;
  for (std::size_t frame = 0; frame < angles.size(); ++frame) {
    const double turned = (angles[frame] - angles[0]) / one_degree;
    const double miss = std::remainder(turned - sense * (labels[frame].degrees - labels[0].degrees), 360);
    low = std::min(low, miss);
    high = std::max(high, miss);
  }
  return high - low <= tolerance;
}

/// A table that names the files may have them in any order, and the darks and flats too.
RecordedAngles in_order_of_files(RecordedAngles table, const ImagePages& pages) {
  if (table.files.empty() || pages.files.size() != pages.pages.size()) return table;
  std::map<std::string, double> by_name;
  const auto key_of = [](const std::filesystem::path& file) {
    return lowered((has_image_ending(file.native()) ? file.stem() : file.filename()).native());
  };
  for (std::size_t row = 0; row < table.files.size(); ++row)
    by_name[key_of(table.files[row])] = table.values[row];
  table.values.clear();
  for (const std::string& file : pages.files) {
    if (!by_name.contains(key_of(file)))
      throw Error(fmt::format("{} has no row for {}", table.source, file),
                  "Add one, or move the file out of the scan. Without a column of names, the rows count in "
                  "their order.");
    table.values.push_back(by_name.at(key_of(file)));
  }
  return table;
}

}  // namespace

ImageSeries::ImageSeries(const std::filesystem::path& path, ScanFiles& files,
                         std::vector<std::string>& warnings)
    : path_(path.string()), warnings_(warnings), labels_(tiff::sort_and_label(files.projections)) {
  if (labels_.empty()) {
    throw Error(path_ + " has no projections: it holds no images but darks and flats",
                "Names with a word such as 'dark' or 'flat' are no projections, unless the loader's "
                "'data_path' has a pattern for them.");
  }
  pages_ = read_image_pages(path, std::move(files.projections), warnings);
  for (const auto* const names : {&files.darks, &files.flats, &files.set_aside}) {
    std::vector<double> numbers;
    for (const std::string& name : *names) numbers.push_back(tiff::last_number(name));
    std::erase_if(numbers, [](double number) { return std::isnan(number); });
    std::ranges::sort(numbers);
    const auto is_shared = [&](const Label& label) {
      return !std::isnan(label.number) && std::ranges::binary_search(numbers, label.number);
    };
    if (std::ranges::none_of(labels_, is_shared))
      reference_numbers_.insert(reference_numbers_.end(), numbers.begin(), numbers.end());
  }
  std::ranges::sort(reference_numbers_);
}

std::optional<std::size_t> ImageSeries::angles_needed() const {
  if (has_named_angles(all_frames()) && suffice_as_angles(labels_)) return std::nullopt;
  return numbering(all_frames()).places.back() + 1;
}

std::vector<double> ImageSeries::arrange(Range frames, const std::optional<EvenAngles>& even,
                                         const std::optional<RecordedAngles>& list) {
  std::vector<double> radians =
      angles(frames, even, list ? std::optional(in_order_of_files(*list, *pages_)) : std::nullopt);
  if (!labels_[files_of(frames).begin].is_shuffled || radians.empty()) return radians;
  std::vector<std::size_t> order = indices_of({0, frames.size()});
  std::ranges::stable_sort(order, {}, [&](std::size_t frame) { return radians[frame]; });
  const std::vector<tiff::Page> counted_pages = pages_->pages;
  for (std::size_t rank = 0; rank < order.size(); ++rank)
    pages_->pages[frames.begin + rank] = counted_pages[frames.begin + order[rank]];
  std::ranges::sort(radians);
  return radians;
}

std::vector<double> ImageSeries::angles(Range frames, const std::optional<EvenAngles>& even,
                                        const std::optional<RecordedAngles>& list) const {
  require_one_series(frames);
  const std::span<const Label> labels = labels_of(files_of(frames));
  const bool are_named = has_named_angles(frames) && (even || list || suffice_as_angles(labels));
  std::vector<double> given;
  if (are_named && !even && !list) {
    for (const Label& label : labels) given.push_back(label.degrees * one_degree);
    return given;
  }
  // A list can say that files are repeats, or parts of one turn. Evenly spaced angles take it for granted.
  if (!list && !are_named) require_one_part(frames);

  const Numbering numbers = numbering(frames);
  const std::size_t places = numbers.places.back() + 1;
  bool counts_gaps = even && places > frames.size() && even->count == places;
  if (list) {
    given = listed_angles(*list, frames, numbers, counts_gaps);
  } else if (even && counts_gaps) {
    const std::vector<double> all = even_angles(*even, places);
    for (const std::size_t place : numbers.places) given.push_back(all[place]);
  } else if (even && (numbers.missing == 0 || even->count == frames.size())) {
    given = even_angles(*even, frames.size());
  }
  if (counts_gaps) {
    warnings_.push_back(
        fmt::format("{} lacks {}, the first before {}; each frame takes the angle of its number", path_,
                    counted(numbers.missing, "file"), pages_->files[numbers.after_gap]));
  }
  if (are_named && !given.empty()) {
    if (std::optional<std::vector<double>> matched = matched_to_names(given, frames))
      return std::move(*matched);
  }
  if (numbers.missing > 0 && !counts_gaps && are_evenly_spaced(given)) refuse_gap(numbers, frames);
  const Range files = files_of(frames);
  if (!are_named && labels.front().is_shuffled && (!list || std::ranges::is_sorted(given))) {
    throw Error(
        fmt::format(
            "the names in {}, such as {}, give one order by their first number and another by their counter",
            path_, pages_->files[files.begin]),
        "List the angles in a file, in the counter's order. If they rise with the counter, rename the files "
        "to it alone.");
  }
  if (!are_named) return given;
  throw Error(
      fmt::format("the names in {} hold angles, in order from {} to {}, and the angles that are "
                  "given do not match them",
                  path_, pages_->files[files.begin], pages_->files[files.end - 1]),
      "List the angles that the names hold in a file. If the numbers are no angles, rename the files.");
}

void ImageSeries::require_unbroken() const {
  require_one_series(all_frames());
  if (const Numbering numbers = numbering(all_frames()); numbers.missing > 0) {
    throw Error(
        fmt::format("the numbering in {} has a gap before {}", path_, pages_->files[numbers.after_gap]),
        "Restore the missing files, or renumber the others.");
  }
}

Range ImageSeries::files_of(Range frames) const {
  return {pages_->pages[frames.begin].file, pages_->pages[frames.end - 1].file + std::size_t{1}};
}

std::span<const Label> ImageSeries::labels_of(Range files) const {
  return std::span(labels_).subspan(files.begin, files.size());
}

bool ImageSeries::has_named_angles(Range frames) const {
  const Range files = files_of(frames);
  return files.size() == frames.size() && !std::isnan(labels_[files.begin].degrees);
}

ImageSeries::Numbering ImageSeries::numbering(Range frames) const {
  const Range files = files_of(frames);
  const double step = steady_step(labels_of(files));
  Numbering numbers{.places = indices_of({0, frames.size()})};
  for (std::size_t file = files.begin + 1; step > 0 && file < files.end; ++file) {
    const double from = labels_[file - 1].number;
    const double to = labels_[file].number;
    const auto references =
        std::ranges::lower_bound(reference_numbers_, to) - std::ranges::upper_bound(reference_numbers_, from);
    const double skipped = std::round((to - from) / step) - 1 - static_cast<double>(references);
    if (numbers.missing == 0) numbers.after_gap = file;
    numbers.missing += static_cast<std::size_t>(std::clamp<double>(skipped, 0, tiff::most_pages));
    // Nothing says how many pages a missing stack had.
    if (files.size() == frames.size() && numbers.missing < tiff::most_pages)
      numbers.places[file - files.begin] += numbers.missing;
  }
  return numbers;
}

std::vector<double> ImageSeries::listed_angles(const RecordedAngles& list, Range frames,
                                               const Numbering& numbers, bool& counts_gaps) const {
  const std::size_t count = list.values.size();
  const std::size_t stored = pages_->pages.size();
  counts_gaps = frames.size() == stored && count > stored && count == numbers.places.back() + 1;
  if (numbers.missing > 0 && !counts_gaps && count != stored) refuse_gap(numbers, frames);
  return pick_angles(list, std::vector(counts_gaps ? count : stored, Key::projection),
                     counts_gaps ? numbers.places : indices_of(frames));
}

std::optional<std::vector<double>> ImageSeries::matched_to_names(const std::vector<double>& given,
                                                                 Range frames) const {
  const Range files = files_of(frames);
  const std::span<const Label> labels = labels_of(files);
  if (turn_alike(given, labels, 1)) return given;
  // The same angles in another order go to the frames by rank.
  std::vector<double> sorted = given;
  std::ranges::sort(sorted);
  std::vector<std::size_t> order = indices_of({0, given.size()});
  std::ranges::stable_sort(order, {}, [&](std::size_t frame) { return labels[frame].degrees; });
  std::vector<double> ranked(given.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) ranked[order[rank]] = sorted[rank];
  const bool ranks_match = turn_alike(ranked, labels, 1);
  // Angles that run the other way are meant so, unless they are those of the names, or only follow an order
  // that was ours to find.
  const bool are_the_named =
      ranks_match && std::abs(ranked[0] / one_degree - labels[0].degrees) <= labels[0].rounding;
  const bool is_monotonic = given == sorted || std::ranges::is_sorted(given, std::greater());
  const bool is_plain_order = std::ranges::is_sorted(
      std::span(pages_->files).subspan(files.begin, files.size()), tiff::naturally_before);
  if (!are_the_named && turn_alike(given, labels, -1) && (is_plain_order || !ranks_match || !is_monotonic))
    return given;
  if (!ranks_match) return std::nullopt;
  warnings_.push_back(
      fmt::format("the angles are given in another order than the frames of {}; each frame takes the one "
                  "that its name holds",
                  path_));
  return ranked;
}

void ImageSeries::require_one_series(Range frames) const {
  const Range files = files_of(frames);
  const std::span<const Label> labels = labels_of(files);
  const auto name = [&](auto label) { return pages_->files[files.begin + (label - labels.begin())]; };
  constexpr std::size_t most_named = 6;
  std::vector<std::string> kinds;
  for (auto first = labels.begin(); first != labels.end() && kinds.size() < most_named;) {
    // Only a stack goes on in numbered files, as from scan.tif to scan_1.tif.
    const auto next = std::find_if(first, labels.end(), [&](const Label& label) {
      return label.series != first->series ||
             (label.is_short != first->is_short && files.size() == frames.size());
    });
    kinds.push_back(fmt::format("{} like {}", next - first, name(first)));
    first = next;
  }
  if (kinds.size() > 1) {
    throw Error(fmt::format("the files in {} are not one series of projections: there are {}", path_,
                            listed(kinds, "and")),
                fmt::format("Give the loader patterns, as in 'flats: {{file: \"air_*.tif\"}}' and "
                            "'data_path: \"scan_*.tif\"', or move other images out, {}.",
                            keep_with_preview));
  }
  if (labels.front().channel < labels.back().channel) {
    throw Error(fmt::format("{} holds several channels, as in {} and {}", path_, name(labels.begin()),
                            name(labels.end() - 1)),
                fmt::format("Put each channel in a folder of its own, {}.", keep_with_preview));
  }
  if (pages_->files.size() > 1 && pages_->channels > 1 && pages_->channels <= tiff::most_channels) {
    throw Error(fmt::format("the files in {} say that their pages are {} channels", path_, pages_->channels),
                "Save the frames of one channel as a scan of their own.");
  }
  const auto twin = std::ranges::adjacent_find(labels, [](const Label& one, const Label& next) {
    return one.number == next.number && one.part == next.part;
  });
  if (twin != labels.end()) {
    throw Error(fmt::format("{} and {} in {} have the same number", name(twin), name(twin + 1), path_),
                "Move one of them out.");
  }
}

void ImageSeries::require_one_part(Range frames) const {
  const Range files = files_of(frames);
  const std::span<const Label> labels = labels_of(files);
  const auto last = std::ranges::adjacent_find(labels, std::not_equal_to(), &Label::part);
  if (last == labels.end()) return;
  const std::size_t file = files.begin + (last - labels.begin());
  throw Error(fmt::format("the files in {} are numbered twice over, as from {} to {}, so they may be several "
                          "scans, channels or exposures",
                          path_, pages_->files[file], pages_->files[file + 1]),
              "If they are one scan, list the angle of each frame in a file. Otherwise put each in a folder "
              "of its own.");
}

void ImageSeries::refuse_gap(const Numbering& numbers, Range frames) const {
  const std::size_t places = numbers.places.back() + 1;
  throw Error(fmt::format("the numbering in {} has a gap between {} and {}, and {} missing in all", path_,
                          pages_->files[numbers.after_gap - 1], pages_->files[numbers.after_gap],
                          counted(numbers.missing, "file") + (numbers.missing == 1 ? " is" : " are")),
              fmt::format("Restore them, or {}list the true angle of each frame in a file. If no view is "
                          "missing, renumber the files.",
                          places > frames.size()
                              ? fmt::format("give all {} angles as if they were there, or ", places)
                              : ""));
}

}  // namespace sinoflow::loaders
