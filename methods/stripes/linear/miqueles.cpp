// TomoPy's remove_stripe_ti: Miqueles, Rinkel, O'Dowd and Bermúdez, J. Synchrotron Rad. 21, 1333 (2014).
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/lines/line_sum.hpp"
#include "kernels/lines/linear_kernels.hpp"
#include "kernels/stripes/detection.hpp"
#include "kernels/stripes/stripe_kernels.hpp"
#include "methods/stripes/sinogram_filter.hpp"

namespace sinoflow::methods {
namespace {

/// One equation of a symmetric system with five diagonals.
struct BandEquation {
  /// From the main diagonal to the right.
  std::array<double, 3> coefficients;
  double value;
};

/// Replaces each value by its unknown. The matrix is positive definite, so it needs no pivots.
void solve_in_place(std::span<BandEquation> system) {
  const auto reach = [&](std::size_t x) { return std::min<std::size_t>(3, system.size() - x); };
  for (std::size_t x = 0; x < system.size(); ++x) {
    const BandEquation& pivot = system[x];
    for (std::size_t i = 1; i < reach(x); ++i) {
      const double factor = pivot.coefficients[i] / pivot.coefficients[0];
      for (std::size_t j = i; j < 3; ++j) system[x + i].coefficients[j - i] -= factor * pivot.coefficients[j];
      system[x + i].value -= factor * pivot.value;
    }
  }
  for (std::size_t x = system.size(); x-- > 0;) {
    for (std::size_t i = 1; i < reach(x); ++i)
      system[x].value -= system[x].coefficients[i] * system[x + i].value;
    system[x].value /= system[x].coefficients[0];
  }
}

/// The q that makes |D (mean + q)|^2 + penalty |q|^2 least, where D takes differences by `stencil`.
void find_offsets(std::span<const float> mean, std::span<const double> stencil, double penalty,
                  float* offsets, Arena scratch) {
  const std::span<BandEquation> system = scratch.take<BandEquation>(mean.size());
  std::ranges::fill(system, BandEquation{{penalty, 0, 0}, 0});
  for (std::size_t x = 0; x + stencil.size() <= mean.size(); ++x) {
    double difference = 0;
    for (std::size_t i = 0; i < stencil.size(); ++i) difference += stencil[i] * mean[x + i];
    for (std::size_t i = 0; i < stencil.size(); ++i) {
      system[x + i].value -= stencil[i] * difference;
      for (std::size_t j = i; j < stencil.size(); ++j)
        system[x + i].coefficients[j - i] += stencil[i] * stencil[j];
    }
  }
  solve_in_place(system);
  for (std::size_t x = 0; x < mean.size(); ++x) offsets[x] = static_cast<float>(system[x].value);
}

class Miqueles : public SinogramFilter {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("nblock", blocks_, "The number of runs of angles that are corrected apart; 0 is one.")
        .in("count");
    parameters.add("alpha", alpha_, "How many times the least product is added before the square root.")
        .in("ratio");
    declare_package_options(Package::tomopy, parameters);
  }

 private:
  /// What is known of a few sinograms between the passes.
  struct Intermediates {
    /// The share of each band in the mean line of its run.
    View<float> means;
    /// Two lines for each run: by first and by second differences.
    View<float> offsets;
    /// One for each line: at first its sum, and later its least product.
    std::span<double> line_stats;
  };

  std::size_t run_size() const { return shape().angles / std::max<std::size_t>(blocks_, 1); }
  /// The whole ones. The angles left over get the offsets of the last.
  std::size_t runs() const { return shape().angles / run_size(); }
  std::size_t bands_per_run() const { return divide_up(run_size(), lines_per_task); }
  std::size_t bands() const { return runs() * bands_per_run(); }

  std::span<double> line_stats_of(const Intermediates& state, std::size_t row) const {
    return state.line_stats.subspan((row - state.means.rows.begin) * shape().angles, shape().angles);
  }

  void prepare() override {
    if (blocks_ <= shape().angles) return;
    throw ParameterError("nblock",
                         fmt::format("is {}, but there are only {} angles", blocks_, shape().angles),
                         "Use fewer blocks, or 0.");
  }

