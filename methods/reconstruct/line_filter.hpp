#pragma once

#include "kernels/projectors/backprojection.hpp"
#include "kernels/projectors/direct_kernels.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow::methods {

/// Carries a LineFilterSpec out on the host.
class LineFilter {
 public:
  explicit LineFilter(LineFilterSpec spec) : spec_(std::move(spec)) {}

  Footprint footprint() const;
  void start(Arena& tables);
  /// `filtered` gets the start of each padded line, and may be `sinograms`.
  void run(const View<const float>& sinograms, const View<float>& filtered, const Context& context) const;

 private:
  LineFilterSpec spec_;
  LineFilterPlan plan_;
};

}  // namespace sinoflow::methods
