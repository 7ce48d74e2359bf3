#include "runtime/execute/io_threads.hpp"

#include "runtime/core/stopwatch.hpp"
#include "runtime/plan/memory_model.hpp"

namespace sinoflow::inline runtime {

DeviceMemory pin_pages(const RunContext& run, const Buffer& buffer) {
  if (buffer.size() == 0) return nullptr;
  // The driver would bring the pages in on one thread.
  const Range all{0, buffer.size()};
  run.workers.for_each(divide_up(all.size(), huge_page_size()),
                       [&](std::size_t task, std::size_t /*worker*/) {
                         const Range part = all.piece(task * huge_page_size(), huge_page_size());
                         for (Bytes offset = part.begin; offset < part.end; offset += page_size())
                           buffer.data()[offset] = {};
                       });
  return run.gpu->device.pin(buffer.bytes());
}

BufferRing::BufferRing(const RunContext& run, const std::vector<Bytes>& sizes, bool is_pinned)
    : account_(run.time) {
  for (const Bytes size : sizes) {
    const Buffer& buffer = buffers_.emplace_back(run.budget, owners::blocks, size);
    if (is_pinned) pins_.push_back(pin_pages(run, buffer));
  }
}

void BufferRing::start_in(Channel<Handover>& channel) {
  for (const Buffer& buffer : buffers_) channel.push({{buffer.data()}, nullptr});
}

std::optional<Block> BufferRing::take_from_io_thread(Activity activity) {
  const TimeAccount::Entry entry(account_, activity);
  const double before = device_seconds_;
  const std::optional<Handover> taken = to_pass.pop();
  account_.shift(device_seconds_ - before, Activity::device);
  return taken ? std::optional(taken->block) : std::nullopt;
}

std::optional<Block> BufferRing::take_from_pass() {
  const std::optional<Handover> taken = to_io_thread.pop();
  if (!taken) return std::nullopt;
  const Stopwatch watch;
  if (taken->copied) {
    taken->copied->wait();
    device_seconds_ += watch.seconds();
  }
  return taken->block;
}

BlockReader::BlockReader(Source& source, const PassPlan& pass, const RunContext& run,
                         AfterReading after_reading, std::size_t in_step)
    : ring_(run, reading_buffer_bytes(pass), pass.stages.front().uses_device()),
      depth_(pass.reading.depth),
      in_step_(in_step) {
  ring_.start_in(ring_.to_io_thread);
  thread_ =
      std::jthread([this, &source, &pass, after_reading, &observer = run.observer, pool = IoPool::current()] {
        const IoPool::Membership membership(pool);
        const StagePlan& first_stage = pass.stages.front();
        try {
          for (const Range slices : pass.reading.blocks_of(first_stage.slices)) {
            const std::optional<Block> empty = ring_.take_from_pass();
            if (!empty) break;
            const Block block = Block::at(empty->data, first_stage.input, pass.pattern, slices);
            const Stopwatch watch;
            source.read(block);
            // Before the block goes on: the plan counts on the input shrinking ahead of the output's growth.
            if (after_reading == AfterReading::release) source.release_before(slices.end);
            seconds_ += watch.seconds();
            observer.timed({Timing::Kind::read, slices, watch.seconds()});
            ring_.to_pass.push({block, nullptr});
          }
          ring_.to_pass.close();
        } catch (...) {
          failure_ = std::current_exception();
          ring_.to_pass.cancel();
        }
      });
}

Block BlockReader::acquire(Range wanted) {
  wait_for_blocks(in_step_ > 0 ? depth_ : 1);
  if (arrived_.empty()) throw std::logic_error("slices were asked for past the end of a pass");
  return arrived_.front().part(wanted.overlap(arrived_.front().slices));
}

void BlockReader::wait_for_blocks(std::size_t count) {
  while (arrived_.size() < count) {
    const std::optional<Block> block = ring_.take_from_io_thread(Activity::reading);
    if (!block && failure_) std::rethrow_exception(failure_);
    if (!block) return;
    arrived_.push_back(*block);
  }
}

void BlockReader::release(const Block& lent, std::unique_ptr<Event> uploaded) {
  if (lent.slices.end < arrived_.front().slices.end) return;
  ring_.hand_to_io_thread({arrived_.front(), std::move(uploaded)}, Activity::reading);
  arrived_.pop_front();
  if (in_step_ == 0) return;
  --in_step_;
  wait_for_blocks(depth_);
}

BlockWriter::BlockWriter(std::function<void(const ConstBlock&)> write, const PassPlan& pass,
                         const RunContext& run)
    : pass_(pass),
      ring_(run, std::vector(pass.writing.depth, writing_block_bytes(pass)), pass.uses_device()) {
  ring_.start_in(ring_.to_pass);
  thread_ =
      std::jthread([this, write = std::move(write), &observer = run.observer, pool = IoPool::current()] {
        const IoPool::Membership membership(pool);
        try {
          while (const std::optional<Block> block = ring_.take_from_pass()) {
            const Stopwatch watch;
            write(*block);
            seconds_ += watch.seconds();
            observer.timed({Timing::Kind::write, block->slices, watch.seconds()});
            ring_.to_pass.push({*block, nullptr});
          }
          ring_.to_pass.close();
        } catch (...) {
          failure_ = std::current_exception();
          ring_.to_pass.cancel();
        }
      });
}

Block BlockWriter::acquire(Range slices) {
  const std::optional<Block> empty = ring_.take_from_io_thread(Activity::writing);
  if (!empty) std::rethrow_exception(failure_);
  return Block::at(empty->data, pass_.stages.back().output, pass_.pattern, slices);
}

void BlockWriter::drain() {
  ring_.to_io_thread.close();
  while (ring_.take_from_io_thread(Activity::writing)) {
  }
  thread_.join();
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace sinoflow::inline runtime
