#include "runtime/execute/block_writer.hpp"

#include "runtime/core/stopwatch.hpp"
#include "runtime/plan/memory_model.hpp"

namespace sinoflow {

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

BlockWriter::~BlockWriter() { filled_.cancel(); }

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
