#include <gmock/gmock.h>

#include <array>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "tests/methods/every_isa.hpp"
#include "tests/methods/rank_reference.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

const MethodName gpu_sorting{"httomolibgpu.prep.stripe", "remove_stripe_based_sorting"};
const MethodName gpu_all{"httomolibgpu.prep.stripe", "remove_all_stripe"};
const MethodName tomopy_sorting{"tomopy.prep.stripe", "remove_stripe_based_sorting"};
const MethodName tomopy_all{"tomopy.prep.stripe", "remove_all_stripe"};

// The plain reference, on a sinogram that is held column by column.

using Column = std::vector<float>;
using Columns = std::vector<Column>;

Columns columns_of(const Array& array) {
  Columns columns(array.shape().columns);
  for (std::size_t x = 0; x < columns.size(); ++x) {
    for (std::size_t a = 0; a < array.shape().angles; ++a)
      columns[x].push_back(static_cast<float>(array(a, 0, x)));
  }
  return columns;
}

std::vector<std::size_t> stable_order(const Column& column) {
  std::vector<std::size_t> order(column.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.data(), order.data() + order.size(),
                   [values = column.data()](std::size_t a, std::size_t b) { return values[a] < values[b]; });
  return order;
}

Columns sorted(Columns columns) {
  for (Column& column : columns) std::sort(column.data(), column.data() + column.size());
  return columns;
}

Column unsorted(const Column& ranked, const Column& original) {
  Column result(ranked.size());
  std::size_t rank = 0;
  for (const std::size_t angle : stable_order(original)) result[angle] = ranked[rank++];
  return result;
}

Columns medians(const Columns& columns, long width, long height) {
  Columns result = columns;
  const auto angles = static_cast<long>(columns[0].size());
  Column window(width * height);
  for (long x = 0; x < std::ssize(columns); ++x) {
    for (long a = 0; a < angles; ++a) {
      float* value = window.data();
      for (long i = 0; i < width; ++i) {
        const Column& column = columns[reflected(x + i - width / 2, columns.size())];
        for (long j = 0; j < height; ++j) *value++ = column[reflected(a + j - height / 2, angles)];
      }
      result[x][a] = upper_median(window);
    }
  }
  return result;
}

Columns plain_sorting(const Columns& columns, long size, int dim) {
  Columns result = medians(sorted(columns), size, dim == 2 ? size : 1);
  for (std::size_t x = 0; x < columns.size(); ++x) result[x] = unsorted(result[x], columns[x]);
  return result;
}

std::vector<bool> detect(const Column& q, double snr) {
  const std::size_t count = q.size();
  Column g = q;
  std::sort(g.rbegin(), g.rend());
  double n = 0, sk = 0, skk = 0, sg = 0, skg = 0;
  for (std::size_t index = count / 4; index + 2 <= count - count / 4; ++index) {
    const auto k = static_cast<double>(index);
    n += 1, sk += k, skk += k * k, sg += g[index], skg += k * g[index];
  }
  const double beta = (n * skg - sk * sg) / (n * skk - sk * sk);
  const double alpha = (sg - beta * sk) / n;
  const double omega = alpha + beta * static_cast<double>(count - 1);
  const double eta = std::max(std::abs(omega - alpha), 1e-6);
  std::vector<bool> marked(count);
  for (std::size_t x = 0; x < count; ++x) {
    if ((std::abs(g.front() - alpha) / eta >= snr && q[x] > alpha + eta * snr / 2) ||
        (std::abs(g.back() - omega) / eta >= snr && q[x] <= omega - eta * snr / 2)) {
      marked[x == 0 ? 0 : x - 1] = marked[x] = marked[std::min(x + 1, count - 1)] = true;
    }
  }
  return marked;
}

struct PlainAllStripe {
  double snr = 3;
  long la_size = 61;
  long sm_size = 21;
  int dim = 1;
  bool normalize = false;
  bool tomopy = false;
  double drop_ratio = 0.1;
  bool interpolates = false;

  // What the last call met on its way.
  std::vector<bool> dead, wide;
  Column gains;

  float divided(double a, double b) const {
    return b == 0 && (a == 0 || tomopy) ? 1 : static_cast<float>(a / b);
  }

  void fill_dead_columns(Columns& s) {
    Columns roughness;
    for (const Column& column : s) {
      double sum = 0;
      for (long a = 0; a < std::ssize(column); ++a) {
        double around = 0;
        for (long j = -5; j <= 4; ++j) around += column[reflected(a + j, column.size())];
        sum += std::abs(column[a] - around / 10);
      }
      roughness.push_back({static_cast<float>(sum)});
    }
    const Columns usual = medians(roughness, la_size, 1);
    Column scores;
    for (std::size_t x = 0; x < s.size(); ++x) scores.push_back(divided(roughness[x][0], usual[x][0]));
    dead = detect(scores, snr);
    fill(s, dead);
  }

