#pragma once

#include <hdf5.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/array.hpp"

namespace sinoflow::testing {

using Dimensions = std::vector<hsize_t>;

struct Stored {
  hid_t type = H5T_STD_U16LE;
  /// None for a contiguous dataset.
  Dimensions chunk;
  /// In order: 's' for shuffle, 'd' for deflate, 'f' for Fletcher-32, 'n' for N-bit.
  std::string filters;
  bool compact = false;
  bool plain_edges = false;
  /// Along the first axis. By default, all.
  std::optional<hsize_t> written;
};

/// An empty one is all of the space.
struct Slab {
  Dimensions start, count, stride, block;
};

struct Mapped {
  std::string file, dataset;
  Dimensions source_extent;
  Slab to, from;
};

/// Writes an HDF5 file with the library alone.
class TestFile {
 public:
  /// With `newest`, it has the chunk indices of release 1.10 and a user block, which shifts all addresses.
  explicit TestFile(const std::filesystem::path& path, bool newest = false);
  TestFile(const TestFile&) = delete;
  TestFile& operator=(const TestFile&) = delete;
  ~TestFile();

  TestFile& array(const std::string& path, const Dimensions& extent, const std::vector<double>& values,
                  const Stored& stored);
  TestFile& frames(const std::string& path, const Array& frames, const Stored& stored = {});
  TestFile& list(const std::string& path, const std::vector<double>& values, hid_t type = H5T_IEEE_F64LE);
  /// Of variable length; or else padded with spaces, in an array of one.
  TestFile& text(const std::string& path, const std::string& text, bool padded = false);
  TestFile& attribute(const std::string& path, const std::string& name, const std::string& text);
  /// A soft link where `file` is empty.
  TestFile& link(const std::string& path, const std::string& file, const std::string& target);
  TestFile& mapped(const std::string& path, const Dimensions& extent, const std::vector<Mapped>& sources,
                   int fill = 0);
  /// All of an NXtomo entry but `data/data`. The angle of each frame is ten times its index.
  TestFile& entry(const std::string& path, const std::vector<double>& keys);
  /// A whole NXtomo entry, at `/entry`.
  TestFile& scan(const std::vector<double>& keys, const Array& all, const Stored& stored = {}) {
    return entry("/entry", keys).frames("/entry/data/data", all, stored);
  }

 private:
  hid_t file_;
  hid_t links_;
};

}  // namespace sinoflow::testing
