#pragma once

#include <memory>

#include "runtime/execute/run_context.hpp"

namespace sinoflow {

/// What is said on behalf of a step goes to the observer and the record. Its totals go to the other ranks.
class StepOutlet : public Outlet {
 public:
  StepOutlet(const RunContext& run, std::size_t index) : run_(run), index_(index) {}

  std::size_t index() const { return index_; }
  const Step& step() const { return *run_.plan.trace[index_].step; }

  void warn(const std::string& message) final;
  void publish(const std::string& side_output, const Value& value) final;
  void illustrate(const Curve& curve) final { run_.observer.illustrated(step(), curve); }
  void add_other_shares(std::span<std::uint64_t> counts) final { run_.communicator.all_reduce_sum(counts); }
  void fill_from_other_shares(std::span<float> values) final {
    run_.communicator.all_reduce_or(std::as_writable_bytes(values));
  }

 private:
  void visit_other_shares(std::span<const std::byte> own, FunctionRef<void(const void*)> visit) final;

  RunContext run_;
  std::size_t index_;
};

/// A step's method as it runs: given the side outputs so far, and planned again.
class ResolvedStep : public StepOutlet {
 public:
  ResolvedStep(const RunContext& run, std::size_t index, const Volume& input);

  Method& method() const { return *method_; }
  /// An observer that has answered in an earlier attempt may not see the whole volume now. Do not finish it.
  bool has_answered() const { return has_answered_; }

 private:
  std::unique_ptr<Method> method_;
  bool has_answered_;
};

}  // namespace sinoflow
