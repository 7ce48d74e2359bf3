// The one parallel loop over the chunks of arrays.
#pragma once

#include <span>
#include <string>

#include "runtime/arrays/chunks.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/workers.hpp"

namespace sinoflow {

class Journal;

/// The part of a job's progress that some work stands for.
struct Leg {
  /// None within a pipeline, whose runner reports and stops between blocks.
  Journal* journal = nullptr;
  /// In the journal's unit, out of `total`.
  double from = 0;
  double to = 0;
  std::size_t total = 0;

  /// Between two shares of this one.
  Leg part(double begin, double end) const { return {journal, at(begin), at(end), total}; }
  double at(double share) const { return share >= 1 ? to : from + (to - from) * share; }
  /// Says that this share is done. Throws Interrupted if the journal wants to stop.
  void report(double share) const;
};

/// What a worker needs to decode or encode one chunk.
struct SeatNeeds {
  /// Zero where chunks have a place elsewhere.
  Bytes values = 0;
  CodingBytes coding;

  static SeatNeeds to_read(const ChunkSource& source) {
    return {source.layout().chunk_bytes(), source.decoding()};
  }
  /// What one seat takes from the budget.
  Bytes cost() const {
    return Buffer::cost(values) + Buffer::cost(coding.scratch) + Buffer::cost(coding.codec);
  }
};

struct Seat {
  std::span<std::byte> values;
  std::span<std::byte> scratch;
};

/// Work that needs no seat. `worker` is as `Workers::for_each` has it.
struct SideTasks {
  std::size_t count;
  FunctionRef<void(std::size_t task, std::size_t worker)> run;
};

/// Workers, of whom as many as the budget allows have a seat: the memory for work on one chunk.
class ChunkCrew {
 public:
  using Task = FunctionRef<void(std::size_t chunk, const Seat& seat)>;

  /// Leases `seats * needs.cost()`. There is at least one seat.
  ChunkCrew(MemoryBudget& budget, const std::string& owner, Workers& workers, const SeatNeeds& needs,
            std::size_t seats);

  /// Runs `task` for each number below `chunks`, and starts them in order. The calling thread reports to
  /// `leg` between its tasks and at the end. After an exception no further task starts.
  void for_each(std::size_t chunks, Task task, const Leg& leg = {});
  /// The same, while the workers that have no seat, or find no chunk left, do `side`.
  void for_each(std::size_t chunks, Task task, const SideTasks& side, const Leg& leg = {});

 private:
  Seat seat(std::size_t number) const;

  Workers& workers_;
  SeatNeeds needs_;
  std::size_t seats_;
  Buffer memory_;
  /// Stands for what the codecs allocate by themselves.
  Lease codecs_;
};

}  // namespace sinoflow
