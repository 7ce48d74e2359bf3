#include "loaders/frames/gatherer.hpp"

#include <algorithm>
#include <array>

#include "runtime/core/geometry.hpp"
#include "runtime/host/limits.hpp"

namespace sinoflow::loaders {
namespace {

/// Reading through a gap of this size costs no more than a second request.
constexpr Bytes widest_gap = 8_KiB;
/// Samples are converted while they are still in the processor's cache.
constexpr Bytes conversion_bytes = 256_KiB;
/// A batch is small enough to stay in the page cache of a job with little memory until it is read.
constexpr Bytes largest_batch = 16_MiB;
/// The page cache drops only whole units, so the one that the last request ended in goes with the next.
constexpr Bytes largest_cache_unit = 2_MiB;
/// Copying from the page cache on one thread would starve a large machine. A small one cannot spare workers
/// to wait for the disk.
constexpr std::size_t workers_per_stream = 8;
/// Runs are joined no further, so that streams can share them. One request still takes many.
constexpr Bytes longest_joined_run = 256_KiB;
constexpr std::size_t most_runs = 8192;
constexpr std::size_t most_runs_in_request = 512;

}  // namespace

Bytes Gatherer::staging_bytes(SampleType sample, std::size_t longest) {
  return sample.needs_conversion() ? std::max(conversion_bytes, longest * sample.size) : 0;
}

bool Gatherer::outgrows_cache(Bytes size, Bytes leases) {
  return size > largest_batch && size + leases > available_memory().bytes;
}

Gatherer::Gatherer(std::span<std::byte> staging, Workers& workers, bool drops_behind)
    : staging_(staging), workers_(workers), drops_behind_(drops_behind) {
  static_assert(most_runs * sizeof(Run) <= table_bytes);
  runs_.reserve(most_runs);
}

void Gatherer::select(const std::string& file, SampleType sample) {
  const bool same_file = file_ && file_->path().native() == file;
  if (same_file && sample == sample_) return;
  flush();
  if (!same_file) file_.emplace(file);
  sample_ = sample;
}

void Gatherer::add(Bytes offset, std::size_t count, std::byte* values) {
  const Bytes size = count * sample_.size;
  const bool continues = !runs_.empty() && !sample_.needs_conversion() && runs_.back().end() == offset &&
                         runs_.back().values + runs_.back().size == values &&
                         runs_.back().size < longest_joined_run;
  if (continues) {
    runs_.back().size += size;
  } else {
    if (runs_.size() == most_runs || batch_bytes_ >= largest_batch) flush();
    runs_.push_back({offset, size, values});
  }
  batch_bytes_ += size;
}

void Gatherer::flush() {
  if (runs_.empty() || !file_) return;
  const InputFile& file = *file_;
  if (!file.is_cached(runs_.back().end() - 1)) {
    has_fetched_ = true;
    for_each_request(runs_, [&](std::span<const Run> request) {
      file.prefetch(request.front().offset, request.back().end() - request.front().offset);
    });
  }
  if (sample_.needs_conversion()) {
    for_each_request(runs_, [&](std::span<const Run> request) { read_and_convert(file, request); });
  } else {
    read_all_in_place(file);
  }
  if (drops_behind_ && has_fetched_) {
    for_each_request(runs_, [&](std::span<const Run> request) {
      const Bytes start = round_down(request.front().offset, largest_cache_unit);
      file.forget(start, request.back().end() - start);
    });
  }
  clear();
}

void Gatherer::clear() {
  runs_.clear();
  batch_bytes_ = 0;
}

void Gatherer::for_each_request(std::span<const Run> runs,
                                FunctionRef<void(std::span<const Run>)> action) const {
  for (std::size_t count = 0; !runs.empty(); runs = runs.subspan(count)) {
    for (count = 1; count < std::min(runs.size(), most_runs_in_request); ++count) {
      const Bytes reached = runs[count - 1].end();
      if (runs[count].offset < reached || runs[count].offset - reached > widest_gap) break;
      if (sample_.needs_conversion() && runs[count].end() - runs.front().offset > staging_.size()) break;
    }
    action(runs.first(count));
  }
}

void Gatherer::read_all_in_place(const InputFile& file) const {
  const std::size_t share = divide_up(runs_.size(), divide_up(workers_.count(), workers_per_stream));
  workers_.for_each(divide_up(runs_.size(), share), [&](std::size_t stream, std::size_t /*worker*/) {
    const Range own = Range{0, runs_.size()}.piece(stream * share, share);
    for_each_request({&runs_[own.begin], own.size()},
                     [&](std::span<const Run> request) { read_in_place(file, request); });
  });
}

void Gatherer::read_in_place(const InputFile& file, std::span<const Run> request) {
  std::array<std::byte, widest_gap> gap;
  std::array<iovec, 2 * most_runs_in_request> pieces;
  std::size_t count = 0;
  Bytes reached = request.front().offset;
  for (const Run& run : request) {
    if (run.offset > reached) pieces[count++] = {gap.data(), run.offset - reached};
    pieces[count++] = {run.values, run.size};
    reached = run.end();
  }
  file.read(request.front().offset, std::span(pieces).first(count));
}

void Gatherer::read_and_convert(const InputFile& file, std::span<const Run> request) {
  const Bytes start = request.front().offset;
  file.read(start, staging_.first(request.back().end() - start));
  for (const Run& run : request) {
    convert_samples(&staging_[run.offset - start], sample_, run.size / sample_.size, run.values);
  }
}

}  // namespace sinoflow::loaders