  static void fill(Columns& s, std::vector<bool> gaps) {
    gaps[0] = gaps[1] = gaps[s.size() - 2] = gaps[s.size() - 1] = false;
    for (std::size_t x = 0; x < s.size(); ++x) {
      std::size_t left = x, right = x;
      while (gaps[left]) --left;
      while (gaps[right]) ++right;
      for (std::size_t a = 0; gaps[x] && a < s[x].size(); ++a) {
        const float weight = static_cast<float>(x - left) / static_cast<float>(right - left);
        s[x][a] = s[left][a] + weight * (s[right][a] - s[left][a]);
      }
    }
  }

  void replace_wide_stripes(Columns& s) {
    const Columns t = sorted(s);
    const Columns m = medians(t, la_size, 1);
    const auto dropped = static_cast<long>(drop_ratio * static_cast<double>(s[0].size()) / 2);
    const auto sum = [&](const Column& c) {
      return std::accumulate(c.begin() + dropped, c.end() - dropped, 0.0);
    };
    gains.clear();
    for (std::size_t x = 0; x < s.size(); ++x) gains.push_back(divided(sum(t[x]), sum(m[x])));
    wide = detect(gains, snr);
    for (std::size_t x = 0; x < s.size(); ++x) {
      for (float& value : s[x]) value = normalize ? divided(value, gains[x]) : value;
      if (wide[x] && !interpolates) s[x] = unsorted(m[x], s[x]);
    }
    if (interpolates) fill(s, wide);
  }

  Columns operator()(Columns s) {
    fill_dead_columns(s);
    replace_wide_stripes(s);
    s = plain_sorting(s, sm_size, dim);
    for (Column& column : s) {
      for (float& value : column) value = std::clamp(value, -FLT_MAX, FLT_MAX);
    }
    return s;
  }
};

/// The same numbers, where -0 and 0 are one.
void expect_on_every_isa(const MethodName& name, const Arguments& arguments, const Array& input,
                         const Columns& expected, DType dtype = DType::f32) {
  const Array wanted(input.shape(), dtype, [&](auto a, auto /*y*/, auto x) { return expected[x][a] + 0.0; });
  on_every_isa([&] {
    const Array output = run_method(name, arguments, input, {.workers = 2}).output;
    const Array got(output.shape(), output.volume.dtype, [&](auto... at) { return output(at...) + 0.0; });
    EXPECT_TRUE(same_bits(got, wanted));
  });
}

/// A swaying object with noise, and with a dead, a flickering and a wide stripe.
Array striped_sinogram(std::size_t angles, std::size_t columns) {
  const Array noise = Array::random({angles, 1, columns}, DType::f32, -0.02, 0.02, 5);
  return {noise.shape(), DType::f32, [&](std::size_t a, std::size_t y, std::size_t x) {
            if (x == 9) return 0.5;
            const double object =
                1 + 0.1 * std::sin(0.02 * static_cast<double>(x) + 0.01 * static_cast<double>(a));
            return object + noise(a, y, x) * (x == 22 ? 15 : 1) + (x >= 33 && x < 37 ? 0.4 : 0);
          }};
}

TEST(StripeSorting, MatchesPlainLoopsForAnySize) {
  const Array input = Array::random({19, 1, 37}, DType::f32, -1, 1, 1);
  for (const long size : {1, 2, 3, 8, 11, 15, 16, 17, 21, 40, 61, 256, 257}) {
    SCOPED_TRACE(size);
    expect_on_every_isa(gpu_sorting, {{"size", size}}, input, plain_sorting(columns_of(input), size, 1));
  }
}

TEST(StripeSorting, MatchesPlainLoopsInTwoDimensions) {
  for (const auto& [shape, size] : {std::pair{Shape{37, 1, 18}, 3}, {{21, 1, 17}, 4}, {{3, 1, 5}, 11}}) {
    const Array input = Array::random(shape, DType::f32, -1, 1, 2);
    expect_on_every_isa(gpu_sorting, {{"size", size}, {"dim", 2}}, input,
                        plain_sorting(columns_of(input), size, 2));
  }
}

