#include "stores/results/result_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <atomic>

#include "formats/storage/input_file.hpp"
#include "formats/storage/publishing.hpp"
#include "formats/storage/streamed_file.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/hash.hpp"
#include "runtime/host/disk.hpp"
#include "stores/results/folder_exporter.hpp"

namespace sinoflow::stores {
namespace {

SavedResult drafted(const Product& product, const ResultSetting& setting, bool is_relay) {
  constexpr std::size_t longest_start = 200;
  std::string start = product.name.substr(0, longest_start);
  std::ranges::replace(start, '/', '%');
  const std::string name =
      fmt::format("{}.{:08x}.{}", start, static_cast<std::uint32_t>(stable_hash(product.name)),
                  is_relay ? "relay" : "partial");
  return {{setting.work_folder() / name, setting.run_folder / product.name},
          product.volume,
          product.pattern,
          setting.loaded,
          is_relay ? SavedFormat{} : setting.format};
}

/// Nothing where one file gives nothing.
std::optional<std::uint64_t> sum_over_files(const Exporter& exporter, const std::filesystem::path& root,
                                            Range slices, const auto& term) {
  std::optional<std::uint64_t> sum = 0;
  exporter.visit_files(root, slices, [&](const std::filesystem::path& file) {
    const std::optional<std::uint64_t> own = term(file);
    sum = sum && own ? std::optional(*sum + *own) : std::nullopt;
  });
  return sum;
}

std::optional<std::uint64_t> checksum_of_files(const Exporter& exporter, const std::filesystem::path& root,
                                               Range slices) {
  return sum_over_files(exporter, {}, slices, [&](const std::filesystem::path& name) {
    return checksum_of_file(name.empty() ? root : root / name, stable_hash(name.native()));
  });
}

}  // namespace

bool is_draft(const std::filesystem::path& path) {
  return fnmatch("*.[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f].@(partial|relay)?(.old)",
                 path.filename().c_str(), FNM_EXTMATCH) == 0;
}

ResultFiles::ResultFiles(Product product, const ResultSetting& setting, bool is_relayed)
    : product_(std::move(product)),
      draft_(drafted(product_, setting, is_relayed)),
      completed_(drafted(product_, setting, false)) {}

Bytes ResultFiles::draft_reading_bytes() const {
  return product_.exporter ? 0 : draft_.format.staging_bytes(product_.volume, product_.pattern, {});
}

void ResultFiles::create(bool keeps_slices) const {
  if (!product_.exporter) {
    if (!keeps_slices) draft_.lay_out();
    return;
  }
  product_.exporter->lay_out(draft_.place);
  if (std::error_code ignored; !std::filesystem::is_directory(draft_path(), ignored)) return;
  SyncBatch batch(draft_path(), draft_.place.final_path);
  batch.add_all();
  batch.sync();
}

std::unique_ptr<Sink> ResultFiles::open(MemoryBudget& budget, Workers& workers) {
  std::unique_ptr<Sink> sink =
      product_.exporter ? product_.exporter->open(draft_.place, budget, workers) : draft_.open(budget);
  if (has_own_files()) return sink;
  for_syncing_ = Descriptor(::open(draft_path().c_str(), O_RDWR | O_CLOEXEC));
  if (!for_syncing_) fail_to_write(draft_.place.final_path);
  return sink;
}

SavedResult ResultFiles::published() const {
  SavedResult result = completed_;
  result.place.path = result.place.final_path;
  return result;
}

Range ResultFiles::whole_granules(Range slices) const {
  if (!product_.exporter || slices.end == product_.all_slices().end) return slices;
  return {slices.begin, round_down(slices.end, product_.exporter->describe().granule)};
}

void ResultFiles::sync(Range slices) const {
  if (!has_own_files()) {
    if (fdatasync(for_syncing_.get()) != 0 && errno != EINVAL) fail_to_write(draft_.place.final_path);
    return;
  }
  SyncBatch batch(draft_path(), draft_.place.final_path);
  product_.exporter->visit_files(draft_path(), slices,
                                 [&](const std::filesystem::path& file) { batch.add(file); });
  batch.sync();
}

std::optional<std::uint64_t> ResultFiles::stamp_at(const std::filesystem::path& root, Range slices) const {
  return product_.exporter ? sum_over_files(*product_.exporter, root, slices, file_stamp) : file_stamp(root);
}

std::optional<std::uint64_t> ResultFiles::draft_stamp(Range slices) const {
  // One file changes with each slice.
  return has_own_files() ? stamp_at(draft_path(), slices) : 0;
}

std::uint64_t ResultFiles::take_checksum(Sink& sink, Range slices) const {
  auto* const folder_sink = dynamic_cast<FolderSink*>(&sink);
  // Files that did not go through a folder's writer are read back.
  if (folder_sink == nullptr) return checksum_of_files(*product_.exporter, draft_path(), slices).value_or(0);
  std::uint64_t sum = 0;
  product_.exporter->visit_files({}, slices, [&](const std::filesystem::path& name) {
    sum += folder_sink->folder().take_checksum(name).value_or(0);
  });
  return sum;
}

std::uint64_t ResultFiles::checksum_of(const ConstBlock& block) {
  std::atomic<std::uint64_t> sum = 0;
  io::for_each(block.slices.size(), [&](std::size_t index) {
    sum += checksum(block.slice(block.slices.begin + index), block.slices.begin + index);
  });
  return sum;
}

std::vector<std::optional<std::uint64_t>> ResultFiles::read_checksums(Stage stage,
                                                                      const std::vector<Range>& parts,
                                                                      const SavedHeader* header,
                                                                      MemoryBudget& budget) const {
  const SavedResult result = stage == Stage::draft ? draft_ : published();
  std::vector<std::optional<std::uint64_t>> sums(parts.size());
  if (product_.exporter) {
    std::ranges::transform(parts, sums.begin(), [&](Range part) {
      return has_own_files() ? checksum_of_files(*product_.exporter, result.place.path, part)
                             : checksum_in_file(result.place.path, part);
    });
    return sums;
  }
  try {
    if (header != nullptr && result.checksum_of(header->parts) != header->checksum) return sums;
    const std::unique_ptr<Source> source = result.read(budget);
    const Buffer memory(budget, owners::blocks, product_.volume.slice_stride(product_.pattern));
    std::ranges::transform(parts, sums.begin(), [&](Range part) {
      std::uint64_t sum = 0;
      for (std::size_t slice = part.begin; slice < part.end; ++slice) {
        const Block block = Block::at(memory.data(), product_.volume, product_.pattern, {slice, slice + 1});
        source->read(block);
        sum += checksum_of(block);
      }
      return sum;
    });
  } catch (const Error&) {
    return sums;  // What could not be read is made again.
  }
  return sums;
}

std::optional<std::uint64_t> ResultFiles::checksum_in_file(const std::filesystem::path& file,
                                                           Range slices) const {
  const Bytes start = product_.exporter->describe().first_slice_at.value();
  const Bytes size = product_.volume.slice_bytes(product_.pattern);
  std::vector<std::byte> piece(std::min(size, 256_KiB));
  std::uint64_t sum = 0;
  try {
    const InputFile input(file);
    for (std::size_t slice = slices.begin; slice < slices.end; ++slice) {
      RunningChecksum own(slice);
      for (Bytes done = 0; done < size; done += piece.size()) {
        const std::span<std::byte> part = std::span(piece).first(std::min(piece.size(), size - done));
        input.read(start + slice * size + done, part);
        own.add(part);
      }
      input.forget(start + slice * size, size);
      sum += own.value();
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  return sum;
}

std::optional<std::uint64_t> ResultFiles::published_stamp() const {
  return stamp_at(completed_.place.final_path, product_.all_slices());
}

std::uint64_t ResultFiles::complete(MemoryBudget& budget) const {
  if (draft_path() != completed_.place.path) {
    completed_.lay_out();
    const std::unique_ptr<Source> source = draft_.read(budget);
    const std::unique_ptr<Sink> sink = completed_.open(budget);
    const Buffer memory(budget, owners::blocks, product_.volume.slice_stride(product_.pattern));
    for (std::size_t slice = 0; slice < product_.all_slices().end; ++slice) {
      const Block block = Block::at(memory.data(), product_.volume, product_.pattern, {slice, slice + 1});
      source->read(block);
      sink->write(block);
    }
    sink->finish();
  }
  const std::optional<std::uint64_t> stamp = stamp_at(completed_.place.path, product_.all_slices());
  if (stamp && product_.exporter) product_.exporter->complete(completed_.place);
  if (stamp) return *stamp;
  throw Error(
      fmt::format("files of {} have vanished before it was whole", completed_.place.final_path.string()),
      "Keep other programs away from the run folder. All ranks must see the same one.");
}

void ResultFiles::publish() const {
  const std::filesystem::path aside = completed_.place.path.string() + ".old";
  const std::filesystem::path& final_path = completed_.place.final_path;
  const auto* const exporter = dynamic_cast<const FolderExporter*>(product_.exporter.get());
  give_final_name(
      completed_.place.path, final_path, aside,
      exporter == nullptr ? std::vector<std::filesystem::path>() : exporter->foreign_files(final_path));
  std::error_code ignored;
  for (const std::filesystem::path& rest : {draft_path(), completed_.place.path, aside})
    std::filesystem::remove_all(rest, ignored);
}

}  // namespace sinoflow::stores
