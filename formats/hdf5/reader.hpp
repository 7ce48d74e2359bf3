#pragma once

// The one way to the values of a dataset. The library's own reading of virtual datasets keeps every source
// open, and gives the fill value for one that it cannot open, so we follow the mappings ourselves.

#include <list>
#include <map>
#include <mutex>

#include "formats/hdf5/stored_chunks.hpp"

namespace sinoflow::inline formats::hdf5 {

/// Finds the stored datasets behind a dataset, and keeps only a few of them open. Many threads may use it.
class Reader {
 public:
  /// Gets a stored dataset, and what is wanted of it.
  using StoredVisit = FunctionRef<void(const StoredChunks&, const Selection&)>;
  using VirtualVisit = FunctionRef<void(const Dataset&, const Selection&)>;
  /// Also gets the places of the chunks that it reaches, with the last axis fastest.
  using LocatedVisit = FunctionRef<void(const StoredChunks&, const Selection&, std::span<const ChunkPlace>)>;

  /// What is known of some wanted values without reading them.
  struct Survey {
    /// The targets along one axis that lack any of their values, ascending.
    std::vector<std::size_t> unwritten;
    /// The source that should have had the first of those, where that is not the dataset itself.
    std::string at_fault;
    /// The fill values of the virtual datasets on the way.
    std::vector<std::vector<std::byte>> gap_values;
    /// What reading a chunk of any of the stored datasets takes, its values included.
    CodingBytes decoding;
    /// Of the first of them. Empty where that has none.
    Extent chunk;
  };

  /// The items are read as `sample`.
  Reader(Dataset dataset, SampleType sample);

  const Dataset& dataset() const { return root_; }
  SampleType sample() const { return sample_; }

  /// Visits the stored parts of `wanted`, of which a later one hides an earlier, and each virtual dataset
  /// before its parts. Refuses a source that is missing.
  void for_each_part(const Selection& wanted, StoredVisit stored, VirtualVisit mapped) const;

  /// `axis` is the target's axis of frames, whose targets count from 0 without a gap. Of a dataset with three
  /// axes or more, it refuses gaps that come and go. `located` gets the parts that lack nothing.
  Survey survey(const Selection& wanted, std::size_t axis,
                std::optional<LocatedVisit> located = std::nullopt) const;

  /// What the open sources hold, besides the one that each thread is reading.
  Bytes open_bytes() const;

 private:
  using Name = std::pair<std::string, std::string>;
  /// It is one or the other.
  struct Source {
    std::shared_ptr<const StoredChunks> stored;
    const Dataset* mapped = nullptr;
  };

  Source open(const Dataset& mapped, const VirtualMapping& mapping) const;
  void follow(const Dataset& mapped, const Selection& wanted, StoredVisit stored, VirtualVisit visit,
              int depth) const;

  Dataset root_;
  SampleType sample_;
  /// Unless the root is virtual.
  std::unique_ptr<const StoredChunks> stored_;

  mutable std::mutex mutex_;
  /// The one that was last used comes first.
  mutable std::list<std::pair<Name, std::shared_ptr<const StoredChunks>>> open_;
  /// These hold no file, and would be costly to open again.
  mutable std::map<Name, Dataset> virtual_sources_;
};

/// Refuses a source that is missing, where the library would give the fill value without a word.
Dataset open_source(const Dataset& mapped, const VirtualMapping& mapping);

/// The first stored dataset behind one, or nothing where that is missing.
std::optional<Dataset> first_stored(const Dataset& dataset);

}  // namespace sinoflow::inline formats::hdf5
