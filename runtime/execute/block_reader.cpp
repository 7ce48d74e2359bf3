#include "runtime/execute/block_reader.hpp"

#include "runtime/core/stopwatch.hpp"
#include "runtime/plan/memory_model.hpp"

namespace sinoflow {

BlockReader::BlockReader(Source& source, const PassPlan& pass, const RunContext& run,
                         AfterReading after_reading)
    : empty_(run, pass.reading.depth, reading_block_bytes(pass), pass.stages.front().uses_device()) {
  thread_ = std::jthread([this, &source, &pass, after_reading, &observer = run.observer] {
    try {
      read_all(source, pass, after_reading, observer);
      filled_.close();
    } catch (...) {
      failure_ = std::current_exception();
      filled_.cancel();
    }
  });
}

BlockReader::~BlockReader() { empty_.cancel(); }

void BlockReader::read_all(Source& source, const PassPlan& pass, AfterReading after_reading,
                           RunObserver& observer) {
  const StagePlan& first_stage = pass.stages.front();
  const Range all = first_stage.slices;
  for (std::size_t first = all.begin; first < all.end; first += pass.reading.block) {
    const std::optional<std::byte*> memory = empty_.pop();
    if (!memory) return;
    const Block block =
        Block::at(*memory, first_stage.input, pass.pattern, all.piece(first, pass.reading.block));
    const Stopwatch watch;
    source.read(block);
    // Before the block goes on: the plan counts on the input shrinking ahead of the output's growth.
    if (after_reading == AfterReading::release) source.release_before(block.slices.end);
    seconds_ += watch.seconds();
    observer.timed({Timing::Kind::read, block.slices, watch.seconds()});
    filled_.push(block);
  }
}

Block BlockReader::acquire(Range wanted) {
  if (!current_) current_ = filled_.pop();
  if (current_) return current_->part(wanted.overlap(current_->slices));
  if (failure_) std::rethrow_exception(failure_);
  throw std::logic_error("slices were asked for past the end of a pass");
}

void BlockReader::release(const Block& lent) {
  if (!current_ || lent.slices.end < current_->slices.end) return;
  empty_.push(current_->data);
  current_.reset();
}

}  // namespace sinoflow
