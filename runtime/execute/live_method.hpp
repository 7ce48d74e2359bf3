#pragma once

#include "runtime/core/buffer.hpp"
#include "runtime/execute/resolved_step.hpp"

namespace sinoflow {

/// A step's method, started on the host. Its time goes on the step's record.
class LiveMethod {
 public:
  /// `scratch` is borrowed for each call.
  LiveMethod(const RunContext& run, std::size_t step, const Volume& input, std::size_t batch,
             std::span<std::byte> scratch, References references);

  /// For a BlockMethod.
  void run(const ConstBlock& input, const Block& output);
  LineMethod& by_line() const { return dynamic_cast<LineMethod&>(resolved_.method()); }
  void finish();

 private:
  /// Returns the seconds that it took.
  double call(FunctionRef<void(Context&)> action);

  RunContext run_;
  ResolvedStep resolved_;
  std::size_t batch_;
  std::span<std::byte> scratch_;
  References references_;
  Footprint footprint_;
  Buffer tables_;
};

}  // namespace sinoflow
