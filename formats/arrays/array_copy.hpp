// Copying an array from one chunking to another, within a budget.
#pragma once

#include <filesystem>
#include <memory>

#include "formats/arrays/chunk_pool.hpp"

namespace sinoflow::inline formats {

/// All that is needed to plan the copying of one array, which need not be open.
struct CopyNeeds {
  ArrayLayout stored;
  CodingBytes decoding;
  /// The chunks to write, and what writing one takes.
  Extent chunk;
  CodingBytes encoding;

  ArrayLayout written() const { return {stored.extent, chunk, stored.sample}; }
  /// With one chunk of each kind at a time.
  Bytes least_memory() const;
};

struct CopyContext {
  MemoryBudget& budget;

  /// Where a copy in between goes, if chunks would otherwise be decoded many times. Empty for nowhere.
  std::filesystem::path spill_folder;
  ProgressRange progress;
};

/// What becomes of a chunk that holds only zeros because the source has stored nothing there.
enum class Gaps : std::uint8_t { kept, filled };

/// Copies an array that is not empty, within what is left of the budget, which is at least
/// `needs.least_memory()`. Returns how many chunks of the source were not stored.
std::size_t copy_array(const ChunkSource& source, ChunkSink& sink, const CopyNeeds& needs, Gaps gaps,
                       const CopyContext& context);

}  // namespace sinoflow::inline formats
