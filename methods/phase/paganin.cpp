#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <numbers>

#include "methods/common/old_names.hpp"
#include "methods/common/shared_parameters.hpp"
#include "methods/phase/paganin_padding.hpp"
#include "methods/phase/phase_retrieval.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

using std::numbers::pi;

double wavelength_in_micrometres(double kiloelectronvolts) {
  return kev_times_micrometres / kiloelectronvolts;
}

/// As much on both sides, so that it may end one short of `target`.
PaddedAxis padded_evenly(std::size_t size, std::size_t target) {
  const std::size_t before = (target - size) / 2;
  return {size, before, size + 2 * before};
}

/// HTTomo's rule: only an odd size is sure to reach `target`.
PaddedAxis padded_towards(std::size_t size, std::size_t target) {
  PaddedAxis axis = padded_evenly(size, target);
  if (size % 2 == 1) axis.length = target;
  return axis;
}

PaddedAxis padded_to_power_of_two(std::size_t size) { return padded_towards(size, std::bit_ceil(size + 1)); }

/// The way of httomolibgpu to state the experiment.
struct HttomoOptics {
  double pixel_size = 1.28;
  double distance = 1;
  double energy = 53;
  double ratio = 250;
  /// On the strength. For Savu's, a quarter makes up for frequencies that are twice too high.
  double factor = 1;

  void declare(Parameters& parameters) {
    parameters.add("pixel_size", pixel_size, "The detector's pixel, at the sample.")
        .in("micrometres")
        .above(0);
    parameters.add("distance", distance, "From the sample to the detector.").in("m").above(0);
    parameters.add("energy", energy, "Of the beam.").in("keV").above(0);
    parameters.add("ratio_delta_beta", ratio, "Refraction over absorption; larger is stronger.")
        .in("ratio")
        .above(0);
  }

  double strength() const {
    const double area = wavelength_in_micrometres(energy) * 1e6 * distance;
    return area * ratio / (4 * pi * pixel_size * pixel_size) * factor;
  }
};

class PaganinFilter : public PhaseRetrieval {
 public:
  void declare(Parameters& parameters) override {
    optics_.declare(parameters);
    padding_.declare(parameters);
    declare_gpu_runner(parameters);
  }

  void check() const override { padding_.check(); }

 private:
  PhaseFilter describe(const Shape& shape) const override {
    return {
        .rows = padded(shape.rows, 1), .columns = padded(shape.columns, 0), .strength = optics_.strength()};
  }

  PaddedAxis padded(std::size_t size, std::size_t which_pad) const {
    if (padding_.margins) return padded_evenly(size, size + 2 * (*padding_.margins)[which_pad]);
    if (padding_.rule == "next_fast_length") return padded_towards(size, fast_fft_length(size));
    return padded_to_power_of_two(size);
  }

  HttomoOptics optics_;
  PaganinPadding padding_{.rule = "next_power_of_2"};
};

/// TomoPy's way to state the experiment.
struct TomopyOptics {
  double energy;
  double pixel_size = 1e-4;
  double distance = 50;
  double alpha = 1e-3;

  void declare(Parameters& parameters) {
    parameters.add("pixel_size", pixel_size, "The detector's pixel, at the sample.").in("cm").above(0);
    parameters.add("dist", distance, "From the sample to the detector.").in("cm").above(0);
    parameters.add("energy", energy, "Of the beam.").in("keV").above(0);
    parameters.add("alpha", alpha, "The regularisation; smaller is stronger.").in("ratio").above(0);
  }

  /// Wavelength times distance, in square pixels.
  double fresnel_area() const {
    return 1e-4 * wavelength_in_micrometres(energy) * distance / (pixel_size * pixel_size);
  }
  double strength() const { return fresnel_area() / (4 * pi * alpha); }
};

/// The variants that offer no choice of padding.
template <class Optics>
class PlainPaganin : public PhaseRetrieval {
 public:
  explicit PlainPaganin(const Optics& defaults) : optics_(defaults) {}

  void declare(Parameters& parameters) override {
    optics_.declare(parameters);
    declare_gpu_runner(parameters);
  }

 private:
  PhaseFilter describe(const Shape& shape) const override {
    return {.rows = padded_to_power_of_two(shape.rows),
            .columns = padded_to_power_of_two(shape.columns),
            .strength = optics_.strength()};
  }

  Optics optics_;
};

class RetrievePhase : public PhaseRetrieval {
 public:
  void declare(Parameters& parameters) override {
    optics_.declare(parameters);
    parameters.add("pad", pad_, "Extend the edges, so that opposite ones do not mix.");
    declare_tomopy_threads(parameters);
  }

 private:
  PhaseFilter describe(const Shape& shape) const override {
    // TomoPy's frequencies are 4 pi times smaller than those of the other variants.
    return {.rows = padded(shape.rows),
            .columns = padded(shape.columns),
            .strength = optics_.strength() / (16 * pi * pi),
            .takes_logarithm = false};
  }

  PaddedAxis padded(std::size_t size) const {
    if (!pad_) return padded_evenly(size, size);
    const double margin = std::ceil(pi * optics_.fresnel_area());
    if (!(margin <= longest_fft / 2.0)) {
      throw ParameterError(
          "pixel_size",
          fmt::format("is {} cm, which at this distance and energy asks for {:g} pixels of padding",
                      optics_.pixel_size, margin),
          "Give pixel_size and dist in centimetres, and energy in keV.");
    }
    return padded_evenly(size, std::bit_ceil(size + static_cast<std::size_t>(margin)));
  }

  TomopyOptics optics_{.energy = 20};
  bool pad_ = true;
};

const Registration<PaganinFilter> paganin_filter(
    {.names = {{"httomolibgpu.prep.phase", "paganin_filter"}},
     .summary = "Retrieve the phase by Paganin's filter, and take the negative logarithm.",
     .sets_auto_axis = Pattern::projection});

const Registration<PlainPaganin<HttomoOptics>> paganin_filter_savu_legacy(
    {.names = {{"httomolibgpu.prep.phase", "paganin_filter_savu_legacy"}},
     .summary = "The same as paganin_filter with a quarter of the ratio, which matches Savu's strength.",
     .sets_auto_axis = Pattern::projection},
    HttomoOptics{.factor = 0.25});

const Registration<PlainPaganin<TomopyOptics>> paganin_filter_tomopy(
    {.names = {{"httomolibgpu.prep.phase", old_names::paganin_filter},
               {"httomolib.prep.phase", "paganin_filter"}},
     .summary = "Retrieve the phase by Paganin's filter in TomoPy's units, and take the negative logarithm.",
     .sets_auto_axis = Pattern::projection},
    TomopyOptics{.energy = 53});

const Registration<RetrievePhase> retrieve_phase(
    {.names = {{"tomopy.prep.phase", "retrieve_phase"}},
     .summary = "Retrieve the phase by Paganin's filter, without the logarithm.",
     .sets_auto_axis = Pattern::projection});

}  // namespace
}  // namespace sinoflow::methods
