#pragma once

// A frame that was never written reads as zeros, or as the fill value. Only where its chunk is absent can
// that be seen without reading it.

#include <algorithm>

#include "loaders/frames/frames.hpp"

namespace sinoflow {

/// Refuses the stored `frames` of the stack `name`, which ascend, because they hold no pixels.
[[noreturn]] void refuse_unwritten(const std::string& name, std::span<const std::size_t> frames,
                                   const std::string& evidence = {});

/// Compares each loaded row between frames of counts. A row that is blank in one frame and not in another was
/// written only in part. One thread at a time may use it.
class RowRecord {
 public:
  /// Where the row is blank in a frame, that frame and the name of its stack.
  struct Row {
    bool has_counts = false;
    std::size_t blank_frame = 0;
    const std::string* blank_in = nullptr;
  };

  Row& operator[](std::size_t row) {
    rows_.resize(std::max(rows_.size(), row + 1));
    return rows_[row];
  }

 private:
  std::vector<Row> rows_;
};

/// Refuses `chosen`, the selected `frames` of `stack`, at once if it lacks a chunk, and while it is read if a
/// frame has only blank values. The projections and the flats of a scan with flats share their `rows`; other
/// scans have none, since line integrals may be blank in any row.
std::unique_ptr<Frames> require_written(std::unique_ptr<Frames> chosen, const FrameStack& stack,
                                        std::span<const std::size_t> frames, std::shared_ptr<RowRecord> rows);

/// A dark may be blank, or nearly. It is refused only where another has no blank pixel in that row.
std::unique_ptr<Frames> require_written_darks(std::unique_ptr<Frames> chosen, const FrameStack& stack,
                                              std::span<const std::size_t> frames);

}  // namespace sinoflow
