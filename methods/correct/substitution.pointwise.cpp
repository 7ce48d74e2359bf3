#include "methods/common/pointwise.hpp"
#include "methods/common/shared_parameters.hpp"

namespace sinoflow::methods {

enum class Replaced : std::uint8_t { nan, negative };

template <Replaced replaced>
struct Substitution {
  float value;

  template <class Lanes, class Floats>
  SINOFLOW_HOST_AND_DEVICE Floats of(Floats x) const {
    if (replaced == Replaced::nan) return x <= float_infinity ? x : Lanes::all(value);
    return x < 0.0F ? Lanes::all(value) : x;
  }
};

template <Replaced replaced>
class Substitute : public PointwiseMethod<Substitution<replaced>, float> {
 public:
  static About about() {
    if (replaced == Replaced::negative)
      return {.names = {{"tomopy.misc.corr", "remove_neg"}}, .summary = "Replace the values below 0."};
    return {
        .names = {{"tomopy.misc.corr", "remove_nan"}},
        .summary = "Replace the NaN values of the scan; those of any other method have become 0 already."};
  }

  void declare(Parameters& parameters) override {
    parameters.add("val", value_, "What takes their place.").in("data units");
    declare_tomopy_threads(parameters);
  }

  Needs plan(const Volume& input) override {
    this->spec_.functor = {static_cast<float>(value_)};
    return {.output = input.as(DType::f32),
            .effect = Effect::transforms_in_place,
            .handles_non_finite = replaced == Replaced::nan,
            .keeps_quantity = true};
  }

 private:
  double value_ = 0;
};

template struct Pointwise<Substitute<Replaced::nan>>;
template struct Pointwise<Substitute<Replaced::negative>>;

}  // namespace sinoflow::methods
