// Groups and arrays under paths, as HDF5 and Zarr both have them.
#pragma once

#include <filesystem>
#include <optional>

#include "formats/arrays/chunks.hpp"
#include "formats/arrays/samples.hpp"
#include "loaders/frames/description.hpp"
#include "loaders/frames/frames.hpp"

namespace sinoflow::loaders {

/// What a copy of an array must know of it.
struct CopyTraits {
  /// It is read by `texts`, and not in chunks.
  bool is_read_whole = false;
  /// It may have a type that we lack, or sources that are missing, though its file is sound.
  bool may_be_unreadable = false;
  /// It holds no file open, and opening it again would take much memory for a moment.
  bool stays_open = false;
  /// Its chunks have another type than the stored one.
  bool changes_type = false;
  /// From Zarr: a fill value that both versions allow, or null, and the names of the axes.
  Value fill;
  std::vector<std::string> axes;
};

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
  std::optional<std::string> text() const;
  /// As `Hierarchy::attribute`.
  virtual Value attribute(const std::string& key) const = 0;
  std::optional<std::string> attribute_text(const std::string& key) const;

  virtual bool holds_text() const = 0;
  virtual bool holds_numbers() const = 0;
  /// All values of a small array. Those that are known never to have been written are NaN.
  virtual std::vector<double> numbers() const = 0;
  /// Of a larger one.
  virtual std::unique_ptr<ChunkSource> chunks(Items items) const = 0;
  /// As numbers. Refuses an array that is known to lack values at some indices of `axis`.
  virtual std::unique_ptr<ChunkSource> complete_chunks(std::size_t /*axis*/) const {
    return chunks(Items::as_numbers);
  }
  /// All values of a small array, in UTF-8.
  virtual std::vector<std::string> texts() const = 0;
  virtual CopyTraits copy_traits(Items items) const = 0;

  /// Its three axes, in the order that its `axes` attribute gives; or two, as one frame. The stack outlives
  /// the array.
  virtual std::unique_ptr<FrameStack> stack() const = 0;
};

class Hierarchy {
 public:
  struct Object {
    bool is_group = false;
    /// The same for all paths that lead to it.
    std::string identity;
  };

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
  /// All of them as they are stored, as JSON values. `warnings` gains those that are left out or changed.
  virtual Value::Map attributes(const std::string& path, std::vector<std::string>& warnings) const = 0;
  /// Throws Error where `path` leads to no group or array that can be read.
  virtual Object identify(const std::string& path) const = 0;
};

/// An attribute as it is stored, in the form of `Hierarchy::attribute`.
Value plain_attribute(const Value& stored);

}  // namespace sinoflow::loaders
