#include "methods/common/pointwise.hpp"

namespace sinoflow::methods {

/// Values over `level` become `above`, which is 0 or 1, and the others its opposite.
struct Threshold {
  float level;
  float above;

  template <class Lanes, class Floats>
  SINOFLOW_HOST_AND_DEVICE Floats of(Floats x) const {
    return x > level ? Lanes::all(above) : Lanes::all(1 - above);
  }
};

class BinaryThresholding : public PointwiseMethod<Threshold, std::uint8_t> {
 public:
  static About about() {
    return {.names = {{"httomolib.misc.segm", "binary_thresholding"}},
            .summary = "Make 1 of the values above a threshold, and 0 of the others."};
  }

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

  Needs plan(const Volume& input) override {
    spec_.functor = {static_cast<float>(level_), foreground_ ? 1.0F : 0.0F};
    return {.output = input.as(DType::u8)};
  }

 private:
  double level_ = 0.1;
  /// The runtime reads it, and then supplies the level.
  bool by_otsu_ = false;
  bool foreground_ = true;
};

template struct Pointwise<BinaryThresholding>;

}  // namespace sinoflow::methods
