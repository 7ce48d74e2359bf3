// Münch, Trtik, Marone and Stampanoni, Opt. Express 17, 8567 (2009).
//
// The transform is linear and loses nothing. So only what the damping takes away is synthesised, and added to
// the sinogram; the bands that are high along the angles are never computed.
#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/fft/axis_filter.hpp"
#include "kernels/fft/fft_plan.hpp"
#include "kernels/wavelets/wavelet_step.hpp"
#include "methods/stripes/linear/angle_waves.hpp"
#include "methods/stripes/sinogram_filter.hpp"

namespace sinoflow::methods {
namespace {

class RemoveStripeFw : public SinogramFilter {
 public:
  explicit RemoveStripeFw(Package package) : package_(package) {}

  void declare(Parameters& parameters) override {
    Value::List names;
    for (const Wavelet& wavelet : known_wavelets()) names.emplace_back(std::string(wavelet.name));
    parameters
        .add("sigma", sigma_,
             "The width of the damping along the angles; larger removes less steady stripes.")
        .in("frequency bins")
        .above(0);
    parameters.add("wname", wavelet_name_, "The wavelet.").one_of(std::move(names));
    parameters
        .add("level", levels_,
             "The number of levels; null is the binary logarithm of the volume's longest side.")
        .in("level")
        .at_least(1)
        .at_most(64);
    if (package_ == Package::tomopy) {
      parameters.add("pad", pads_, "Lengthen the sinogram by an eighth, with lines of zeros at both ends.");
    }
    declare_package_options(package_, parameters);
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    // Further out, the bell is below 2e-8.
    const auto highest = static_cast<std::size_t>(std::min<double>(6 * sigma_ + 1, longest_fft));
    return DeviceVersion<WaveletDampingSpec>::of(
        {steps_, [this](std::size_t bin, std::size_t length) { return change(bin, length); }, highest});
  }

  void start(Arena& tables, Context& /*context*/) override {
    dampings_.clear();
    for (const WaveletStep& step : steps_) {
      const auto response = [&](std::size_t bin) { return change(bin, step.band_lines()); };
      dampings_.push_back(make_axis_filter(step.next().lines, response, tables));
    }
  }

 private:
  /// What the damping adds to a detail. Upstream is half a bin off centre for an even length.
  double change(std::size_t bin, std::size_t length) const {
    const auto bell = [&](std::size_t index) {
      const double distance = (signed_frequency(index, length) + (length % 2 == 0 ? 0.5 : 0)) / sigma_;
      return std::exp(-distance * distance / 2);
    };
    return -real_part_of(bell, length)(bin);
  }

  void prepare() override {
    const auto [angles, rows, columns] = shape();
    const std::size_t added = pads_ ? angles / 8 : 0;
    const std::size_t usual_levels = std::bit_width(std::max({angles, rows, columns, std::size_t{2}}) - 1);
    WaveletStep step{&*std::ranges::find(known_wavelets(), std::string_view(wavelet_name_), &Wavelet::name),
                     {angles, added / 2, angles + added, Extension::zero},
                     columns};
    check_filter_length(step.next().lines);
    for (steps_.clear(); steps_.size() < levels_.value_or(usual_levels); step = step.next())
      steps_.push_back(step);
  }

  Footprint footprint_for(std::size_t sinograms) const override {
    Footprint total;
    for (const WaveletStep& step : steps_) {
      total.tables += axis_filter_bytes(step.next().lines);
      total.shared += 2 * PlaneShape{step.band_lines(), step.band_columns()}.bytes(sinograms);
      total.per_worker =
          std::max({total.per_worker, step.scratch_bytes(), axis_buffer_bytes(step.next().lines)});
    }
    return total;
  }

  void filter(const Block& sinograms, const Context& context) const override {
    const Range rows = sinograms.slices;
    Arena scratch = context.scratch;
    std::vector<WaveletBands> bands;
    const auto image_of = [&](std::size_t level) {
      return level == 0 ? sinograms.view<float>() : bands[level - 1].low;
    };

    for (std::size_t level = 0; level < steps_.size(); ++level) {
      const WaveletStep& step = steps_[level];
      const auto take_band = [&] {
        return PlaneShape{step.band_lines(), step.band_columns()}.take(scratch, rows).view<float>();
      };
      bands.push_back({take_band(), take_band()});
      // A line of a band stands for two of the image.
      for_each_piece(context, rows, step.band_lines(), lines_per_task / 2,
                     [&](std::size_t row, Range part, Worker& worker) {
                       step.analyse(image_of(level), bands[level], row, part, worker.scratch);
                     });
      const View<float>& detail = bands[level].detail;
      for_each_piece(context, rows, detail.columns, real_columns_at_once(),
                     [&](std::size_t row, Range columns, Worker& worker) {
                       filter_real_columns(dampings_[level], detail, detail, row, columns, worker.scratch);
                     });
    }

    for (std::size_t level = steps_.size(); level-- > 0;) {
      const WaveletStep& step = steps_[level];
      const WaveletStep::Terms terms{.low_band = level + 1 < steps_.size(), .image = level == 0};
      for_each_piece(context, rows, step.lines.size, lines_per_task,
                     [&](std::size_t row, Range part, Worker& worker) {
                       step.synthesise(bands[level], image_of(level), terms, row, part, worker.scratch);
                     });
    }
  }

  Package package_;
  double sigma_ = 2;
  std::string wavelet_name_ = "db5";
  std::optional<std::size_t> levels_;
  bool pads_ = true;
  std::vector<WaveletStep> steps_;
  /// For each step, from its detail to what the damping adds to that.
  std::vector<AxisFilter> dampings_;
};

About about_fw(Package package) {
  return about_stripe_filter(package, "remove_stripe_fw",
                             "Remove stripes by damping them in each band of a wavelet transform.");
}

const Registration<RemoveStripeFw> gpu_fw(about_fw(Package::httomolibgpu), Package::httomolibgpu);
const Registration<RemoveStripeFw> tomopy_fw(about_fw(Package::tomopy), Package::tomopy);

}  // namespace
}  // namespace sinoflow::methods
