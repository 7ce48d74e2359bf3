#pragma once

// A frame that was never written reads as zeros, or as the fill value. Only where its chunk is absent can
// that be seen without reading it.

#include "loaders/frames.hpp"

namespace sinoflow {

/// Refuses the stored `frames` of the stack `name`, which ascend, because they hold no pixels.
[[noreturn]] void refuse_unwritten(const std::string& name, std::span<const std::size_t> frames,
                                   const std::string& evidence = {});

/// What it means where all frames are blank. Rows of line integrals may be, but no counts are.
enum class AllBlank : std::uint8_t { refused, accepted };

/// Refuses `chosen`, the selected `frames` of `stack`, at once if it lacks a chunk, and while it is read if a
/// frame has only blank values.
std::unique_ptr<Frames> require_written(std::unique_ptr<Frames> chosen, const FrameStack& stack,
                                        std::span<const std::size_t> frames, AllBlank all_blank);

}  // namespace sinoflow
