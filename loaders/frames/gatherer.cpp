#include "loaders/frames/gatherer.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "runtime/core/geometry.hpp"
#include "runtime/host/limits.hpp"

namespace sinoflow::loaders {
namespace {

/// Reading through a gap of this size costs no more than a second request.
constexpr Bytes widest_gap = 8_KiB;
/// Samples are converted while they are still in the processor's cache.
constexpr Bytes converted_at_once = 256_KiB;
/// The page cache drops only whole units, so the one that the last request ended in goes with the next.
constexpr Bytes largest_cache_unit = 2_MiB;
/// Runs grow no further, so that streams can share them. One request still takes many.
constexpr Bytes longest_run = 256_KiB;
constexpr std::size_t most_runs = 4096;
constexpr std::size_t most_files = 256;
/// With their gaps, they are as many as one call takes.
constexpr std::size_t most_lines_in_request = 512;
constexpr Bytes table_bytes = 320_KiB;

}  // namespace

Bytes Gatherer::conversion_bytes(SampleType sample, std::size_t longest) {
  return sample.needs_conversion() ? Buffer::cost(std::max(converted_at_once, longest * sample.size)) : 0;
}

Staging Gatherer::staging(Bytes conversion) {
  return Staging{table_bytes} + Staging::for_each_task(conversion);
}

bool Gatherer::outgrows_cache(Bytes size, Bytes leases) {
  constexpr Bytes always_cached = 16_MiB;
  return size > always_cached && size + leases > available_memory().bytes;
}

Gatherer::Gatherer(MemoryBudget& budget, Bytes conversion, bool drops_behind)
    : conversion_(conversion),
      lanes_(io::limits().lanes_for(conversion)),
      drops_behind_(drops_behind),
      tables_(budget.lease(owners::io_staging, table_bytes)),
      staging_(budget, owners::io_staging, lanes_ * conversion),
      open_files_(lanes_) {
  constexpr Bytes usual_path = 256;
  static_assert(most_runs * (sizeof(Run) + sizeof(std::uint32_t)) +
                    most_files * (sizeof(File) + usual_path) <=
                table_bytes);
  runs_.reserve(most_runs);
}

void Gatherer::select(const std::string& file, SampleType sample) {
  if (!files_.empty() && files_.back().path == file && files_.back().sample == sample) return;
  if (files_.size() == most_files) flush();
  files_.push_back({file, sample});
}

void Gatherer::add(Bytes offset, std::size_t count, std::byte* values) {
  const Bytes size = count * files_.back().sample.size;
  if (extend(offset, size, values)) return;
  if (runs_.size() == most_runs) flush();
  runs_.push_back({offset, size, values, static_cast<std::uint32_t>(files_.size() - 1)});
}

bool Gatherer::extend(Bytes offset, Bytes size, std::byte* values) {
  if (runs_.empty()) return false;
  Run& run = runs_.back();
  if (run.file + 1 != files_.size() || offset < run.end() || offset - run.end() > widest_gap ||
      offset + size - run.offset > longest_request(longest_run, run))
    return false;
  if (run.lines == 1 && offset == run.end() && values == run.values + run.size &&
      !files_.back().sample.needs_conversion()) {
    run.size += size;
    return true;
  }
  if (size != run.size || run.lines == most_lines_in_request) return false;
  if (run.lines == 1) {
    run.stride = offset - run.offset;
    run.values_stride = values - run.values;
  }
  if (offset != run.offset_of(run.lines) || values != run.values_of(run.lines)) return false;
  ++run.lines;
  return true;
}

Bytes Gatherer::longest_request(Bytes wanted, const Run& run) const {
  return files_[run.file].sample.needs_conversion() ? conversion_ : wanted;
}

void Gatherer::group_into_requests() {
  Bytes total = 0;
  for (const Run& run : runs_) total += run.end() - run.offset;
  const Bytes wanted = io::request_size(total);
  requests_.assign(1, 0);
  std::size_t lines = runs_.front().lines;
  for (std::uint32_t index = 1; index < runs_.size(); ++index) {
    const Run& run = runs_[index];
    const Run& before = runs_[index - 1];
    lines += run.lines;
    if (run.file == before.file && run.offset >= before.end() && run.offset - before.end() <= widest_gap &&
        lines <= most_lines_in_request &&
        run.end() - runs_[requests_.back()].offset <= longest_request(wanted, run))
      continue;
    requests_.push_back(index);
    lines = run.lines;
  }
  requests_.push_back(static_cast<std::uint32_t>(runs_.size()));
}

void Gatherer::flush() {
  if (runs_.empty()) return clear();
  group_into_requests();
  std::atomic<bool> has_fetched = has_fetched_;
  io::for_each(requests_.size() - 1, lanes_, [&](std::size_t index, std::size_t lane) {
    const std::span<const Run> request(&runs_[requests_[index]], requests_[index + 1] - requests_[index]);
    const File& source = files_[request.front().file];
    const InputFile& file = open_files_.open(lane, source.path);
    if (source.sample.needs_conversion() ? read_and_convert(file, request, lane)
                                         : read_in_place(file, request))
      has_fetched = true;
    if (!drops_behind_ || !has_fetched) return;
    const Bytes start = round_down(request.front().offset, largest_cache_unit);
    file.forget(start, request.back().end() - start);
  });
  has_fetched_ = has_fetched;
  clear();
}

void Gatherer::clear() {
  runs_.clear();
  if (!files_.empty()) files_.erase(files_.begin(), files_.end() - 1);
}

bool Gatherer::read_in_place(const InputFile& file, std::span<const Run> request) {
  std::array<std::byte, widest_gap> gap;
  std::array<iovec, 2 * most_lines_in_request> pieces;
  std::size_t count = 0;
  Bytes reached = request.front().offset;
  for (const Run& run : request) {
    for (std::size_t line = 0; line < run.lines; ++line) {
      if (run.offset_of(line) > reached) pieces[count++] = {gap.data(), run.offset_of(line) - reached};
      pieces[count++] = {run.values_of(line), run.size};
      reached = run.offset_of(line) + run.size;
    }
  }
  return file.read(request.front().offset, std::span(pieces).first(count));
}

bool Gatherer::read_and_convert(const InputFile& file, std::span<const Run> request, std::size_t lane) const {
  const Bytes start = request.front().offset;
  const SampleType sample = files_[request.front().file].sample;
  std::byte* const stored = staging_.data() + lane * conversion_;
  iovec whole{stored, request.back().end() - start};
  const bool has_waited = file.read(start, std::span(&whole, 1));
  for (const Run& run : request) {
    for (std::size_t line = 0; line < run.lines; ++line)
      convert_samples(stored + (run.offset_of(line) - start), sample, run.size / sample.size,
                      run.values_of(line));
  }
  return has_waited;
}

}  // namespace sinoflow::loaders
