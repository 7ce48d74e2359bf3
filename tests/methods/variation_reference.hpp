// Total variation as its formulas say, in plain double-precision loops over the whole volume.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "tests/support/array.hpp"

namespace sinoflow::testing {

/// Its volumes are in the order of an Array.
class PlainVariation {
 public:
  using Values = std::vector<double>;

  explicit PlainVariation(Shape shape)
      : lengths_{shape.angles, shape.rows, shape.columns},
        strides_{shape.rows * shape.columns, shape.columns, 1} {}

  static Values values_of(const Array& array) {
    const auto* const first = reinterpret_cast<const float*>(array.bytes.data());
    return {first, first + array.shape().voxels()};
  }

  Array array_of(const Values& values) const {
    return {{lengths_[0], lengths_[1], lengths_[2]}, DType::f32, [&](auto angle, auto row, auto column) {
              return values[angle * strides_[0] + row * strides_[1] + column];
            }};
  }

  Values rof(const Values& data, double weight, int iterations, double step) const {
    Values u = data;
    std::vector<Triple> e(u.size());
    for (int iteration = 0; iteration < iterations; ++iteration) {
      for (std::size_t at = 0; at < u.size(); ++at) {
        Triple ahead{};
        Triple minmod{};
        for (int axis = 0; axis < 3; ++axis) {
          ahead[axis] = u[next(at, axis)] - u[at];
          const double behind = u[at] - u[previous(at, axis)];
          if (ahead[axis] * behind > 0) minmod[axis] = std::min(std::abs(ahead[axis]), std::abs(behind));
        }
        for (int axis = 0; axis < 3; ++axis) {
          const double across = std::hypot(minmod[(axis + 1) % 3], minmod[(axis + 2) % 3]);
          e[at][axis] = ahead[axis] / std::sqrt(ahead[axis] * ahead[axis] + across * across + 1e-8);
        }
      }
      for (std::size_t at = 0; at < u.size(); ++at) {
        double divergence = 0;
        for (int axis = 0; axis < 3; ++axis) divergence += e[at][axis] - e[previous(at, axis)][axis];
        u[at] += step * (weight * divergence - (u[at] - data[at]));
      }
    }
    return u;
  }

  Values primal_dual(const Values& data, double weight, int iterations, double lipschitz, bool is_nonnegative,
                     bool is_isotropic = true) const {
    const double tau = weight / 10;
    Values u = data;
    std::vector<Triple> p(u.size());
    for (int iteration = 0; iteration < iterations; ++iteration) {
      for (std::size_t at = 0; at < u.size(); ++at) {
        for (int axis = 0; axis < 3; ++axis) p[at][axis] += (u[next(at, axis)] - u[at]) / (lipschitz * tau);
        const double norm = std::hypot(p[at][0], p[at][1], p[at][2]);
        for (double& part : p[at]) part /= std::max(1.0, is_isotropic ? norm : std::abs(part));
      }
      for (std::size_t at = 0; at < u.size(); ++at) {
        double divergence = 0;
        for (int axis = 0; axis < 3; ++axis)
          divergence += p[at][axis] - (index(at, axis) == 0 ? 0 : p[previous(at, axis)][axis]);
        const double v = is_nonnegative ? std::max(u[at], 0.0) : u[at];
        u[at] = 2 * (v + tau * divergence + 0.1 * data[at]) / 1.1 - v;
      }
    }
    return u;
  }

 private:
  using Triple = std::array<double, 3>;

  std::size_t index(std::size_t at, int axis) const { return at / strides_[axis] % lengths_[axis]; }

  std::size_t next(std::size_t at, int axis) const {
    if (lengths_[axis] == 1) return at;
    return index(at, axis) + 1 < lengths_[axis] ? at + strides_[axis] : at - strides_[axis];
  }

  std::size_t previous(std::size_t at, int axis) const {
    return index(at, axis) > 0 ? at - strides_[axis] : next(at, axis);
  }

  std::array<std::size_t, 3> lengths_;
  std::array<std::size_t, 3> strides_;
};

}  // namespace sinoflow::testing
