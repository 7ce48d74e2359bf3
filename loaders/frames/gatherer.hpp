#pragma once

#include <optional>
#include <vector>

#include "formats/arrays/samples.hpp"
#include "formats/storage/input_file.hpp"
#include "runtime/core/function_ref.hpp"
#include "runtime/core/workers.hpp"

namespace sinoflow::loaders {

/// Reads many runs of plain samples with few requests. Where they are not in the page cache, a whole batch of
/// requests is announced first, so that the disk or the server works on all of them at once.
class Gatherer {
 public:
  /// What it holds besides its staging memory.
  static constexpr Bytes table_bytes = 320_KiB;
  /// The staging memory that it needs for runs of up to `longest` samples.
  static Bytes staging_bytes(SampleType sample, std::size_t longest);

  /// Whether frames of `size` could not stay in the page cache anyway, beside the job's own `leases`.
  static bool outgrows_cache(Bytes size, Bytes leases);

  /// With `drops_behind`, what had to be fetched leaves the page cache once it is read. Otherwise a memory
  /// cgroup fills up with it, and each new page must wait for an old one to be reclaimed.
  Gatherer(std::span<std::byte> staging, Workers& workers, bool drops_behind = false);

  /// The runs that follow come from this file.
  void select(const std::string& file, SampleType sample);
  /// By the end of the next `flush`, `values` holds the `count` samples at `offset`, as they are loaded.
  void add(Bytes offset, std::size_t count, std::byte* values);
  void flush();
  /// Forgets what was added, as after a failure.
  void clear();

 private:
  struct Run {
    Bytes offset;
    Bytes size;
    std::byte* values;

    Bytes end() const { return offset + size; }
  };

  /// Visits each group of neighbouring runs that one request can serve.
  void for_each_request(std::span<const Run> runs, FunctionRef<void(std::span<const Run>)> action) const;
  void read_all_in_place(const InputFile& file) const;
  static void read_in_place(const InputFile& file, std::span<const Run> request);
  void read_and_convert(const InputFile& file, std::span<const Run> request);

  std::span<std::byte> staging_;
  Workers& workers_;
  bool drops_behind_;
  /// It stays set, as the kernel's reading ahead makes later batches look cached.
  bool has_fetched_ = false;
  std::optional<InputFile> file_;
  SampleType sample_;
  std::vector<Run> runs_;
  Bytes batch_bytes_ = 0;
};

}  // namespace sinoflow::loaders
