#include "loaders/frames/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "loaders/frames/written_frames.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::loaders {
namespace {

std::size_t anchor_of(const Bound& bound, std::size_t length) {
  switch (bound.anchor) {
    case Bound::Anchor::index: return bound.index;
    case Bound::Anchor::begin: return 0;
    case Bound::Anchor::mid: return length == 2 ? 1 : (length - 1) / 2;
    default: return length;
  }
}

Range middle_of(std::size_t length) {
  if (length <= 3) return {0, length};
  return {length / 2 - (length % 2 == 0 ? 2 : 1), length / 2 + 1};
}

}  // namespace

std::vector<std::size_t> select_projections(const FrameStack& stack, std::span<const Key> keys,
                                            const LoaderOptions& options, ScanParts& parts) {
  const Shape shape = stack.shape();
  const std::vector<std::size_t> all = frames_with(Key::projection, keys, {0, keys.size()});
  if (shape.angles == 0) throw Error(fmt::format("{} has no frames, so no projections", stack.name()));
  const Range range = resolve(options.frames, shape.angles, "frame", parts.warnings);
  if (const auto unknown = frames_with(Key::unwritten, keys, range); !unknown.empty()) {
    throw Error(fmt::format("the image key of frame {} of {} was never written, or is not a number",
                            unknown.front(), stack.name()),
                "If the scan was aborted, keep the frames before that one with 'preview'.");
  }
  if (all.empty()) {
    throw Error(fmt::format("{} has no projections: no frame has the image key 0", stack.name()),
                "Check the loader's 'image_key_path'.");
  }
  parts.crop = {resolve(options.rows, shape.rows, "row", parts.warnings),
                resolve(options.columns, shape.columns, "column", parts.warnings)};
  std::vector<std::size_t> frames = frames_with(Key::projection, keys, range);
  if (frames.empty()) {
    throw Error(
        fmt::format("{} keeps frames {} to {}, and there is no projection among them", options.frames.subject,
                    range.begin, range.end - 1),
        fmt::format("It counts stored frames, darks and flats included. The projections lie from {} to {}.",
                    all.front(), all.back()));
  }
  if (!options.frames.is_whole() && all.size() < keys.size()) {
    parts.notes.push_back(
        fmt::format("The preview of the angles counts darks and flats too: it keeps {}, with {}.",
                    frames_in_words(range), counted(frames.size(), "projection")));
  }
  return frames;
}

std::vector<std::size_t> take_references(const FrameStack& stack, std::vector<std::size_t> frames, Shape scan,
                                         const ReferenceOptions& options, const std::string& place,
                                         ScanParts& parts) {
  const std::string& noun = options.noun;
  const Shape shape = stack.shape();
  if (shape.rows != scan.rows || shape.columns != scan.columns) {
    throw Error(
        fmt::format("the {}s {} are {} x {} pixels, but the projections are {} x {}", noun, stack.name(),
                    shape.rows, shape.columns, scan.rows, scan.columns),
        fmt::format("Use {}s that were taken with the same binning and region of the detector.", noun));
  }
  for (const Range ignored : options.ignored) {
    if (std::ranges::any_of(frames, [&](std::size_t frame) { return ignored.contains(frame); })) continue;
    parts.warnings.push_back(fmt::format("'ignore_{0}s' names {1}, but {2} has no {0} there", noun,
                                         frames_in_words(ignored), stack.name()));
  }
  const bool had_some = !frames.empty();
  for (const Range ignored : options.ignored) {
    std::erase_if(frames, [&](std::size_t frame) { return ignored.contains(frame); });
  }
  if (frames.empty()) {
    parts.warnings.push_back(
        fmt::format("no {0}s are {1} {2}, so the {0} field is {3}; name their file in the loader's '{0}s', "
                    "or say '{0}s: ignore'",
                    noun, had_some ? "left of" : "found for", stack.name(), noun == "dark" ? 0 : 1));
    return frames;
  }
  const bool are_darks = noun == "dark";
  if (!are_darks) parts.rows = std::make_shared<RowRecord>();
  std::unique_ptr<Frames> chosen = stack.select(frames, parts.crop);
  (are_darks ? parts.darks : parts.flats) =
      are_darks ? require_written_darks(std::move(chosen), stack, frames)
                : require_written(std::move(chosen), stack, frames, parts.rows);
  (are_darks ? parts.description.darks : parts.description.flats) = frames.size();
  parts.description.paths.push_back({noun + "s", place});
  return frames;
}

Range resolve(const AxisPreview& axis, std::size_t length, std::string_view noun,
              std::vector<std::string>& warnings) {
  if (axis.middle) return middle_of(length);
  const auto place = [&](const Bound& bound, std::string_view verb) {
    const std::size_t anchor = anchor_of(bound, length);
    if (anchor > length) {
      throw Error(
          fmt::format("{} {} at {}, but the scan has {}", axis.subject, verb, anchor, counted(length, noun)),
          fmt::format("Use an index from 0 to {}, or null for the edge.", length));
    }
    const std::int64_t sum = static_cast<std::int64_t>(anchor) + bound.offset;
    const std::int64_t clamped = std::clamp<std::int64_t>(sum, 0, static_cast<std::int64_t>(length));
    if (clamped != sum) {
      warnings.push_back(fmt::format("{} {} at {} with its offset, outside the scan's {}; {} is used",
                                     axis.subject, verb, sum, counted(length, noun), clamped));
    }
    return static_cast<std::size_t>(clamped);
  };
  const Range range{place(axis.start, "starts"), place(axis.stop, "stops")};
  if (range.end <= range.begin) {
    throw Error(fmt::format("{} is empty: it starts at {} and stops at {}, of {}", axis.subject, range.begin,
                            range.end, counted(length, noun)),
                "The stop must be more than the start, and is not itself loaded.");
  }
  return range;
}

std::vector<std::size_t> indices_of(Range range) {
  std::vector<std::size_t> indices(range.size());
  std::iota(indices.begin(), indices.end(), range.begin);
  return indices;
}

std::string frames_in_words(Range frames) {
  return frames.size() == 1 ? fmt::format("frame {}", frames.begin)
                            : fmt::format("frames {} to {}", frames.begin, frames.end - 1);
}

}  // namespace sinoflow::loaders
