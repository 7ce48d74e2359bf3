#pragma once

#include <string>
#include <vector>

#include "formats/arrays/samples.hpp"
#include "formats/storage/input_file.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/scan.hpp"

namespace sinoflow::loaders {

/// Reads many lines of plain samples, from any number of files, in few requests that are in flight together.
class Gatherer {
 public:
  /// What one request needs to convert lines of up to `longest` samples.
  static Bytes conversion_bytes(SampleType sample, std::size_t longest);
  /// All that it leases.
  static Staging staging(Bytes conversion);

  /// Whether frames of `size` could not stay in the page cache anyway, beside the job's own `leases`.
  static bool outgrows_cache(Bytes size, Bytes leases);

  /// With `drops_behind`, what had to be fetched leaves the page cache once it is read. Otherwise a memory
  /// cgroup fills up with it, and each new page must wait for an old one to be reclaimed.
  Gatherer(MemoryBudget& budget, Bytes conversion, bool drops_behind = false);

  /// The lines that follow come from this file.
  void select(const std::string& file, SampleType sample);
  /// By the end of the next `flush`, `values` holds the `count` samples at `offset`, as they are loaded.
  void add(Bytes offset, std::size_t count, std::byte* values);
  void flush();
  /// Forgets what was added, as after a failure.
  void clear();

 private:
  struct File {
    std::string path;
    SampleType sample;
  };

  /// Lines of one size, at even distances in a file and in memory.
  struct Run {
    Bytes offset;
    Bytes size;
    std::byte* values;
    std::uint32_t file;
    std::uint32_t lines = 1;
    Bytes stride = 0;
    std::ptrdiff_t values_stride = 0;

    Bytes offset_of(std::size_t line) const { return offset + line * stride; }
    std::byte* values_of(std::size_t line) const {
      return values + static_cast<std::ptrdiff_t>(line) * values_stride;
    }
    Bytes end() const { return offset_of(lines - 1) + size; }
  };

  /// Makes the line a part of the last run, if it can be one.
  bool extend(Bytes offset, Bytes size, std::byte* values);
  /// The most of a file that one request may cover.
  Bytes longest_request(Bytes wanted, const Run& run) const;
  void group_into_requests();
  /// Both return whether they had to wait.
  static bool read_in_place(const InputFile& file, std::span<const Run> request);
  bool read_and_convert(const InputFile& file, std::span<const Run> request, std::size_t lane) const;

  Bytes conversion_;
  std::size_t lanes_;
  bool drops_behind_;
  Lease tables_;
  Buffer staging_;
  LaneFiles open_files_;
  /// It stays set, as the kernel's reading ahead makes later requests look cached.
  bool has_fetched_ = false;
  /// The last is the selected one.
  std::vector<File> files_;
  std::vector<Run> runs_;
  /// The first run of each request, and then the number of runs.
  std::vector<std::uint32_t> requests_;
};

}  // namespace sinoflow::loaders
