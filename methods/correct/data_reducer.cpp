#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

/// It acts on the darks and flats alone, and finds them reduced to one image each.
class DataReducer : public LineMethod {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("axis", axis_, "Darks and flats are averaged over their frames.").one_of({0, "auto"});
    parameters.add("method", method_, "Darks and flats are always averaged by their mean, as in HTTomo.")
        .one_of({"mean", "median"});
  }

  Needs plan(const Volume& input) override {
    Needs needs{.input = input.dtype, .output = input, .effect = Effect::observes};
    if (method_ == "median") {
      needs.warnings.emplace_back(
          "'method: median' changes nothing: the loader has taken the means, as in HTTomo; "
          "flat_field, of sinoflow.methods, can take medians");
    }
    return needs;
  }

  void run(const Line& /*line*/) override {}

 private:
  AxisChoice axis_{0};
  std::string method_ = "mean";
};

const Registration<DataReducer> data_reducer(
    {.names = {{"httomolib.misc.morph", "data_reducer"}},
     .summary = "Do nothing, as in HTTomo: the darks and flats are averaged as they are loaded.",
     .saving = Saving::never});

}  // namespace
}  // namespace sinoflow::methods
