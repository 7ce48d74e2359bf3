#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/arrays/chunks.hpp"
#include "formats/arrays/samples.hpp"
#include "formats/codecs/filter_chain.hpp"
#include "formats/hdf5/virtual_mapping.hpp"

namespace sinoflow::inline formats::hdf5 {

/// Some bytes of a contiguous dataset, in one file.
struct Segment {
  std::string file;
  Bytes offset = 0;
  /// The bytes of the dataset that it holds.
  Range bytes;
};

/// Of a dataset that is not virtual.
struct Storage {
  /// Compact values lie in the dataset's header.
  enum class Kind : std::uint8_t { contiguous, chunked, compact };

  Kind kind = Kind::contiguous;
  /// The extent, where it is not chunked.
  Extent chunk;
  /// Of a contiguous one, in order: several for external storage, and none where it was never written.
  std::vector<Segment> segments;
  /// Of all filters, in the order in which they were applied.
  std::vector<std::string> filter_names;
  /// Unless it `needs_library`.
  std::vector<AppliedFilter> filters;
  /// It is compact, or has a filter that only the library can undo.
  bool needs_library = false;
  /// Whether chunks that reach past the dataset's edge were stored without the filters.
  bool plain_edges = false;
};

/// What is known of a dataset; `Reader` gives its values. It keeps its file open, unless it is virtual: the
/// library holds tens of KiB for each mapping of an open one.
class Dataset {
 public:
  /// `file` and `path` are how it was reached.
  Dataset(Handle&& handle, const std::filesystem::path& file, const std::string& path);

  /// For messages: its path, and the file or files.
  const std::string& name() const { return name_; }
  /// The file that really holds it, after all links.
  const std::filesystem::path& file() const { return file_; }
  /// The same for all paths that lead to it.
  const std::string& identity() const { return identity_; }

  const Extent& extent() const { return extent_; }
  /// The number of values, or the largest size_t where there are more.
  std::size_t size() const;

  /// What its items are read as, in this machine's byte order. Nothing for a type that cannot be.
  std::optional<SampleType> item_type(Items items) const;
  /// Its items as they lie in the file, where a `SampleType` describes all their bits.
  std::optional<SampleType> stored_type() const;
  /// As `stored_type`, or else as they are read. Refuses all but numbers and booleans, which count as uint8.
  SampleType sample_type() const;
  /// False where that is another type than its own, apart from the byte order and unused bits.
  bool is_stored_as(SampleType item) const;
  bool holds_text() const;
  /// One item, as what was never written reads.
  std::vector<std::byte> fill_value(SampleType as) const;

  bool is_virtual() const { return handle_ == nullptr; }
  /// None unless it is virtual.
  const std::vector<VirtualMapping>& mappings() const { return shared_->mappings; }

  // The rest is not for a virtual one.

  /// Refuses a filter that cannot be decoded, and external storage that is missing or short.
  Storage storage() const;
  /// The chunk that starts at `corner`, or nothing if it was never written.
  std::optional<ChunkPlace> locate(const Storage& storage, std::span<const std::size_t> corner) const;
  const Handle& handle() const { return *handle_; }

  /// The library's description of an item.
  const Handle& type() const { return *type_; }

 private:
  struct Shared {
    std::vector<VirtualMapping> mappings;
    /// Of the stored type. Empty for zeros.
    std::vector<std::byte> fill;
  };

  std::shared_ptr<const Handle> handle_;
  std::shared_ptr<const Handle> type_;
  std::shared_ptr<const Shared> shared_;
  std::filesystem::path file_;
  std::string name_;
  std::string identity_;
  Extent extent_;
};

}  // namespace sinoflow::inline formats::hdf5
