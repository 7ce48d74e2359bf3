#include "methods/stripes/linear/titarenko.hpp"

#include <cmath>

#include "methods/stripes/linear/profile_filter.hpp"

namespace sinoflow::methods {
namespace {

class Titarenko : public ProfileFilter {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("beta", beta_, "The regularisation, below 1; smaller is stronger.")
        .in("ratio")
        .above(0)
        .at_most(1);
    declare_package_options(Package::httomolibgpu, parameters);
  }

  void check() const override {
    if (beta_ == 1) throw ParameterError("beta", "is 1, but must be below 1", "The usual value is 0.1.");
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<TitarenkoSpec>::of(spec());
  }

 private:
  TitarenkoSpec spec() const { return {shape(), beta_}; }

  Footprint correction_footprint() const override {
    return {.per_worker = bytes_for<double>(spec().circle())};
  }

  // Weights that fall geometrically let each side of the window follow from that of the column before.
  void correct(std::span<float> mean, Arena scratch) const override {
    const TitarenkoSpec ring = spec();
    const std::size_t length = ring.circle();
    const std::size_t half = length / 2;
    const double decay = ring.decay();
    const double farthest = std::pow(decay, static_cast<double>(half));
    const double first = mean[0];
    const auto level = [&](std::size_t place) { return mean[ring.column_at(place)] - first; };
    const std::span<double> sums = scratch.take<double>(length);

    // The column itself, and less than half the circle behind it.
    double behind = 0;
    for (std::size_t place = half; place < length; ++place) behind = decay * behind + level(place);
    for (std::size_t x = 0; x < length; ++x) {
      behind = decay * behind + level(x) - farthest * level(x + half);
      sums[x] = behind;
    }
    // Half the circle ahead of it.
    double ahead = 0;
    for (std::size_t place = half; place > 0; --place) ahead = decay * (ahead + level(place));
    for (std::size_t x = length; x-- > 0;) {
      ahead = decay * (ahead + level(x + 1) - farthest * level(x + 1 + half));
      sums[x] = beta_ * (sums[x] + ahead) - level(x);
    }
    for (std::size_t x = 0; x < mean.size(); ++x) mean[x] = static_cast<float>(sums[x]);
  }

  double beta_ = 0.1;
};

const Registration<Titarenko> titarenko(about_stripe_filter(
    Package::httomolibgpu, "remove_stripe_ti",
    "Remove stripes that are the same at all angles, by Titarenko's smoothing of the mean line."));

}  // namespace
}  // namespace sinoflow::methods
