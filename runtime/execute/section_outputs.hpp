#pragma once

#include <map>
#include <memory>

#include "runtime/execute/run_context.hpp"
#include "runtime/execute/storage.hpp"

namespace sinoflow::inline runtime {

/// As planned, without what only the side outputs can tell. That is enough to find it and to read it.
Product product_of(const RunContext& run, const SectionPlan& section, const Output& output);

/// The files that one section writes, from their creation to their final names. All ranks take each step.
class SectionOutputs {
 public:
  /// Opens those that an earlier attempt has not published.
  SectionOutputs(const RunContext& run, const SectionPlan& section, ResultStorage& results,
                 const ResumedWork& resumed);

  /// Leaves out the slices that the output has already. One thread at a time writes each.
  void write(const Output& output, const ConstBlock& block);
  /// As `Sink::lend`.
  std::optional<Block> lend(const Output& output) const;
  void publish();

 private:
  struct Open {
    Product product;
    std::unique_ptr<Sink> sink;
  };

  RunContext run_;
  ResultStorage& results_;
  const ResumedWork& resumed_;
  std::map<Output, Open> open_;
};

}  // namespace sinoflow::inline runtime
