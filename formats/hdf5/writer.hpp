#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/codecs/compression.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::inline formats::hdf5 {

/// Lays out a new HDF5 file. Large datasets are only reserved: after `close`, the caller writes them at their
/// file offsets, from any number of threads and without the library. Parent groups are made as needed.
class Writer {
 public:
  /// What starts at a multiple of `io_alignment`. With `all`, no two parts of the file share a page.
  enum class Aligned : std::uint8_t { large, all };

  /// Creates the file, or truncates it.
  explicit Writer(const std::filesystem::path& path, Aligned aligned = Aligned::large);
  ~Writer();

  void write(const std::string& dataset, std::span<const double> values);
  void write(const std::string& dataset, std::span<const std::int64_t> values);
  void write_text(const std::string& dataset, const std::string& text);
  /// Gives an existing group or dataset a text attribute.
  void annotate(const std::string& object, const std::string& attribute, const std::string& text);
  /// Gives an existing dataset or group a second name.
  void link(const std::string& dataset, const std::string& name);
  /// Does nothing where it exists.
  void create_group(const std::string& group);

  // Small datasets and attributes of any shape. An empty `extent` makes a scalar. An attribute holds less
  // than 64 KiB. These texts are UTF-8 of variable length, which h5py gives as `str`.
  void write_array(const std::string& dataset, const Extent& extent, SampleType sample,
                   std::span<const std::byte> values);
  void write_texts(const std::string& dataset, const Extent& extent, std::span<const std::string> texts);
  void annotate_array(const std::string& object, const std::string& attribute, const Extent& extent,
                      SampleType sample, std::span<const std::byte> values);
  void annotate_texts(const std::string& object, const std::string& attribute, const Extent& extent,
                      std::span<const std::string> texts);

  /// A chunked dataset of rank 1 or more, with chunks below 4 GiB.
  /// Chunks are encoded outside the library's lock. Destroy the sink before `close`.
  std::unique_ptr<ChunkSink> create_chunked(const std::string& dataset, const ArrayLayout& layout,
                                            const Compression& compression);

  /// A contiguous dataset of uint8, of `size` or 64 KiB at least. Returns its offset, a multiple of
  /// `io_alignment`.
  Bytes reserve_bytes(const std::string& dataset, Bytes size);

  /// A volume without filters, in chunks of `slices` slices of `pattern`, or contiguous for 0. Returns the
  /// offset of each chunk, a multiple of `io_alignment` where it is 64 KiB or more. The gap after a chunk may
  /// hold other parts of the file.
  std::vector<Bytes> reserve_chunks(const std::string& dataset, Shape shape, DType dtype, Pattern pattern,
                                    std::size_t slices);

  /// A volume with one projection in each chunk, under the filters shuffle and deflate.
  void create_deflated_frames(const std::string& dataset, Shape shape, DType dtype);
  /// Stores a projection of that volume, which the caller has shuffled and deflated.
  void write_deflated_frame(const std::string& dataset, std::size_t frame, std::span<const std::byte> stored);

  /// Reports what could not be written. The file then has its full length.
  void close();

 private:
  struct Open;
  std::unique_ptr<Open> open_;
};

/// Adds contiguous datasets of float64 to a file that a `Writer` has closed, and returns where the values of
/// each belong, for the caller to write. Large ones start at multiples of `io_alignment`.
std::vector<Bytes> reserve_doubles(const std::filesystem::path& file,
                                   const std::vector<std::string>& datasets, const Extent& extent);

}  // namespace sinoflow::inline formats::hdf5
