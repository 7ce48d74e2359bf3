#pragma once

#include <memory>
#include <optional>

#include "runtime/execute/run_context.hpp"
#include "runtime/execute/storage.hpp"

namespace sinoflow::inline runtime {

/// Observes a run's data where they are on the host anyway, and changes nothing. The defaults do nothing.
/// It reserves its memory with `Resources::observer`.
class BlockObserver {
 public:
  virtual ~BlockObserver() = default;

  /// Returns the source that the run is to read the scan from.
  virtual std::unique_ptr<Source> observe_scan(std::unique_ptr<Source> scan) { return scan; }
  /// A block at an output stage, or without an `output`, at the end of the section's pass. It may come on a
  /// writing thread.
  virtual void observe_block(std::size_t /*section*/, const std::optional<Output>& /*output*/,
                             const ConstBlock& /*block*/) {}
  /// After the last section, on all ranks. Resumed slices have not been observed, but can be read.
  virtual void finish(const RunContext& /*run*/, ResultStorage& /*results*/, const ResumedWork& /*resumed*/) {
  }
};

}  // namespace sinoflow::inline runtime
