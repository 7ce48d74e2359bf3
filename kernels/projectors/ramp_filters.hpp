// The frequency responses of the direct methods. One that is named after a package keeps its gain and its
// oddities, since users' grey values depend on them.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace sinoflow::inline kernels {

/// The factor for bin k, from 0 to length / 2, of a circular filter. It includes the weight of one angle.
using FilterResponse = std::function<double(std::size_t bin)>;

/// ToMoBAR's sinc filter. Its gain is 2 g^2, which falls from 2 to about 1 as `cutoff` goes from 0 to 1.1.
FilterResponse tomobar_filter(std::size_t length, std::size_t angles, double cutoff);

const std::vector<std::string>& lprec_windows();

/// The gain is 8 `cutoff` / pi, and nothing is cut off.
FilterResponse lprec_filter(std::size_t length, std::size_t angles, const std::string& window, double cutoff);

const std::vector<std::string>& gridrec_windows();

/// How many of its `parameters` a window reads.
std::size_t gridrec_parameter_count(std::size_t length, const std::string& window);

/// The gain is 1.118, and the mean of each padded line is lost.
FilterResponse gridrec_filter(std::size_t length, std::size_t angles, const std::string& window,
                              const std::vector<double>& parameters);

/// Gridrec's image is brighter by this factor at `offset` voxels from the axis, on each of the two axes: its
/// correction does not quite match its gridding kernel.
double gridrec_brightening(std::size_t length, double offset);

struct AstraWindow {
  static const std::vector<std::string>& names();

  /// The default of `parameter`, for a window that reads it.
  std::optional<double> usual_parameter() const;
  bool reads_cutoff() const;

  std::string name = "ram-lak";
  /// Null or negative is the default.
  std::optional<double> parameter;
  /// As a share of the highest frequency. Null is 1.
  std::optional<double> cutoff;
};

/// Ram-Lak's kernel, whose gain is 1. `length` is even.
FilterResponse astra_filter(std::size_t length, std::size_t angles, const AstraWindow& window);

const std::vector<std::string>& true_windows();

/// Ram-Lak's kernel times `gain`, under a window that leaves the grey values alone. `length` is even.
FilterResponse true_filter(std::size_t length, std::size_t angles, const std::string& window, double gain);

/// Makes up for the blur of linear interpolation, so that the image is as sharp as a Fourier method's.
FilterResponse before_linear_interpolation(const FilterResponse& filter, std::size_t length);

}  // namespace sinoflow::inline kernels
