#pragma once

#include <memory>
#include <optional>

#include "runtime/execute/run_context.hpp"
#include "runtime/execute/storage.hpp"

namespace sinoflow {

/// Is shown a run's data where they pass on the host anyway, and changes nothing. This one looks away.
class BlockObserver {
 public:
  virtual ~BlockObserver() = default;

  /// Returns the source that the run is to read the scan from.
  virtual std::unique_ptr<Source> watching(std::unique_ptr<Source> scan) { return scan; }
  /// A block at an output stage, or without an `output`, at the end of the section's pass. It may come on a
  /// writing thread.
  virtual void see(std::size_t /*section*/, const std::optional<Output>& /*output*/,
                   const ConstBlock& /*block*/) {}
  /// After the last section, on all ranks. What was inherited has not been shown, but can be read.
  virtual void finish(const RunContext& /*run*/, Storage& /*storage*/, const ResumedWork& /*resumed*/) {}
};

}  // namespace sinoflow
