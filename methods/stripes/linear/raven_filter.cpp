// Raven, Rev. Sci. Instrum. 69, 2978 (1998).
//
// The filter touches only the lowest frequencies along the angles, and all of them alike. So their cosines
// and sines are taken as profiles, and only those are transformed.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/fft/axis_filter.hpp"
#include "kernels/fft/fft_plan.hpp"
#include "kernels/simd/dispatch.hpp"
#include "methods/stripes/linear/angle_waves.hpp"
#include "methods/stripes/linear/profile_filter.hpp"

namespace sinoflow::methods {
namespace {

class RavenFilter : public ProfileFilter {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("pad_y", pad_angles_, "Angles to add at either end.").in("angles").at_most(10'000);
    parameters.add("pad_x", pad_columns_, "Columns to add on either side.").in("pixels").at_most(10'000);
    declare_pad_method(parameters, extension_);
    parameters.add("uvalue", cutoff_, "The cut-off along the detector; smaller removes wider stripes.")
        .in("frequency bins")
        .at_least(1);
    parameters.add("nvalue", order_, "The order of the Butterworth filter; larger cuts off more sharply.")
        .in("degree")
        .at_least(1);
    parameters.add("vvalue", reach_, "The highest frequency along the angles that is filtered.")
        .in("frequency bins")
        .at_most(1000);
    declare_package_options(Package::httomolibgpu, parameters);
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<RavenSpec>::of(
        {waves(), columns(), [this](std::size_t bin) { return change(bin); }});
  }

  void start(Arena& tables, Context& context) override {
    across_ = make_axis_filter(
        columns(), [&](std::size_t bin) { return change(bin); }, tables);

    shares_ = tables.take<float>(weight_count());
    effects_ = tables.take<float>(weight_count());
    context.for_each(profile_count(), [&](std::size_t profile, Worker& /*worker*/) { tabulate(profile); });
  }

 private:
  AngleWaves waves() const { return {PaddedAxis::by(shape().angles, pad_angles_, extension_), reach_}; }
  PaddedAxis columns() const { return PaddedAxis::by(shape().columns, pad_columns_, extension_); }
  std::size_t weight_count() const { return profile_count() * shape().angles; }

  void prepare() override { check_filter_length(columns()); }

  /// What the filter adds. Both the 1 + i and the frequency's + 1 are upstream's.
  std::complex<double> change(std::size_t bin) const {
    const double relative = (signed_frequency(bin, columns().length) + 1) / static_cast<double>(cutoff_);
    const double gain = 1 / (1 + std::pow(relative * relative, static_cast<double>(order_)));
    return {gain - 1, gain};
  }

  std::size_t profile_count() const override { return waves().count(); }

  void tabulate(std::size_t profile) {
    const PaddedAxis axis = waves().axis;
    const std::size_t frequency = AngleWaves::frequency(profile);
    const double step = 2 * std::numbers::pi / static_cast<double>(axis.length);
    const double scale = waves().scale(profile);
    const std::span<float> shares = shares_.subspan(profile * axis.size, axis.size);
    std::ranges::fill(shares, 0.0F);
    for (std::size_t place = 0; place < axis.length; ++place) {
      const std::optional<std::size_t> angle = axis.sample_at(place);
      if (!angle) continue;
      const double phase = step * static_cast<double>(frequency * place % axis.length);
      const double wave = AngleWaves::is_sine(profile) ? std::sin(phase) : std::cos(phase);
      shares[*angle] += static_cast<float>(scale * wave);
      if (place == axis.before + *angle) effects_[profile * axis.size + *angle] = static_cast<float>(wave);
    }
  }

  float share(std::size_t profile, std::size_t angle) const override {
    return shares_[profile * shape().angles + angle];
  }
  float effect(std::size_t profile, std::size_t angle) const override {
    return effects_[profile * shape().angles + angle];
  }

  Footprint correction_footprint() const override {
    return {.tables = axis_filter_bytes(columns()) + 2 * bytes_for<float>(weight_count()),
            .per_worker = axis_buffer_bytes(columns())};
  }

  void correct(std::span<float> profiles, Arena scratch) const override {
    float* const buffer = scratch.take<float>(fft_buffer_floats(columns().length)).data();
    const std::size_t width = shape().columns;
    for (std::size_t first = 0; first < profile_count(); first += fft_lanes()) {
      float* const lines = &profiles[first * width];
      const std::size_t count = std::min(fft_lanes(), profile_count() - first);
      active_kernels<AxisKernels>().along_lines(across_, {.real = {lines, count, width}},
                                                {.real = {lines, count, width}}, buffer);
    }
  }

  std::size_t pad_angles_ = 20;
  std::size_t pad_columns_ = 20;
  Extension extension_ = Extension::edge;
  std::size_t cutoff_ = 20;
  std::size_t order_ = 4;
  std::size_t reach_ = 2;
  AxisFilter across_;
  std::span<float> shares_;
  std::span<float> effects_;
};

const Registration<RavenFilter> raven_filter(
    about_stripe_filter(Package::httomolibgpu, "raven_filter",
                        "Remove stripes by a low-pass filter of what changes least with the angle."));

}  // namespace
}  // namespace sinoflow::methods
