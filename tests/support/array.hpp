#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <vector>

#include "runtime/core/block.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow {

inline void PrintTo(const Value& value, std::ostream* stream) { *stream << value.to_yaml(); }

}  // namespace sinoflow

namespace sinoflow::testing {

/// A whole volume in plain memory, in the order (angle, row, column).
class Array {
 public:
  using Generator = std::function<double(std::size_t angle, std::size_t row, std::size_t column)>;

  Array() = default;
  explicit Array(Volume description);
  /// Its angles are spread evenly over half a turn, without the end.
  Array(Shape shape, DType dtype, const Generator& value);

  /// Uniform in [low, high), the same for the same seed.
  static Array random(Shape shape, DType dtype, double low, double high, unsigned seed);

  const Shape& shape() const { return volume.shape; }
  double operator()(std::size_t angle, std::size_t row, std::size_t column) const;
  void set(std::size_t angle, std::size_t row, std::size_t column, double value);
  Array as(DType dtype) const;

  std::byte* line(std::size_t angle, std::size_t row);
  const std::byte* line(std::size_t angle, std::size_t row) const;
  void copy_to(const Block& block) const;
  void copy_from(const ConstBlock& block);

  Volume volume;
  std::vector<std::byte> bytes;
};

/// The same shape, type and bits. The message names the first voxel that differs.
::testing::AssertionResult same_bits(const Array& got, const Array& expected);

/// The norm of the difference over the norm of `expected`.
double relative_error(const Array& got, const Array& expected);

double largest_difference(const Array& got, const Array& expected);

}  // namespace sinoflow::testing
