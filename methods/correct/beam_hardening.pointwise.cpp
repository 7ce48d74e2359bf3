#include <fmt/format.h>

#include "methods/common/pointwise.hpp"

namespace sinoflow::methods {

// Herman, Phys. Med. Biol. 24, 81 (1979).
struct HardeningPolynomial {
  static constexpr int most_terms = 7;

  /// Of the square, the cube and so on.
  float factors[most_terms];
  int terms;

  template <class Lanes, class Floats>
  SINOFLOW_HOST_AND_DEVICE Floats of(Floats x) const {
    Floats sum = x * factors[terms - 1];
    for (int term = terms - 2; term >= 0; --term) sum = x * (sum + factors[term]);
    return x + x * sum;
  }
};

class BeamHardening : public PointwiseMethod<HardeningPolynomial, float> {
 public:
  static About about() {
    return {.names = {{"sinoflow.methods", "correct_beam_hardening"}},
            .summary =
                "Undo the cupping of a white beam: each line integral p becomes p + strength (c1 p^2 + c2 "
                "p^3 + ...)."};
  }

  void declare(Parameters& parameters) override {
    parameters
        .add("strength", strength_,
             "Sweep it until a uniform part of the slice is flat; 1 for calibrated coefficients.")
        .in("ratio")
        .at_least(-1e6)
        .at_most(1e6)
        .required(0.1);
    parameters
        .add("coefficients", coefficients_, "The factors c1, c2, ... of the square, the cube and so on.")
        .in("ratio")
        .at_least(-1e6)
        .at_most(1e6);
  }

  void check() const override {
    if (!coefficients_.empty() && coefficients_.size() <= HardeningPolynomial::most_terms) return;
    throw ParameterError("coefficients",
                         fmt::format("must have 1 to {} numbers", HardeningPolynomial::most_terms));
  }

  Needs plan(const Volume& input) override {
    spec_.functor.terms = static_cast<int>(coefficients_.size());
    for (std::size_t term = 0; term < coefficients_.size(); ++term)
      spec_.functor.factors[term] = static_cast<float>(strength_ * coefficients_[term]);
    Needs needs{.output = input.as(DType::f32), .effect = Effect::transforms_in_place};
    // Without flats, nothing tells what the data are.
    if (input.is_reconstructed || (input.flat_runs > 0 && !input.is_logarithmic)) {
      needs.objection.emplace(
          "it needs line integrals",
          "Put it after the step that takes the logarithm, and before the reconstruction.");
    }
    return needs;
  }

 private:
  double strength_ = 0;
  std::vector<double> coefficients_{1};
};

template struct Pointwise<BeamHardening>;

}  // namespace sinoflow::methods