TEST(StripeSorting, IsStableForAnyNumberOfAnglesAndKeepsUint16) {
  for (const std::size_t angles : {1, 2, 7, 16, 17, 33, 100, 257, 530, 1100, 4200}) {
    SCOPED_TRACE(angles);
    const Array input = Array::random({angles, 1, angles > 200 ? 3U : 19U}, DType::u16, 65500, 65536, 3);
    expect_on_every_isa(gpu_sorting, {{"size", 3}}, input, plain_sorting(columns_of(input), 3, 1),
                        DType::u16);
  }
}

TEST(StripeSorting, OrdersCloseValuesBesideOutliersOfAnySize) {
  // The larger the outlier, the more different values of its column get the same key. Many are equal, too.
  constexpr std::array<double, 10> outliers{0, 3, -40, 600, -1e4, 1e6, -1e30, FLT_MAX, INFINITY, -INFINITY};
  for (const std::size_t angles : {5, 48, 301}) {
    SCOPED_TRACE(angles);
    const Array steps = Array::random({angles, 1, 2 * outliers.size()}, DType::u16, 0, 500, 8);
    const Array input(steps.shape(), DType::f32, [&](std::size_t a, std::size_t y, std::size_t x) {
      const double outlier = outliers[x / 2];
      if (a == x % angles || (a == x % angles + 1 && x % 4 < 3)) return outlier;
      return a == 2 && x % 2 == 1 ? -outlier : (steps(a, y, x) - 100) * 1e-6;
    });
    for (const long size : {1, 5}) {
      expect_on_every_isa(gpu_sorting, {{"size", size}}, input, plain_sorting(columns_of(input), size, 1));
    }
  }
}

TEST(StripeSorting, TakesBothZerosAsEqual) {
  Array input = Array::random({20, 1, 3}, DType::f32, 1, 2, 4);
  for (std::size_t a = 0; a < 20; ++a) input.set(a, 0, 1, a % 2 == 0 ? 0.0 : -0.0);
  expect_on_every_isa(gpu_sorting, {{"size", 3}}, input, plain_sorting(columns_of(input), 3, 1));
}

TEST(StripeSorting, OfTomopySuitsItsSizeToTheDetectorAndGivesFloats) {
  for (const auto& [columns, size] : {std::pair{90U, 5}, {870U, 8}, {2000U, 20}, {2001U, 21}}) {
    const Array input = Array::random({2, 1, columns}, DType::u16, 0, 1000, 5);
    expect_on_every_isa(tomopy_sorting, {}, input, plain_sorting(columns_of(input), size, 1));
  }
}

TEST(AllStripe, MatchesPlainLoopsWithEachKindOfStripe) {
  const Array input = striped_sinogram(70, 75);
  PlainAllStripe plain;
  expect_on_every_isa(gpu_all, {}, input, plain(columns_of(input)));
  EXPECT_TRUE(plain.dead[9] && plain.dead[22] && plain.wide[35]);

  PlainAllStripe tomopy{.normalize = true, .tomopy = true};
  expect_on_every_isa(tomopy_all, {}, input, tomopy(columns_of(input)));

  PlainAllStripe other{.snr = 1.5, .la_size = 14, .sm_size = 4, .dim = 2, .normalize = true};
  expect_on_every_isa(gpu_all,
                      {{"snr", 1.5}, {"la_size", 14}, {"sm_size", 4}, {"dim", 2}, {"normalize", true}}, input,
                      other(columns_of(input)));
}

TEST(AllStripe, FollowsNegativeAndZeroGains) {
  // Small whole numbers have many ties, and means of either sign. The first column's is exactly 0.
  const Array whole = Array::random({18, 1, 50}, DType::u16, 0, 9, 6);
  const Array input(whole.shape(), DType::f32, [&](std::size_t a, std::size_t y, std::size_t x) {
    return x == 0 ? static_cast<double>(a % 3) - 1 : whole(a, y, x) - 3.75;
  });
  for (const bool tomopy : {false, true}) {
    for (const double snr : {1.1, 1e6}) {
      PlainAllStripe plain{.snr = snr, .la_size = 9, .sm_size = 3, .normalize = true, .tomopy = tomopy};
      Arguments arguments{{"snr", snr}, {"la_size", 9}, {"sm_size", 3}};
      if (!tomopy) arguments["normalize"] = true;
      expect_on_every_isa(tomopy ? tomopy_all : gpu_all, arguments, input, plain(columns_of(input)));
      EXPECT_THAT(plain.gains, Contains(::testing::Lt(0)));
      EXPECT_THAT(plain.gains, Contains(0));
    }
  }
}

