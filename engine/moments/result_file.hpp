#pragma once

#include <map>

#include "engine/moments/accumulators.hpp"
#include "engine/moments/inputs.hpp"
#include "formats/storage/bulk_file.hpp"
#include "formats/storage/inputs.hpp"
#include "formats/storage/temporary_file.hpp"
#include "runtime/execute/run_observer.hpp"

namespace sinoflow::engine::moments {

/// Refuses an output that would replace an input, or another file unasked, or that the disk cannot hold.
void check_output(const MomentsOptions& options, const Inputs& inputs, const InputFiles& files);

/// The HDF5 file of results. It leaves nothing behind unless it is published.
class ResultFile {
 public:
  ResultFile(const std::filesystem::path& path, const Inputs& inputs, RunObserver& observer);

  /// `values` are those of the tile's positions, the last axis fastest.
  void write(const Moment& moment, const Box& tile, std::span<const double> values);
  /// Gives it its name, once all is written.
  void publish();

 private:
  std::filesystem::path path_;
  Extent face_;
  TemporaryFile draft_;
  std::map<Moment, Bytes> offsets_;
  BulkFile file_;
};

}  // namespace sinoflow::engine::moments
