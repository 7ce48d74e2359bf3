#include "engine/moments/accumulators.hpp"

#include <algorithm>
#include <limits>

#include "kernels/simd/dispatch.hpp"

namespace sinoflow::engine {
namespace {

constexpr std::size_t planes_per_array = 4;

/// Squares need none: they follow from the mean and the variance.
std::size_t planes_for(std::size_t arrays) { return planes_per_array * arrays + arrays * (arrays - 1) / 2; }

/// Aligned, so that a result can go to the disk from where it is.
Bytes plane_bytes_for(std::size_t positions) { return round_up(positions * sizeof(double), io_alignment); }

}  // namespace

std::vector<Moment> moments_of(std::size_t arrays) {
  using enum Moment::Kind;
  std::vector<Moment> moments;
  for (std::size_t array = 0; array < arrays; ++array) {
    for (const Moment::Kind kind : {mean, variance, minimum, maximum}) moments.push_back({kind, array});
  }
  for (std::size_t array = 0; array < arrays; ++array) {
    for (std::size_t partner = array; partner < arrays; ++partner)
      moments.push_back({product, array, partner});
  }
  return moments;
}

Accumulators::Accumulators(MemoryBudget& budget, std::size_t arrays, std::size_t positions)
    : kernels_(active_kernels<MomentKernels>()),
      arrays_(arrays),
      plane_bytes_(plane_bytes_for(positions)),
      planes_(budget, "accumulators", planes_for(arrays) * plane_bytes_) {}

Bytes Accumulators::cost(std::size_t arrays, std::size_t positions) {
  return Buffer::cost(planes_for(arrays) * plane_bytes_for(positions));
}

double* Accumulators::plane(std::size_t index) const {
  return planes_.as<double>().data() + index * (plane_bytes_ / sizeof(double));
}

Tallies Accumulators::tallies(std::size_t array, std::size_t position) const {
  const auto at = [&](std::size_t index) { return plane(planes_per_array * array + index) + position; };
  return {at(0), at(1), at(2), at(3)};
}

void Accumulators::for_each_pair(FunctionRef<void(std::size_t, std::size_t, double*)> visit) const {
  std::size_t index = planes_per_array * arrays_;
  for (std::size_t array = 0; array < arrays_; ++array) {
    for (std::size_t partner = array + 1; partner < arrays_; ++partner) visit(array, partner, plane(index++));
  }
}

void Accumulators::clear(std::size_t first_position, std::size_t width) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::size_t padded = round_up(width, SampleRows::group);
  for (std::size_t index = 0; index < planes_for(arrays_); ++index)
    std::fill_n(plane(index) + first_position, padded, 0.0);
  for (std::size_t array = 0; array < arrays_; ++array) {
    const Tallies strip = tallies(array, first_position);
    std::fill_n(strip.minimum, padded, infinity);
    std::fill_n(strip.maximum, padded, -infinity);
  }
}

void Accumulators::add(std::size_t first_position, const SampleRows& shape,
                       std::span<const Samples> samples) {
  if (shape.seen == 0) clear(first_position, shape.width);
  for_each_pair([&](std::size_t array, std::size_t partner, double* products) {
    kernels_.add_products(shape, samples[array], tallies(array, first_position), samples[partner],
                          tallies(partner, first_position), products + first_position);
  });
  for (std::size_t array = 0; array < arrays_; ++array)
    kernels_.add_samples(shape, samples[array], tallies(array, first_position));
}

void Accumulators::finish(Range strip, std::size_t count) {
  for_each_pair([&](std::size_t array, std::size_t partner, double* products) {
    kernels_.finish_products(strip.size(), count, tallies(array, strip.begin), tallies(partner, strip.begin),
                             products + strip.begin);
  });
  for (std::size_t array = 0; array < arrays_; ++array)
    kernels_.finish_samples(strip.size(), count, tallies(array, strip.begin));
}

void Accumulators::deliver(std::size_t positions,
                           FunctionRef<void(const Moment&, std::span<const double>)> take) {
  using enum Moment::Kind;
  for (std::size_t array = 0; array < arrays_; ++array) {
    const Tallies finished = tallies(array, 0);
    take({mean, array}, {finished.sum, positions});
    take({variance, array}, {finished.squared_deviations, positions});
    take({minimum, array}, {finished.minimum, positions});
    take({maximum, array}, {finished.maximum, positions});
    kernels_.square_mean(positions, finished);
    take({product, array, array}, {finished.sum, positions});
  }
  for_each_pair([&](std::size_t array, std::size_t partner, const double* products) {
    take({product, array, partner}, {products, positions});
  });
}

}  // namespace sinoflow::engine
