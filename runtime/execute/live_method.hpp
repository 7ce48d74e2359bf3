#pragma once

#include <memory>

#include "runtime/core/buffer.hpp"
#include "runtime/execute/stage.hpp"

namespace sinoflow::inline runtime {

/// Passes what a step reports on to the run's observer and record.
class StepReporter : public Reporter {
 public:
  StepReporter(const RunContext& run, std::size_t index) : run_(run), index_(index) {}

  std::size_t index() const { return index_; }
  const Step& step() const { return *run_.plan.trace[index_].step; }

  void warn(const std::string& message) final;
  void publish(const std::string& side_output, const Value& value) final;
  void illustrate(const Curve& curve) final { run_.observer.illustrated(step(), curve); }

 private:
  RunContext run_;
  std::size_t index_;
};

/// A step's method as it runs: given the side outputs so far, and planned again.
class ResolvedStep : public StepReporter {
 public:
  ResolvedStep(const RunContext& run, std::size_t index, const Volume& input);

  Method& method() const { return *method_; }
  /// An observer whose side outputs come from an earlier attempt may not see the whole volume now. Do not
  /// finish it.
  bool is_resumed() const { return is_resumed_; }

 private:
  std::unique_ptr<Method> method_;
  bool is_resumed_;
};

/// A step's method, started on the host. Its time goes on the step's record.
class LiveMethod : public Stage {
 public:
  /// `scratch` is borrowed for each call.
  LiveMethod(const RunContext& run, std::size_t step, const Volume& input, std::size_t batch,
             std::span<std::byte> scratch, References references);
  LiveMethod(const StageSetting& setting, std::size_t step, std::size_t batch)
      : LiveMethod(setting.run, step, setting.run.plan.trace[step].input, batch, setting.scratch,
                   setting.references.seen_by(step)) {}

  /// For a BlockMethod.
  void run(const Block& input, const Block& output) override;
  LineMethod& by_line() const { return dynamic_cast<LineMethod&>(resolved_.method()); }
  void finish() override;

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

}  // namespace sinoflow::inline runtime
