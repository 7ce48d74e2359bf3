#include "stores/checkpoint/recovery.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace sinoflow::stores {
namespace {

/// Carries the header of a file over, if one was recorded. Null otherwise.
const SavedHeader* keep_header(const std::filesystem::path& file, const ResumeState& earlier,
                               ResumeState& intact) {
  const auto found = earlier.headers.find(file.filename());
  return found == earlier.headers.end() ? nullptr : &intact.headers.insert(*found).first->second;
}

// Each of these two adds what is intact to `intact`, and returns whether all was.

bool keep_published(const ResultFiles& files, const ResumeState& earlier, ResumeState& intact,
                    MemoryBudget& budget) {
  const Product& product = files.product();
  const auto stamp = earlier.published.find(product.name);
  if (stamp == earlier.published.end() || files.published_stamp() != stamp->second) return false;
  if (const auto sum = earlier.published_checksums.find(product.name);
      sum != earlier.published_checksums.end()) {
    const SavedHeader* const header = keep_header(files.completed_path(), earlier, intact);
    if (files.read_checksums(ResultFiles::Stage::published, {product.all_slices()}, header, budget)[0] !=
        sum->second) {
      intact.headers.erase(files.completed_path().filename());
      return false;
    }
    intact.published_checksums.insert(*sum);
  }
  intact.published.insert(*stamp);
  return true;
}

bool keep_draft(const Product& product, ResultFolder& results, const ResumeState& earlier,
                ResumeState& intact, MemoryBudget& budget) {
  const auto recorded = earlier.drafts.find(product.name);
  if (recorded == earlier.drafts.end()) return !earlier.published.contains(product.name);
  const std::vector<DraftRange>& ranges = recorded->second;
  std::error_code ignored;
  results.set_relayed(product.name, std::filesystem::exists(
                                        ResultFiles(product, results.setting(), true).draft_path(), ignored));
  const ResultFiles files = results.files_of(product);
  std::vector<Range> parts;
  for (const DraftRange& range : ranges) parts.push_back(range.slices.overlap(product.all_slices()));
  std::vector<std::optional<std::uint64_t>> sums;
  if (files.can_be_continued() && !parts.empty())
    sums = files.read_checksums(ResultFiles::Stage::draft, parts,
                                keep_header(files.draft_path(), earlier, intact), budget);

  SliceSet kept;
  for (std::size_t index = 0; index < sums.size(); ++index) {
    const DraftRange& range = ranges[index];
    // The ranks' states overlap once the first has recorded the whole, and no slice may count twice.
    const bool is_new = kept.gaps_in(range.slices) == std::vector{parts[index]};
    if (!is_new || !sums[index] || (range.checksum && sums[index] != range.checksum) ||
        files.draft_stamp(range.slices) != range.stamp)
      continue;
    kept.add(range.slices);
    intact.drafts[product.name].push_back({range.slices, range.stamp, sums[index]});
  }
  if (kept.runs().empty()) {
    results.set_relayed(product.name, false);
    intact.headers.erase(files.draft_path().filename());
    if (earlier.published.contains(product.name)) return false;
  }
  return std::ranges::all_of(ranges, [&](const DraftRange& range) { return kept.contains(range.slices); });
}

}  // namespace

ResumeState intact_state(const ResumeState& earlier, const std::vector<Product>& products,
                         ResultFolder& results, MemoryBudget& budget,
                         FunctionRef<void(const std::string&)> warn) {
  ResumeState intact{
      .warnings = earlier.warnings, .side_outputs = earlier.side_outputs, .stores = earlier.stores};
  for (const Product& product : products) {
    if (keep_published(results.files_of(product), earlier, intact, budget) ||
        keep_draft(product, results, earlier, intact, budget))
      continue;
    warn(fmt::format("what was written of {} is missing, changed or of no use now, and is made again",
                     product.name));
  }
  return intact;
}

}  // namespace sinoflow::stores
