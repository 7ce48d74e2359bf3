// Paganin's filter on the true frequencies, for the instrument that the scan records.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numbers>

#include "kernels/lines/line_maths.hpp"
#include "methods/common/shared_parameters.hpp"
#include "methods/phase/paganin_padding.hpp"
#include "methods/phase/phase_retrieval.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

class TruePaganin : public PhaseRetrieval {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("pixel_size", pixel_size_, "A pixel's width at the sample; null is the recorded one.")
        .in("micrometres")
        .above(0);
    parameters.add("distance", distance_, "From the sample to the detector; null is the recorded one.")
        .in("m")
        .above(0);
    parameters.add("energy", energy_, "Of the beam; null is the recorded one.").in("keV").above(0);
    parameters.add("ratio_delta_beta", ratio_, "Refraction over absorption; larger is stronger.")
        .in("ratio")
        .above(0);
    padding_.declare(parameters);
    declare_gpu_runner(parameters);
  }

  void check() const override { padding_.check(); }

  Needs plan(const Volume& input) override {
    const Acquisition& recorded = input.acquisition;
    std::vector<std::string> used;
    std::vector<std::string> missing;
    std::string flags;
    const auto choose = [&](const char* name, std::optional<double> given, std::optional<double> in_scan,
                            const char* unit) {
      if (given) return *given;
      (in_scan ? used : missing).emplace_back(name);
      if (!in_scan) flags += fmt::format(" --set paganin_filter.{}={}", name, unit);
      return in_scan.value_or(1);
    };
    const double pixel = choose("pixel_size", pixel_size_, recorded.pixel_size, "MICROMETRES");
    const double distance = 1e6 * choose("distance", distance_, recorded.distance, "METRES");
    const double wavelength = kev_times_micrometres / choose("energy", energy_, recorded.energy, "KEV");
    if (!missing.empty()) {
      const bool is_one = missing.size() == 1;
      throw Error(fmt::format("the {} {} neither given nor known from the scan", listed(missing, "and"),
                              is_one ? "is" : "are"),
                  fmt::format("Give {} with{}", is_one ? "it" : "them", flags));
    }
    strength_ = std::numbers::pi * wavelength * distance * ratio_ / (pixel * pixel);

    Needs needs = PhaseRetrieval::plan(input);
    needs.recorded_values = std::move(used);
    return needs;
  }

 private:
  PhaseFilter describe(const Shape& shape) const override {
    PhaseFilter described{.strength = strength_, .grid = FrequencyGrid::exact, .floor = least_transmission};
    described.rows = padded(shape.rows, described.reach(), 1);
    described.columns = padded(shape.columns, described.reach(), 0);
    return described;
  }

  /// The edges are mirrored. A repeated edge would spread a fringe that lies on it over the whole `reach`.
  PaddedAxis padded(std::size_t size, std::size_t reach, std::size_t which_margin) const {
    if (padding_.margins)
      return PaddedAxis::by(size, (*padding_.margins)[which_margin], Extension::symmetric);
    // The image and its mirror image are one period of a padding without end.
    const std::size_t period = 2 * size;
    const std::size_t least = size + 2 * reach;
    const std::size_t length = padding_.rule == "next_power_of_2" ? std::bit_ceil(least)
                               : least < period                   ? std::min(fast_fft_length(least), period)
                                                                  : period;
    return {size, (length - size) / 2, length, Extension::symmetric};
  }

  std::optional<double> pixel_size_;
  std::optional<double> distance_;
  std::optional<double> energy_;
  double ratio_ = 50;
  PaganinPadding padding_{.rule = "next_fast_length"};
  /// pi lambda z delta / beta, in square pixels.
  double strength_ = 0;
};

const Registration<TruePaganin> true_paganin(
    {.names = {{"sinoflow.methods", "paganin_filter"}},
     .summary =
         "Retrieve the phase by Paganin's filter, with the energy, distance and pixel size that the scan "
         "records, and take the negative logarithm.",
     .sets_auto_axis = Pattern::projection});

}  // namespace
}  // namespace sinoflow::methods
