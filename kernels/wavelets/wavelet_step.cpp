// Along the angles, a filter is a weighted sum of lines. Along the columns it is one too, of shifted copies
// of the even and the odd samples.
#include "kernels/wavelets/wavelet_step.hpp"

#include "kernels/lines/line_sum.hpp"
#include "kernels/lines/linear_kernels.hpp"

namespace sinoflow::inline kernels {
namespace {

/// All of a line that the analysis reads.
PaddedAxis extended_line(const WaveletStep& step) {
  const std::size_t margin = step.wavelet->taps() - 2;
  return {step.columns, margin, 2 * step.band_columns() + margin, Extension::symmetric};
}

/// A task's memory. Each part is long enough for the analysis, which needs more.
struct WaveletScratch {
  static Bytes bytes(const WaveletStep& step) {
    const std::size_t length = extended_line(step).length;
    return LineSum::bytes(step.wavelet->taps()) + bytes_for<float>(length) + 2 * bytes_for<float>(length / 2);
  }

  WaveletScratch(const WaveletStep& step, Arena memory)
      : sum(step.wavelet->taps(), memory),
        line(memory.take<float>(extended_line(step).length).data()),
        phases{memory.take<float>(extended_line(step).length / 2).data(),
               memory.take<float>(extended_line(step).length / 2).data()} {}

  LineSum sum;
  float* line;
  /// The even and the odd samples.
  float* phases[2];
};

}  // namespace

Bytes WaveletStep::scratch_bytes() const { return WaveletScratch::bytes(*this); }

void WaveletStep::analyse(const View<float>& image, const WaveletBands& bands, std::size_t row, Range part,
                          Arena scratch) const {
  const std::size_t taps = wavelet->taps();
  const PaddedAxis across = extended_line(*this);
  WaveletScratch own(*this, scratch);
  for (std::size_t i = part.begin; i < part.end; ++i) {
    for (std::size_t tap = 0; tap < taps; ++tap) {
      const auto source = lines.sample_at(analysed_sample(i, tap, lines.length));
      if (source) own.sum.add(image.line(*source, row), wavelet->low_analysis(tap));
    }
    own.sum.write(own.line + across.before, columns);
    fill_padding(across, own.line);
    active_kernels<LinearKernels>().deinterleave(own.line, across.length / 2, own.phases[0], own.phases[1]);

    const auto filter_into = [&](const View<float>& band, auto weight) {
      for (std::size_t j = 0; j < taps; ++j)
        own.sum.add(own.phases[j % 2] + j / 2, (wavelet->*weight)(taps - 1 - j));
      own.sum.write(band.line(i, row), band.columns);
    };
    filter_into(bands.low, &Wavelet::low_analysis);
    filter_into(bands.detail, &Wavelet::high_analysis);
  }
}

void WaveletStep::synthesise(const WaveletBands& bands, const View<float>& image, Terms terms,
                             std::size_t row, Range part, Arena scratch) const {
  const std::size_t reach = wavelet->taps() / 2;
  const auto tap = [&](std::size_t sample, std::size_t step) {
    return synthesising_tap(sample, step, 2 * reach);
  };
  const std::size_t pairs = divide_up(columns, 2);
  WaveletScratch own(*this, scratch);
  float* const low = own.line;
  float* const detail = own.line + band_columns();
  for (std::size_t i = part.begin; i < part.end; ++i) {
    const auto gather = [&, place = lines.before + i](const View<float>& band, float* to) {
      for (std::size_t step = 0; step < reach; ++step) {
        own.sum.add(band.line(place / 2 + step, row), wavelet->low_synthesis(tap(place, step)));
      }
      own.sum.write(to, band.columns);
    };
    if (terms.low_band) gather(bands.low, low);
    gather(bands.detail, detail);

    for (std::size_t phase = 0; phase < 2; ++phase) {
      for (std::size_t step = 0; step < reach; ++step) {
        if (terms.low_band) own.sum.add(low + step, wavelet->low_synthesis(tap(phase, step)));
        own.sum.add(detail + step, wavelet->high_synthesis(tap(phase, step)));
      }
      own.sum.write(own.phases[phase], pairs);
    }
    active_kernels<LinearKernels>().interleave(own.phases[0], own.phases[1], pairs, own.line);
    if (terms.image) own.sum.add(image.line(i, row));
    own.sum.add(own.line).write(image.line(i, row), columns);
  }
}

}  // namespace sinoflow::inline kernels
