#include "runtime/execute/distributed_store.hpp"

#include <algorithm>
#include <exception>

#include "runtime/core/buffer.hpp"
#include "runtime/plan/memory_model.hpp"
#include "runtime/plan/shares.hpp"

namespace sinoflow::inline runtime {
namespace {

/// A part of a store counts its slices from 0.
class ShiftedSource : public Source {
 public:
  ShiftedSource(std::unique_ptr<Source> part, std::size_t origin) : part_(std::move(part)), origin_(origin) {}

  void read(const Block& block) override { part_->read(block.counted_from(origin_)); }
  void release_before(std::size_t slice) override { part_->release_before(slice - origin_); }

 private:
  std::unique_ptr<Source> part_;
  std::size_t origin_;
};

template <class Byte>
std::vector<std::span<Byte>> slices_of(const BasicBlock<Byte>& block) {
  std::vector<std::span<Byte>> slices;
  for (std::size_t slice = block.slices.begin; slice < block.slices.end; ++slice)
    slices.push_back(block.slice(slice));
  return slices;
}

class DistributedStore : public Store {
 public:
  DistributedStore(const RunContext& run, std::size_t section, std::unique_ptr<Store> own)
      : readers_(run.plan.sections[section + 1].shares),
        layout_(store_part(run.plan, section, run.communicator.rank())),
        own_(std::move(own)),
        communicator_(run.communicator),
        arrivals_(run.budget, owners::exchange, exchange_bytes(run.plan, section)) {}

  void write(const ConstBlock& block) override { run_round(block); }

  /// Goes on receiving what the others send, until all have finished.
  void finish() override {
    while (run_round({})) {
    }
    if (own_) own_->finish();
  }

  std::unique_ptr<Source> into_source() && override {
    if (!own_) return nullptr;
    return std::make_unique<ShiftedSource>(std::move(*own_).into_source(), layout_.origin);
  }

 private:
  /// Which of a writer's slices have something for `rank`.
  Range slices_for(std::size_t rank, Range slices) const {
    const Range wanted = readers_[rank].input;
    return layout_.transposes() && !wanted.empty() ? slices : slices.overlap(wanted);
  }

  ConstBlock part_for(std::size_t rank, const ConstBlock& block) const {
    const Range slices = slices_for(rank, block.slices);
    if (slices.empty()) return {};
    ConstBlock part = block.part(slices);
    if (!layout_.transposes()) return part;
    part.data += readers_[rank].input.begin * block.line_bytes();
    part.lines = readers_[rank].input.size();
    return part;
  }

  void keep(ConstBlock part) {
    if (!part.slices.empty()) own_->write(part.counted_from(layout_.transposes() ? 0 : layout_.origin));
  }

  /// False where no rank had anything left.
  bool run_round(const ConstBlock& block) {
    const std::vector<Range> pending = communicator_.all_gather_ranges(block.slices);
    const std::size_t rank = communicator_.rank();
    std::exception_ptr failure;
    for (std::size_t distance = 0; distance < pending.size(); ++distance) {
      const std::size_t to = (rank + distance) % pending.size();
      const std::size_t from = (rank + pending.size() - distance) % pending.size();
      ConstBlock part = part_for(to, block);
      if (distance > 0) {
        const Block arrival =
            Block::at(arrivals_.data(), layout_.volume, layout_.written, slices_for(rank, pending[from]));
        communicator_.transport().send_receive(to, slices_of(part), from, slices_of(arrival));
        part = arrival;
      }
      try {
        if (!failure) keep(part);
      } catch (...) {
        failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
    return !std::ranges::all_of(pending, &Range::empty);
  }

  const std::vector<Share>& readers_;
  BandLayout layout_;
  std::unique_ptr<Store> own_;
  Communicator& communicator_;
  Buffer arrivals_;
};

}  // namespace

std::unique_ptr<Store> distribute_store(const RunContext& run, std::size_t section,
                                        std::unique_ptr<Store> own) {
  return std::make_unique<DistributedStore>(run, section, std::move(own));
}

}  // namespace sinoflow::inline runtime
