#pragma once

#include "loaders/frames/frames.hpp"
#include "loaders/frames/keys.hpp"
#include "loaders/frames/options.hpp"

namespace sinoflow {

struct Selection {
  /// Stored frames, ascending.
  std::vector<std::size_t> frames;
  Crop crop;
};

/// The projections within the preview. There is at least one.
Selection select_projections(const FrameStack& stack, std::span<const Key> keys, const LoaderOptions& options,
                             std::vector<std::string>& warnings);

/// Those of the darks or flats `frames` that are not ignored. They must be of the same size as those of
/// `scan`.
std::vector<std::size_t> select_references(const FrameStack& stack, std::vector<std::size_t> frames,
                                           Shape scan, const ReferenceOptions& options,
                                           std::vector<std::string>& warnings);

}  // namespace sinoflow
