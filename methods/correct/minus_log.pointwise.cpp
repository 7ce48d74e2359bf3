#include "methods/common/pointwise.hpp"
#include "methods/common/shared_parameters.hpp"

namespace sinoflow::methods {

struct NegativeLogarithm {
  template <class Lanes, class Floats>
  SINOFLOW_HOST_AND_DEVICE Floats of(Floats x) const {
    return negative_logarithm<Lanes>(x);
  }
};

template <Package package>
class MinusLog : public PointwiseMethod<NegativeLogarithm, float> {
 public:
  static About about() {
    constexpr bool is_tomopy = package == Package::tomopy;
    return {.names = {{is_tomopy ? "tomopy.prep.normalize" : "httomolibgpu.prep.normalize", "minus_log"}},
            .summary = "Turn transmission into line integrals, by the negative logarithm.",
            .sets_auto_axis = is_tomopy ? std::optional(Pattern::projection) : std::nullopt};
  }

  void declare(Parameters& parameters) override { declare_package_options(package, parameters); }

  Needs plan(const Volume& input) override {
    return {.output = input.as(DType::f32), .effect = Effect::transforms_in_place, .takes_logarithm = true};
  }
};

template struct Pointwise<MinusLog<Package::httomolibgpu>>;
template struct Pointwise<MinusLog<Package::tomopy>>;

}  // namespace sinoflow::methods
