#pragma once

#include <memory>

#include "runtime/core/buffer.hpp"
#include "runtime/run/journal.hpp"

namespace sinoflow {

/// What all parts of a run share. The TaskRunner owns or borrows each.
struct Surroundings {
  const Plan& plan;
  MemoryBudget& budget;
  Workers& workers;
  Journal& journal;
  RunRecord& record;
};

/// A step's method, given the side outputs so far, planned again and started. Its time goes on the step's
/// record.
class LiveMethod : private Outlet {
 public:
  /// `scratch` is borrowed for each call.
  LiveMethod(const Surroundings& run, std::size_t step, const Volume& input, std::size_t batch,
             std::span<std::byte> scratch, References references);

  /// For a BlockMethod.
  void run(const ConstBlock& input, const Block& output);
  LineMethod& by_line() const { return dynamic_cast<LineMethod&>(*method_); }
  void finish();

 private:
  void call(FunctionRef<void(Context&)> action);
  void warn(const std::string& message) override;
  void publish(const std::string& side_output, const Value& value) override;

  Surroundings run_;
  std::size_t index_;
  const Step& step_;
  std::size_t batch_;
  std::span<std::byte> scratch_;
  References references_;
  Footprint footprint_;
  Buffer tables_;
  std::unique_ptr<Method> method_;
};

}  // namespace sinoflow
