#include "runtime/execute/io_threads.hpp"

#include "runtime/core/stopwatch.hpp"
#include "runtime/plan/memory_model.hpp"

namespace sinoflow::inline runtime {

BlockReader::BlockReader(Source& source, const PassPlan& pass, const RunContext& run,
                         AfterReading after_reading)
    : empty_(run, pass.reading.depth, reading_block_bytes(pass), pass.stages.front().uses_device()) {
  thread_ = std::jthread([this, &source, &pass, after_reading, &observer = run.observer] {
    const StagePlan& first_stage = pass.stages.front();
    const Range all = first_stage.slices;
    try {
      for (std::size_t first = all.begin; first < all.end; first += pass.reading.block) {
        const std::optional<std::byte*> memory = empty_.pop();
        if (!memory) break;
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
      filled_.close();
    } catch (...) {
      failure_ = std::current_exception();
      filled_.cancel();
    }
  });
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

BlockWriter::BlockWriter(std::function<void(const ConstBlock&)> write, const PassPlan& pass,
                         const RunContext& run)
    : pass_(pass),
      empty_(run, pass.writing.depth, writing_block_bytes(pass), pass.stages.back().uses_device()) {
  thread_ = std::jthread([this, write = std::move(write), &observer = run.observer] {
    try {
      while (const std::optional<Submission> next = filled_.pop()) {
        if (next->arrival) next->arrival->wait();
        const Stopwatch watch;
        write(next->block);
        seconds_ += watch.seconds();
        observer.timed({Timing::Kind::write, next->block.slices, watch.seconds()});
        empty_.push(next->block.data);
      }
    } catch (...) {
      failure_ = std::current_exception();
      empty_.cancel();
    }
  });
}

Block BlockWriter::acquire(Range slices) {
  const std::optional<std::byte*> memory = empty_.pop();
  if (!memory) std::rethrow_exception(failure_);
  return Block::at(*memory, pass_.stages.back().output, pass_.pattern, slices);
}

void BlockWriter::drain() {
  filled_.close();
  thread_.join();
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace sinoflow::inline runtime
