#include "engine/job/memory_run.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "runtime/execute/task_runner.hpp"
#include "stores/scratch/scratch_folder.hpp"

namespace sinoflow::engine {
namespace {

/// It has a budget of its own, since it outlives the run's.
struct ResultMemory {
  explicit ResultMemory(Bytes size) : budget(Buffer::cost(size)), buffer(budget, "result", size) {}

  MemoryBudget budget;
  Buffer buffer;
};

/// The last small one that was dropped serves again: its page faults would take longer than a quick method.
std::shared_ptr<const Buffer> result_memory(Bytes size) {
  static std::atomic<ResultMemory*> spare = nullptr;
  std::unique_ptr<ResultMemory> memory(spare.exchange(nullptr));
  if (!memory || memory->buffer.size() != size) memory = std::make_unique<ResultMemory>(size);
  const std::shared_ptr<ResultMemory> shared(memory.release(), [](ResultMemory* dropped) {
    delete (dropped->buffer.size() <= 4_MiB ? spare.exchange(dropped) : dropped);
  });
  return {shared, &shared->buffer};
}

class HeldStream : public Sink, public Source {
 public:
  explicit HeldStream(const HeldVolume& held) : all_(held.block()) {}

  void write(const ConstBlock& block) override { copy_lines(block, all_, block); }
  void finish() override {}
  std::optional<Block> lend() override { return all_; }
  void read(const Block& block) override { copy_lines(all_, block, block); }
  std::optional<ConstBlock> lend(Pattern pattern) override {
    return pattern == all_.pattern ? std::optional<ConstBlock>(all_) : std::nullopt;
  }

 private:
  static void copy_lines(const ConstBlock& from, const Block& to, const ConstBlock& part) {
    for (std::size_t angle = part.angles().begin; angle < part.angles().end; ++angle) {
      for (std::size_t row = part.rows().begin; row < part.rows().end; ++row)
        std::memcpy(to.line(angle, row), from.line(angle, row), to.line_bytes());
    }
  }

  Block all_;
};

class MemoryResults : public ResultStorage {
 public:
  explicit MemoryResults(std::vector<HeldVolume>& volumes) : volumes_(volumes) {}

  void create(const Product& product) override {
    volumes_.emplace_back(product.name, product.volume, product.pattern);
  }
  std::unique_ptr<Sink> open(const Product& product, MemoryBudget& /*budget*/,
                             Workers& /*workers*/) override {
    return stream_of(product);
  }
  void publish(const Product& /*product*/, MemoryBudget& /*budget*/) override {}
  std::unique_ptr<Source> read_draft(const Product& product, MemoryBudget& /*budget*/) override {
    return stream_of(product);
  }
  std::unique_ptr<Source> read(const Product& product, MemoryBudget& /*budget*/) override {
    return stream_of(product);
  }

 private:
  std::unique_ptr<HeldStream> stream_of(const Product& product) const {
    return std::make_unique<HeldStream>(*std::ranges::find(volumes_, product.name, &HeldVolume::name));
  }

  std::vector<HeldVolume>& volumes_;
};

}  // namespace

HeldVolume::HeldVolume(std::string its_name, Volume its_volume, Pattern its_pattern)
    : name(std::move(its_name)),
      volume(std::move(its_volume)),
      pattern(its_pattern),
      voxels(result_memory(volume.bytes())) {}

MemoryRun run_into_memory(const Plan& plan, const Scan& scan, const std::filesystem::path& scratch_folder,
                          Device* device, RunObserver& observer) {
  MemoryRun run;
  stores::ScratchFolder scratch(scratch_folder);
  MemoryResults results(run.volumes);
  MemoryBudget budget(plan.peak_leased);
  MemoryBudget device_budget(plan.device_peak);
  std::optional<DeviceSide> gpu;
  if (device != nullptr) gpu.emplace(DeviceSide{*device, device_budget});
  TaskRunner(plan, scan, {scratch, results}, budget, observer, run.record, gpu ? &*gpu : nullptr).run();
  return run;
}

}  // namespace sinoflow::engine
