// Groups and arrays under paths, as HDF5 and Zarr both have them: as much of either as finding a scan takes.
#pragma once

#include <filesystem>
#include <optional>

#include "formats/arrays/chunks.hpp"
#include "loaders/frames/description.hpp"
#include "loaders/frames/frames.hpp"

namespace sinoflow {

class StoredArray {
 public:
  virtual ~StoredArray() = default;

  /// For messages.
  virtual const std::string& name() const = 0;
  /// The same for all paths that lead to it.
  virtual std::string identity() const = 0;
  virtual const Extent& extent() const = 0;
  /// The number of values, or the largest size_t where there are more.
  virtual std::size_t size() const = 0;
  /// As `ScanDescription::type`.
  virtual std::string type() const = 0;
  /// Sets the chunks and the compression.
  virtual void describe_storage(ScanDescription& description) const = 0;

  /// The one string that it holds, without padding, or nothing if it holds anything else.
  virtual std::optional<std::string> text() const = 0;
  /// As `Hierarchy::attribute`.
  virtual Value attribute(const std::string& key) const = 0;
  std::optional<std::string> attribute_text(const std::string& key) const;

  virtual bool holds_numbers() const = 0;
  /// All values of a small array. Those that are known never to have been written are NaN.
  virtual std::vector<double> numbers() const = 0;
  /// Of a larger one.
  virtual std::unique_ptr<ChunkSource> chunks() const = 0;

  /// Its three axes, in the order that its `axes` attribute gives; or two, as one frame. The stack outlives
  /// the array.
  virtual std::unique_ptr<FrameStack> stack() const = 0;
};

class Hierarchy {
 public:
  virtual ~Hierarchy() = default;

  virtual const std::filesystem::path& path() const = 0;
  /// As `ScanDescription::format`.
  virtual std::string format() const = 0;

  /// Whether `path` names anything, be it only a broken link.
  virtual bool mentions(const std::string& path) const = 0;
  /// Null where `path` does not lead to an array.
  virtual std::unique_ptr<StoredArray> find(const std::string& path) const = 0;
  /// The error says what is missing.
  virtual std::unique_ptr<StoredArray> open(const std::string& path) const = 0;
  /// The names in a group, in order. None where `path` does not lead to a group.
  virtual std::vector<std::string> children(const std::string& path) const = 0;
  /// Of a group or an array: a text without padding, a number, or a list of several. Null where it has none.
  virtual Value attribute(const std::string& path, const std::string& key) const = 0;
};

/// An attribute as it is stored, in the form of `Hierarchy::attribute`.
Value plain_attribute(const Value& stored);

/// A folder is taken for Zarr, and a file for HDF5.
std::unique_ptr<Hierarchy> open_hierarchy(const std::filesystem::path& path);

}  // namespace sinoflow
