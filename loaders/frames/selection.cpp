#include "loaders/frames/selection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "loaders/frames/preview.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {

Selection select_projections(const FrameStack& stack, std::span<const Key> keys, const LoaderOptions& options,
                             std::vector<std::string>& warnings) {
  const Shape shape = stack.shape();
  const std::vector<std::size_t> all = frames_with(Key::projection, keys, {0, keys.size()});
  if (shape.angles == 0) throw Error(fmt::format("{} has no frames, so no projections", stack.name()));
  const Range range = resolve(options.frames, shape.angles, "frame", warnings);
  if (const auto unknown = frames_with(Key::unwritten, keys, range); !unknown.empty()) {
    throw Error(fmt::format("the image key of frame {} of {} was never written, or is not a number",
                            unknown.front(), stack.name()),
                "If the scan was aborted, keep the frames before that one with 'preview'.");
  }
  if (all.empty()) {
    throw Error(fmt::format("{} has no projections: no frame has the image key 0", stack.name()),
                "Check the loader's 'image_key_path'.");
  }
  Selection selection{frames_with(Key::projection, keys, range),
                      {resolve(options.rows, shape.rows, "row", warnings),
                       resolve(options.columns, shape.columns, "column", warnings)}};
  if (selection.frames.empty()) {
    throw Error(
        fmt::format("{} keeps frames {} to {}, and there is no projection among them", options.frames.subject,
                    range.begin, range.end - 1),
        fmt::format("It counts stored frames, darks and flats included. The projections lie from {} to {}.",
                    all.front(), all.back()));
  }
  return selection;
}

std::vector<std::size_t> select_references(const FrameStack& stack, std::vector<std::size_t> frames,
                                           Shape scan, const ReferenceOptions& options,
                                           std::vector<std::string>& warnings) {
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
    const std::string which = ignored.size() == 1
                                  ? fmt::format("frame {}", ignored.begin)
                                  : fmt::format("frames {} to {}", ignored.begin, ignored.end - 1);
    warnings.push_back(
        fmt::format("'ignore_{0}s' names {1}, but {2} has no {0} there", noun, which, stack.name()));
  }
  const bool had_some = !frames.empty();
  for (const Range ignored : options.ignored) {
    std::erase_if(frames, [&](std::size_t frame) { return ignored.contains(frame); });
  }
  if (frames.empty()) {
    warnings.push_back(
        fmt::format("no {0}s are {1} {2}, so the {0} field is {3}; name their file in the loader's '{0}s', "
                    "or say '{0}s: ignore'",
                    noun, had_some ? "left of" : "found for", stack.name(), noun == "dark" ? 0 : 1));
  }
  return frames;
}

}  // namespace sinoflow