TEST(AllStripe, KeepsTheOrderOfValuesThatDivisionMakesEqual) {
  // Neighbouring floats just under 2, where a gain under 1 halves the precision.
  const Array steps = Array::random({60, 1, 24}, DType::u16, 0, 40, 7);
  const Array input(steps.shape(), DType::f32, [&](std::size_t a, std::size_t y, std::size_t x) {
    return (x % 3 == 0 ? 1.9 : 2.5) + steps(a, y, x) * FLT_EPSILON * (x % 3 == 0 ? 1 : 2);
  });
  PlainAllStripe plain{.snr = 1e9, .la_size = 7, .sm_size = 3, .normalize = true, .tomopy = true};
  expect_on_every_isa(tomopy_all, {{"snr", 1e9}, {"la_size", 7}, {"sm_size", 3}}, input,
                      plain(columns_of(input)));
}

TEST(AllStripe, KeepsTheOrderOfTheManyEqualMediansOfAWideStripe) {
  const Array smooth = striped_sinogram(203, 50);
  const Array input(smooth.shape(), DType::f32, [&](auto... at) { return std::round(smooth(at...) * 400); });
  PlainAllStripe plain{.la_size = 15, .sm_size = 11};
  expect_on_every_isa(gpu_all, {{"la_size", 15}, {"sm_size", 11}}, input, plain(columns_of(input)));
  EXPECT_TRUE(plain.wide[35]);
}

TEST(AllStripe, LeavesAConstantSinogramAlone) {
  for (const double level : {0.0, 0.3}) {
    const Array input({30, 1, 40}, DType::f32, [&](auto...) { return level; });
    expect_on_every_isa(tomopy_all, {}, input, columns_of(input));
    expect_on_every_isa(gpu_all, {{"normalize", true}}, input, columns_of(input));
  }
}

TEST(AllStripe, EndsWithFiniteValues) {
  const Array input({3, 1, 20}, DType::f32, [](std::size_t a, auto...) {
    return std::array<double, 3>{INFINITY, NAN, -INFINITY}[a];
  });
  expect_on_every_isa(gpu_all, {}, input, Columns(20, {FLT_MAX, 0, -FLT_MAX}));
}

TEST(WideStripes, AreReplacedOrInterpolatedAsByPlainLoops) {
  const Array input = striped_sinogram(70, 75);
  for (const bool interpolates : {false, true}) {
    const MethodName name{"tomopy.prep.stripe",
                          interpolates ? "remove_stripe_based_interpolation" : "remove_large_stripe"};
    const auto expect = [&](const Arguments& arguments, PlainAllStripe plain) {
      plain.tomopy = true;
      plain.interpolates = interpolates;
      Columns expected = columns_of(input);
      plain.replace_wide_stripes(expected);
      EXPECT_TRUE(plain.wide[35]);
      expect_on_every_isa(name, arguments, input, expected);
    };
    expect({}, {.la_size = interpolates ? 31 : 51, .normalize = true});
    expect({{"snr", 2}, {"size", 12}, {"norm", false}}, {.snr = 2, .la_size = 12});
    expect({{"size", 15}, {"drop_ratio", 7}}, {.la_size = 15, .normalize = true, .drop_ratio = 0.8});
    expect({{"size", 15}, {"drop_ratio", -1}}, {.la_size = 15, .normalize = true, .drop_ratio = 0});
  }
}

TEST(DeadStripes, AreFilledAsByPlainLoopsAndThenPerhapsTheWideOnes) {
  const MethodName name{"tomopy.prep.stripe", "remove_dead_stripe"};
  const Array input = striped_sinogram(70, 75);
  PlainAllStripe plain{.la_size = 51, .normalize = true, .tomopy = true};
  Columns expected = columns_of(input);
  plain.fill_dead_columns(expected);
  EXPECT_TRUE(plain.dead[9] && plain.dead[22]);
  expect_on_every_isa(name, {{"norm", false}}, input, expected);
  plain.replace_wide_stripes(expected);
  expect_on_every_isa(name, {}, input, expected);
}

TEST(StripeRemoval, RefusesAbsurdWindows) {
  const Array input = Array::random({2, 1, 2}, DType::f32, 0, 1, 8);
  EXPECT_THAT(error_of([&] { run_method(gpu_sorting, {{"size", 0}}, input); }), HasSubstr("'size'"));
  EXPECT_THAT(error_of([&] { run_method(gpu_all, {{"la_size", 1L << 62}}, input); }), HasSubstr("'la_size'"));
  EXPECT_THAT(error_of([&] {
                run_method(gpu_all, {{"sm_size", 5000}, {"dim", 2}}, input);
              }),
              HasSubstr("with 'dim: 2'"));
}

}  // namespace
}  // namespace sinoflow::testing
