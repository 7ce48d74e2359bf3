#pragma once

#include "kernels/fft/fft_plan.hpp"
#include "kernels/phase/phase_filter.hpp"

namespace sinoflow::inline kernels {

/// One axis of the transform.
struct FilterAxis {
  PaddedAxis padded;
  FftPlan fft;
  /// `PhaseFilter::damping` of each bin, and of its negative. For the rows they are in scrambled order,
  /// and for the columns in that of `PhaseTransform::bins`.
  const float* damping = nullptr;
  const float* negative_damping = nullptr;
};

/// Where the half spectra of a projection's rows lie between the passes. A *band* is two rows for each lane,
/// and a *tile* holds one vector of bins of each row of a band. As many tiles as fit lie in the band's own
/// place in the output, and the rest in an overflow, so that only the padding costs memory.
struct Tiling {
  std::size_t bands = 0;
  /// The last band may be short, and then holds no tile itself.
  std::size_t whole_bands = 0;
  std::size_t tiles = 0;
  std::size_t tiles_in_place = 0;
};

struct PhaseTransform {
  FilterAxis rows;
  FilterAxis columns;
  Tiling tiling;
  /// The bin in each lane of each tile. They follow the scrambled spectrum, which is then read and written
  /// in sequence, and the last is repeated to fill its tile.
  const BinPlaces* bins = nullptr;
  /// As in `PhaseFilter`.
  bool takes_logarithm = false;
  float floor = 0;
};

/// The memory of one projection. `output` and `overflow` are aligned to the vector; `input` may be `output`.
struct PhaseImage {
  const float* input;
  float* output;
  float* overflow;
  /// Whether to fetch the next part meanwhile, which pays where the same thread is likely to get it.
  bool looks_ahead;
  /// Whether the output is the imaginary part of the filtered projection, and not the real one.
  bool is_imaginary;
};

/// Savu's result is `gain` times -ln(|filtered projection| / sqrt(2) + `increment`).
struct SavuEnding {
  float gain;
  float increment;
  /// What the real part lacks.
  float offset;
};

/// The three passes, in their order. `buffer` is for the FFT along the pass's direction.
struct PhaseKernels {
  using Pass = void (*)(const PhaseTransform& transform, const PhaseImage& image, std::size_t part,
                        float* buffer);
  Pass transform_band;
  /// Its part is the same tile of all bands.
  Pass filter_tiles;
  Pass restore_band;

  /// Savu's steps before and after them. The first takes 0 for 1, subtracts `level`, and writes two copies.
  void (*begin_savu)(const float* input, std::size_t count, float level, float* real, float* imaginary);
  void (*end_savu)(SavuEnding ending, float* real, const float* imaginary, std::size_t count);
};

}  // namespace sinoflow::inline kernels
