#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/chunk_place.hpp"
#include "formats/filter_chain.hpp"
#include "formats/samples.hpp"
#include "runtime/arrays/box.hpp"

namespace sinoflow::hdf5 {

class Handle;

struct Storage {
  enum class Kind : std::uint8_t {
    /// One chunk without filters.
    contiguous,
    chunked,
    /// Made of other datasets.
    mapped,
    /// In the dataset's header or in raw files beside it: only the library can read it.
    other
  };

  Kind kind = Kind::other;
  /// Where it is contiguous or chunked.
  Extent chunk;
  std::vector<AppliedFilter> filters;
  /// Whether chunks that reach past the dataset's edge were stored without the filters.
  bool plain_edges = false;
};

/// An open dataset. It keeps its file open.
class Dataset {
 public:
  /// `file` and `path` are how it was reached.
  Dataset(Handle&& handle, const std::filesystem::path& file, const std::string& path);

  /// For messages: its path, and the file or files.
  const std::string& name() const { return name_; }
  /// The file that really holds it, after all links.
  const std::filesystem::path& file() const { return file_; }
  const Extent& extent() const { return extent_; }
  /// The number of values, or the largest size_t where there are more.
  std::size_t size() const;

  /// Refuses anything but integers, IEEE floats of 16 to 64 bits, and booleans, which count as uint8.
  SampleType sample_type() const;
  /// Refuses a filter that we cannot decode.
  Storage storage() const;
  /// The chunk that starts at `corner`, or nothing if it was never written.
  std::optional<ChunkPlace> locate(const Storage& storage, std::span<const std::size_t> corner) const;

  /// What a pixel reads as where nothing gives it.
  float fill_value() const;

  /// The one string that it holds, without padding, or nothing if it holds anything else.
  std::optional<std::string> text() const;
  std::optional<std::string> attribute_text(const std::string& attribute) const;

  /// All values of a small dataset. Those of a list that were never written are NaN.
  std::vector<double> numbers() const;

  /// Reads a box through the library, as values of `dtype`: uint16 or float32.
  void read_box(const Extent& corner, const Extent& size, DType dtype, std::byte* values) const;

  const Handle& handle() const { return *handle_; }

 private:
  std::shared_ptr<const Handle> handle_;
  std::filesystem::path file_;
  std::string name_;
  Extent extent_;
};

}  // namespace sinoflow::hdf5
