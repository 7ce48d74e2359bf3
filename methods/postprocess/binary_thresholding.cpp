#include "kernels/lines/line_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow {
namespace {

class BinaryThresholding : public LineMethod {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("val_intensity", level_, "The threshold, unless otsu is true.")
        .in("data units")
        .referable()
        .computed_when("otsu", {"sinoflow.methods", "find_otsu_threshold", "threshold"});
    parameters.add("otsu", by_otsu_, "Take the threshold from the histogram of the whole volume.");
    parameters.add("foreground", foreground_,
                   "Values above the threshold become 1; if false, the others do.");
    parameters.add_without_effect("axis", "One threshold serves the whole volume.");
  }

  Needs plan(const Volume& input) override { return {.output = input.as(DType::u8)}; }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<Threshold>::of(threshold());
  }

  void run(const Line& line) override {
    kernels<LineKernels>().threshold(static_cast<const float*>(line.input),
                                     static_cast<std::uint8_t*>(line.output), line.columns, threshold());
  }

 private:
  Threshold threshold() const { return {static_cast<float>(level_), foreground_ ? 1.0F : 0.0F}; }

  double level_ = 0.1;
  /// The runtime reads it, and then supplies the level.
  bool by_otsu_ = false;
  bool foreground_ = true;
};

const Registration<BinaryThresholding> binary_thresholding(
    {.names = {{"httomolib.misc.segm", "binary_thresholding"}},
     .summary = "Make 1 of the values above a threshold, and 0 of the others."});

}  // namespace
}  // namespace sinoflow
