#include "engine/job/memory_run.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/execute/task_runner.hpp"
#include "stores/scratch/scratch_folder.hpp"

namespace sinoflow::engine {
namespace {

class HeldStream : public Sink, public Source {
 public:
  explicit HeldStream(const HeldVolume& held) : voxels_(held.voxels.data()), rows_(held.volume.shape.rows) {}

  void write(const ConstBlock& block) override {
    for_each_line(
        block, [&](const std::byte* line, std::byte* held) { std::memcpy(held, line, block.line_bytes()); });
  }
  void finish() override {}
  void read(const Block& block) override {
    for_each_line(
        block, [&](std::byte* line, const std::byte* held) { std::memcpy(line, held, block.line_bytes()); });
  }

 private:
  void for_each_line(const auto& block, const auto& visit) const {
    for (std::size_t angle = block.angles().begin; angle < block.angles().end; ++angle) {
      for (std::size_t row = block.rows().begin; row < block.rows().end; ++row)
        visit(block.line(angle, row), voxels_ + (angle * rows_ + row) * block.line_bytes());
    }
  }

  std::byte* voxels_;
  std::size_t rows_;
};

class MemoryResults : public ResultStorage {
 public:
  explicit MemoryResults(std::vector<HeldVolume>& volumes) : volumes_(volumes) {}

  void create(const Product& product) override {
    auto budget = std::make_unique<MemoryBudget>(Buffer::cost(product.volume.bytes()));
    Buffer voxels(*budget, "result", product.volume.bytes());
    volumes_.push_back({product.name, product.volume, std::move(budget), std::move(voxels)});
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
