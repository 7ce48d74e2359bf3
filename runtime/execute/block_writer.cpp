#include "runtime/execute/block_writer.hpp"

#include "runtime/core/stopwatch.hpp"
#include "runtime/plan/memory_model.hpp"

namespace sinoflow {

BlockWriter::BlockWriter(std::function<void(const ConstBlock&)> write, const PassPlan& pass,
                         const RunContext& run)
    : pass_(pass) {
  Device* const device = pass.stages.back().uses_device() ? &run.gpu->device : nullptr;
  for (std::size_t count = 0; count < pass.writing.depth; ++count) {
    empty_.push(buffers_.emplace_back(run.budget, "writing ring", writing_block_bytes(pass), device).data());
  }
  thread_ = std::jthread([this, write = std::move(write), &observer = run.observer,
                          account = run.account_for({TracedPart::Kind::writing})] {
    const LoopTrace trace(account);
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
      empty_.abandon();
    }
  });
}

BlockWriter::~BlockWriter() { filled_.abandon(); }

Block BlockWriter::acquire(Range slices) {
  const std::optional<std::byte*> memory = empty_.pop();
  if (!memory) std::rethrow_exception(failure_);
  return Block::at(*memory, pass_.stages.back().output, pass_.pattern, slices);
}

void BlockWriter::submit(const Block& block, std::unique_ptr<Event> arrival) {
  filled_.push({block, std::move(arrival)});
}

void BlockWriter::drain() {
  filled_.close();
  thread_.join();
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace sinoflow
