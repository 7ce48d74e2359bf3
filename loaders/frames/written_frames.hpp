#pragma once

// A frame that was never written reads as zeros, or as the fill value. Only where its chunk is absent can
// that be seen without reading it.

#include <mutex>
#include <vector>

#include "loaders/frames/frames.hpp"

namespace sinoflow::loaders {

/// Refuses the stored `frames` of the stack `name`, which ascend, because they hold no pixels.
[[noreturn]] void refuse_unwritten(const std::string& name, std::span<const std::size_t> frames,
                                   const std::string& evidence = {});

/// What has been seen of one loaded row. One that is blank in a frame of counts and not in another was
/// written only in part.
struct RowState {
  bool has_counts = false;
  /// Where the row is blank in a frame, that frame and the name of its stack.
  std::size_t blank_frame = 0;
  const std::string* blank_in = nullptr;
};
struct RowRecord {
  /// Each worker may have a reader of its own.
  std::mutex mutex;
  std::vector<RowState> rows;
};

/// Refuses `chosen`, the selected `frames` of `stack`, at once if it lacks a chunk, and while it is read if a
/// frame has only blank values. The projections and the flats of a scan with flats share their `rows`; other
/// scans have none, since line integrals may be blank in any row.
std::unique_ptr<Frames> require_written(std::unique_ptr<Frames> chosen, const FrameStack& stack,
                                        std::span<const std::size_t> frames, std::shared_ptr<RowRecord> rows);

/// A dark may be blank, or nearly. It is refused only where another has no blank pixel in that row.
std::unique_ptr<Frames> require_written_darks(std::unique_ptr<Frames> chosen, const FrameStack& stack,
                                              std::span<const std::size_t> frames);

}  // namespace sinoflow::loaders
