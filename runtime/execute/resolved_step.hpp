#pragma once

#include <memory>

#include "runtime/execute/run_context.hpp"

namespace sinoflow {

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

}  // namespace sinoflow
