// Formulas that take sinograms to the profiles of their waves, and back.
#pragma once

#include <cmath>
#include <numbers>

#include "kernels/lines/generate.cuh"
#include "methods/stripes/linear/angle_waves.hpp"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {

struct WaveTables {
  static Bytes bytes(const AngleWaves& waves) {
    return bytes_for<float2>(waves.axis.length) + bytes_for<float>(waves.count());
  }

  /// Each profile is multiplied by `gain(frequency)`.
  template <class Gain>
  static WaveTables of(const AngleWaves& waves, const Gain& gain, Arena& tables, DeviceContext& context) {
    std::vector<float2> circle(waves.axis.length);
    for (std::size_t n = 0; n < circle.size(); ++n) {
      const double phase = 2 * std::numbers::pi * static_cast<double>(n) / static_cast<double>(circle.size());
      circle[n] = make_float2(static_cast<float>(std::cos(phase)), static_cast<float>(std::sin(phase)));
    }
    std::vector<float> scales(waves.count());
    for (std::size_t wave = 0; wave < scales.size(); ++wave)
      scales[wave] = static_cast<float>(waves.scale(wave) * gain(AngleWaves::frequency(wave)));
    return {waves, context.upload(tables, circle), context.upload(tables, scales)};
  }

  /// On the circle, for a `step` that is less than once round it.
  __device__ unsigned advanced(unsigned phase, unsigned step) const {
    const auto length = static_cast<unsigned>(waves.axis.length);
    return phase + step < length ? phase + step : phase + step - length;
  }

  __device__ float value(std::size_t wave, unsigned phase) const {
    return AngleWaves::is_sine(wave) ? circle[phase].y : circle[phase].x;
  }

  AngleWaves waves;
  const float2* circle = nullptr;
  const float* scales = nullptr;
};

/// A line for each wave.
struct WaveProfiles {
  __device__ float operator()(std::size_t slice, std::size_t wave, std::size_t column) const {
    const auto frequency = static_cast<unsigned>(AngleWaves::frequency(wave));
    // In runs, so that the sum keeps its digits.
    constexpr std::size_t run = 32;
    float sum = 0;
    unsigned phase = 0;
    for (std::size_t first = 0; first < tables.waves.axis.length; first += run) {
      float part = 0;
#pragma unroll 4
      for (std::size_t place = first; place < std::min(first + run, tables.waves.axis.length); ++place) {
        const std::optional<std::size_t> angle = tables.waves.axis.sample_at(place);
        part = fmaf(angle ? sinograms(slice, *angle, column) : 0, tables.value(wave, phase), part);
        phase = tables.advanced(phase, frequency);
      }
      sum += part;
    }
    return sum * tables.scales[wave];
  }

  ConstPlanes sinograms;
  WaveTables tables;
};

/// The sum of the waves with these profiles, on top of `base` if that has memory.
struct SumOfWaves {
  __device__ float operator()(std::size_t slice, std::size_t angle, std::size_t column) const {
    const auto place = static_cast<unsigned>(tables.waves.axis.before + angle);
    float sum = 0;
    unsigned phase = 0;
    for (std::size_t wave = 0; wave < profiles.lines; ++wave) {
      if (wave % 2 == 1) phase = tables.advanced(phase, place);
      sum = fmaf(profiles(slice, wave, column), tables.value(wave, phase), sum);
    }
    return base.data == nullptr ? sum : sum + base(slice, angle, column);
  }

  ConstPlanes profiles;
  WaveTables tables;
  ConstPlanes base;
};

}  // namespace sinoflow::methods
