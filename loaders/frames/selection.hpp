#pragma once

#include "loaders/frames/frame_scan.hpp"
#include "loaders/frames/keys.hpp"
#include "loaders/frames/options.hpp"

namespace sinoflow::loaders {

/// The indices that `axis` keeps of `length` things called `noun`. There is at least one.
Range resolve(const AxisPreview& axis, std::size_t length, std::string_view noun,
              std::vector<std::string>& warnings);

std::vector<std::size_t> indices_of(Range range);

/// "frame 3", or "frames 3 to 7".
std::string frames_in_words(Range frames);

/// The stored frames of the projections within the preview: at least one, ascending. Sets the crop of
/// `parts`.
std::vector<std::size_t> select_projections(const FrameStack& stack, std::span<const Key> keys,
                                            const LoaderOptions& options, ScanParts& parts);

/// Gives `parts` those of the darks or flats `frames` that are not ignored, and returns them. They must be of
/// the same size as those of `scan`. `place` says where they were found.
std::vector<std::size_t> take_references(const FrameStack& stack, std::vector<std::size_t> frames, Shape scan,
                                         const ReferenceOptions& options, const std::string& place,
                                         ScanParts& parts);

}  // namespace sinoflow::loaders
