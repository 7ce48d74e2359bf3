#pragma once

#include <filesystem>
#include <functional>

#include "formats/arrays/chunked_array.hpp"
#include "runtime/core/budget.hpp"
#include "runtime/core/workers.hpp"

namespace sinoflow {

/// All that is needed to plan the copying of one array, which need not be open.
struct CopyNeeds {
  ArrayLayout stored;
  /// What decoding one chunk takes, as `ChunkSource` has it.
  EncodingBytes decoding;
  /// The chunks to write, and what writing one takes.
  Extent chunk;
  EncodingBytes encoding;

  /// With one chunk of each kind at a time.
  Bytes least_memory() const;
};

struct CopySurroundings {
  MemoryBudget& budget;
  Workers& workers;
  /// For a copy in between, where chunks would otherwise be decoded many times. Empty for none.
  std::filesystem::path scratch_folder;
  /// Hears what share of the array is done, on the calling thread. It may throw.
  std::function<void(double)> progress;
};

/// What becomes of a chunk that holds only zeros because the source has stored nothing there.
enum class Gaps : std::uint8_t { kept, filled };

/// Copies an array that is not empty, within what is left of the budget, which is at least
/// `needs.least_memory()`. Returns how many chunks of the source were not stored.
std::size_t copy_array(const ChunkSource& source, ChunkSink& sink, const CopyNeeds& needs, Gaps gaps,
                       const CopySurroundings& surroundings);

}  // namespace sinoflow
