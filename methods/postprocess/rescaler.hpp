#pragma once

#include "methods/correct/line_recipes.hpp"
#include "runtime/method/method.hpp"

namespace sinoflow {

/// What the methods that make integers share. They differ in how they choose the range.
class Rescaler : public LineMethod {
 public:
  std::unique_ptr<DeviceMethod> on_device() const override;
  void run(const Line& line) override;
  void finish(Context& context) override;

 protected:
  // For `plan`, in this order.
  Needs plan_output(const Volume& input, int bits);
  /// Of an empty range it warns, and makes zeros.
  void map_range(double low, double high, Needs& needs);

  double top() const { return recipe_.rescaling.top; }

  RescaleRecipe recipe_;

 private:
  DType output_ = DType::u8;
};

}  // namespace sinoflow
