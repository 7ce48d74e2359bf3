#include "methods/centre/seam_scorer.hpp"

#include <fftw3.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <random>

#include "runtime/core/buffer.hpp"
#include "tests/methods/every_isa.hpp"

namespace sinoflow::testing {
namespace {

using namespace methods;

using Line = std::vector<double>;
using Image = std::vector<Line>;

Image transposed(const Image& image) {
  Image result(image[0].size());
  for (const Line& line : image) {
    for (std::size_t x = 0; x < line.size(); ++x) result[x].push_back(line[x]);
  }
  return result;
}

Image smoothed_lines(Image image, Smoothing smoothing) {
  const auto size = static_cast<int>(image[0].size());
  const auto bin = static_cast<int>(smoothing.bin);
  const auto radius = static_cast<int>(4 * smoothing.sigma);
  for (Line& line : image) {
    Line result(size / bin);
    for (int x = 0; x < size / bin * bin; ++x) {
      double sum = 0;
      double weights = 0;
      for (int j = -radius; j <= radius; ++j) {
        int from = x + j;
        while (from < 0 || from >= size) from = from < 0 ? -1 - from : 2 * size - 1 - from;
        const double weight = std::exp(-j * j / (2 * smoothing.sigma * smoothing.sigma));
        sum += weight * line[from];
        weights += weight;
      }
      result[x / bin] += sum / weights / bin;
    }
    line = result;
  }
  return image;
}

double spline_of_knots(const Line& knots, double place) {
  const auto last = static_cast<int>(knots.size()) - 1;
  double value = 0;
  for (int x = static_cast<int>(place) - 1; x <= place + 2; ++x) {
    const double distance = std::abs(place - x);
    const double weight =
        std::pow(std::max(0.0, 2 - distance), 3) - 4 * std::pow(std::max(0.0, 1 - distance), 3);
    value += weight / 6 * knots[last - std::abs(last - std::abs(x))];
  }
  return value;
}

/// Corrects the knots until the spline passes through the samples.
Line knots_of(const Line& samples) {
  Line knots = samples;
  for (int round = 0; round < 25; ++round) {
    for (std::size_t x = 0; x < knots.size(); ++x) knots[x] += 1.5 * (samples[x] - spline_of_knots(knots, x));
  }
  return knots;
}

/// The definition: the whole image of a full turn, its whole spectrum, and the mask bin by bin.
double plain_score(const Image& half, const Image& knots, double axis, const Wedge& wedge) {
  const auto n = static_cast<int>(half.size());
  const auto w = static_cast<int>(half[0].size());
  std::vector<std::complex<double>> turn(2 * half.size() * w);
  for (int i = 0; i < n * w; ++i) {
    const double place = 2 * axis - i % w;
    turn[i] = half[i / w][i % w];
    turn[n * w + i] =
        place >= 0 && place <= w - 1 ? spline_of_knots(knots[i / w], place) : half[n - 1 - i / w][i % w];
  }
  auto* const data = reinterpret_cast<fftw_complex*>(turn.data());
  fftw_plan plan = fftw_plan_dft_2d(2 * n, w, data, data, FFTW_FORWARD, FFTW_ESTIMATE);
  fftw_execute(plan);
  fftw_destroy_plan(plan);

  const auto frequency = [](int bin, int length) { return bin < (length + 1) / 2 ? bin : bin - length; };
  double score = 0;
  for (int i = 0; i < 2 * n * w; ++i) {
    const int p = frequency(i / w, 2 * n) + 1;
    const int q = std::abs(frequency(i % w, w) + 1 - w % 2);
    const double edge = std::abs(std::ceil(p * (2 * n - 1) / (2 * std::numbers::pi * n * wedge.ratio)));
    if (q > 1 && q <= edge && std::abs(p) > std::min<int>(wedge.drop, (n + 9) / 10))
      score += std::abs(turn[i]);
  }
  return score;
}

struct Silence : Reporter {
  void warn(const std::string& /*message*/) override {}
  void publish(const std::string& /*side_output*/, const Value& /*value*/) override {}
};

std::vector<double> judged(const Plane& sinogram, const Scale& scale, const Wedge& wedge, const Line& axes) {
  const Footprint footprint = SeamScorer::footprint(sinogram.rows, sinogram.columns, scale);
  MemoryBudget budget(1_GiB);
  Workers workers(2);
  const Buffer memory(budget, "scratch", footprint.scratch(workers.count()));
  std::ranges::fill(memory.as<float>(), NAN);
  Silence silence;
  const Context context(workers, footprint, memory.bytes(), 1, silence);
  SeamScorer scorer(sinogram, wedge, context);
  scorer.set_scale(scale);
  return scorer.scores(axes);
}

void expect_plain_scores(std::size_t rows, std::size_t columns, const Scale& scale, const Wedge& wedge,
                         double step) {
  std::mt19937 random(rows);
  std::vector<float> values(rows * columns);
  Image image(rows);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = std::uniform_real_distribution<float>(1, 2)(random);
    image[i / columns].push_back(values[i]);
  }
  image = smoothed_lines(transposed(smoothed_lines(transposed(image), scale.angles)), scale.columns);
  Image knots;
  for (const Line& line : image) knots.push_back(knots_of(line));

  // The fine search can overshoot the last column.
  const Line axes = Candidates{0, static_cast<double>(image[0].size()) + 1, step}.all();
  Line expected;
  for (const double axis : axes) expected.push_back(plain_score(image, knots, axis, wedge));
  const double largest = std::ranges::max(expected);
  ASSERT_GT(largest, 0);
  on_every_isa([&] {
    const Line scores = judged({values.data(), rows, columns}, scale, wedge, axes);
    for (std::size_t k = 0; k < axes.size(); ++k) {
      ASSERT_NEAR(scores[k], expected[k], 2e-5 * largest) << rows << " x " << columns << " at " << axes[k];
    }
  });
}

TEST(SeamScorer, GivesTheDefinedScoreAtEveryAxis) {
  expect_plain_scores(37, 34, {{2, 1}, {2, 1}}, {}, 0.25);
  expect_plain_scores(16, 23, {{1, 1}, {1, 1}}, {.ratio = 0.7, .drop = 0}, 0.375);
  expect_plain_scores(5, 11, {{1, 1}, {2, 1}}, {.ratio = 0.01}, 0.125);
}

TEST(SeamScorer, GivesTheDefinedScoreOverLongRuns) {
  expect_plain_scores(20, 150, {{3, 1}, {1, 1}}, {}, 3.5);
}

TEST(SeamScorer, GivesTheDefinedScoreOfBinnedSinograms) {
  expect_plain_scores(45, 83, {{3, 2}, {1, 4}}, {.ratio = 0.2, .drop = 1}, 0.5);
}

}  // namespace
}  // namespace sinoflow::testing