  Footprint footprint_for(std::size_t sinograms) const override {
    const std::size_t columns = shape().columns;
    return {.shared = PlaneShape{bands(), columns}.bytes(sinograms) +
                      PlaneShape{2 * runs(), columns}.bytes(sinograms) +
                      bytes_for<double>(sinograms * shape().angles),
            .per_worker =
                LineSum::bytes(std::max(lines_per_task, bands_per_run())) + bytes_for<BandEquation>(columns)};
  }

  void filter(const Block& sinograms, const Context& context) const override {
    const View<float> lines = sinograms.view<float>();
    Arena scratch = context.scratch;
    const Intermediates state{PlaneShape{bands(), lines.columns}.take(scratch, lines.rows).view<float>(),
                              PlaneShape{2 * runs(), lines.columns}.take(scratch, lines.rows).view<float>(),
                              scratch.take<double>(lines.rows.size() * shape().angles)};
    for_each_piece(context, lines.rows, bands(), 1, [&](std::size_t row, Range band, Worker& worker) {
      measure_band(lines, state, row, band.begin, worker.scratch);
    });
    for_each_piece(context, lines.rows, runs(), 1, [&](std::size_t row, Range run, Worker& worker) {
      solve_run(state, row, run.begin, worker.scratch);
    });
    take_geometric_means(lines, state, context);
  }

  void measure_band(const View<float>& lines, const Intermediates& state, std::size_t row, std::size_t band,
                    Arena scratch) const {
    const std::size_t first = band / bands_per_run() * run_size();
    const Range angles = Range{first, first + run_size()}.piece(
        first + band % bands_per_run() * lines_per_task, lines_per_task);
    LineSum sum(lines_per_task, scratch);
    for (std::size_t angle = angles.begin; angle < angles.end; ++angle) {
      sum.add(lines.line(angle, row), 1 / static_cast<float>(run_size()));
      line_stats_of(state, row)[angle] =
          active_kernels<StripeKernels>().sum(lines.line(angle, row), lines.columns);
    }
    sum.write(state.means.line(band, row), lines.columns);
  }

  void solve_run(const Intermediates& state, std::size_t row, std::size_t run, Arena scratch) const {
    const std::span<float> mean(state.means.line(run * bands_per_run(), row), shape().columns);
    LineSum sum(bands_per_run(), scratch);
    for (std::size_t band = 0; band < bands_per_run(); ++band) sum.add(mean.data() + band * mean.size());
    sum.write(mean.data(), mean.size());

    const auto [least, most] =
        std::ranges::minmax(line_stats_of(state, row).subspan(run * run_size(), run_size()));
    const double penalty = quotient(1.0, 2 * (most - least), ZeroDivisor::gives_one);
    find_offsets(mean, std::array{-1.0, 1.0}, penalty, state.offsets.line(2 * run, row), scratch);
    find_offsets(mean, std::array{1.0, -2.0, 1.0}, penalty, state.offsets.line(2 * run + 1, row), scratch);
  }

  /// Of the two corrected sinograms. Upstream raises the products first, even if none is negative.
  void take_geometric_means(const View<float>& lines, const Intermediates& state,
                            const Context& context) const {
    const LinearKernels& table = active_kernels<LinearKernels>();
    const auto multiply = [&](std::size_t row, Range angles, Worker& /*worker*/) {
      for (std::size_t angle = angles.begin; angle < angles.end; ++angle) {
        const std::size_t run = std::min(angle / run_size(), runs() - 1);
        line_stats_of(state, row)[angle] =
            table.multiply_shifted(lines.line(angle, row), state.offsets.line(2 * run, row),
                                   state.offsets.line(2 * run + 1, row), lines.columns);
      }
    };
    const auto take_roots = [&](std::size_t row, Range angles, Worker& /*worker*/) {
      const double raise = alpha_ * std::abs(std::ranges::min(line_stats_of(state, row)));
      table.take_roots(lines.line(angles.begin, row), angles.size() * lines.columns,
                       static_cast<float>(raise));
    };
    for_each_piece(context, lines.rows, shape().angles, lines_per_task, multiply);
    for_each_piece(context, lines.rows, shape().angles, lines_per_task, take_roots);
  }

  std::size_t blocks_ = 0;
  double alpha_ = 1.5;
};

const Registration<Miqueles> miqueles(about_stripe_filter(
    Package::tomopy, "remove_stripe_ti",
    "Remove stripes by Miqueles's two regularised offsets, which also bends the grey scale."));

}  // namespace
}  // namespace sinoflow::methods
