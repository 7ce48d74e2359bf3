#pragma once

#include <memory>
#include <vector>

#include "formats/arrays/chunk_pool.hpp"
#include "formats/codecs/compression.hpp"
#include "runtime/core/scan.hpp"
#include "stores/results/folder_exporter.hpp"
#include "stores/results/pyramid.hpp"
#include "stores/results/remote_result.hpp"

namespace sinoflow::stores {

/// Turns slices into the chunks of all levels, in one pass. Each level holds only its latest few slices, and
/// writes them as soon as they complete a layer of chunks.
class PyramidWriter : public FolderSink {
 public:
  static Staging staging(const Pyramid& pyramid, const Compression& compression);

  PyramidWriter(const Draft& draft, int zarr_format, Pyramid pyramid, const Compression& compression,
                const std::optional<RemoteResult>& remote, MemoryBudget& budget, Workers& workers);

  /// In order, and in whole granules of the pyramid.
  void write(const ConstBlock& block) override;

 private:
  /// Puts a slice into the finest ring, and writes the layers that it completes. Its own may be written
  /// already.
  void hold_slice(std::size_t slice, std::span<const std::byte> values, bool is_written);
  std::byte* line(std::size_t level, std::size_t slice, std::size_t y) const;
  /// Makes the slice of the next level to which `last` is the last to contribute.
  void halve(std::size_t level, std::size_t last);
  void write_layers(std::size_t level, Range layers, FunctionRef<const std::byte*(std::size_t)> slice_at);

  Pyramid pyramid_;
  std::unique_ptr<ObjectStore> store_;
  std::vector<std::unique_ptr<ChunkSink>> sinks_;
  Workers& workers_;
  /// A ring of slices for each level.
  std::vector<Buffer> rings_;
  ChunkPool pool_;
};

}  // namespace sinoflow::stores
