#include "tests/support/array.hpp"

#include <cmath>
#include <cstring>
#include <numbers>
#include <random>

namespace sinoflow::testing {
namespace {

template <class Visit>
void for_each_voxel(const Shape& shape, Visit visit) {
  for (std::size_t angle = 0; angle < shape.angles; ++angle) {
    for (std::size_t row = 0; row < shape.rows; ++row) {
      for (std::size_t column = 0; column < shape.columns; ++column) visit(angle, row, column);
    }
  }
}

void require_same_shape(const Array& got, const Array& expected) {
  if (got.shape() != expected.shape()) throw std::logic_error("the arrays differ in shape");
}

}  // namespace

Array::Array(Volume description) : volume(std::move(description)), bytes(volume.bytes()) {}

Array::Array(Shape shape, DType dtype, const Generator& value) : Array(Volume{shape, dtype}) {
  std::vector<double> angles;
  for (std::size_t angle = 0; angle < shape.angles; ++angle) {
    angles.push_back(std::numbers::pi * static_cast<double>(angle) / static_cast<double>(shape.angles));
  }
  volume.angles = angles;
  for_each_voxel(shape, [&](auto... index) { set(index..., value(index...)); });
}

Array Array::random(Shape shape, DType dtype, double low, double high, unsigned seed) {
  std::mt19937 bits(seed);
  return {shape, dtype,
          [&](auto...) { return low + (high - low) * std::ldexp(static_cast<double>(bits()), -32); }};
}

std::byte* Array::line(std::size_t angle, std::size_t row) {
  return bytes.data() + (angle * shape().rows + row) * volume.line_bytes();
}

const std::byte* Array::line(std::size_t angle, std::size_t row) const {
  return bytes.data() + (angle * shape().rows + row) * volume.line_bytes();
}

double Array::operator()(std::size_t angle, std::size_t row, std::size_t column) const {
  return with_type(volume.dtype, [&]<class T>(T) {
    return static_cast<double>(reinterpret_cast<const T*>(line(angle, row))[column]);
  });
}

void Array::set(std::size_t angle, std::size_t row, std::size_t column, double value) {
  with_type(volume.dtype,
            [&]<class T>(T) { reinterpret_cast<T*>(line(angle, row))[column] = static_cast<T>(value); });
}

Array Array::as(DType dtype) const {
  if (dtype == volume.dtype) return *this;
  Array converted(volume.as(dtype));
  for_each_voxel(shape(), [&](auto... index) { converted.set(index..., (*this)(index...)); });
  return converted;
}

void Array::copy_to(const Block& block) const {
  for (std::size_t angle = block.angles().begin; angle < block.angles().end; ++angle) {
    for (std::size_t row = block.rows().begin; row < block.rows().end; ++row) {
      std::memcpy(block.line(angle, row), line(angle, row), volume.line_bytes());
    }
  }
}

void Array::copy_from(const ConstBlock& block) {
  for (std::size_t angle = block.angles().begin; angle < block.angles().end; ++angle) {
    for (std::size_t row = block.rows().begin; row < block.rows().end; ++row) {
      std::memcpy(line(angle, row), block.line(angle, row), volume.line_bytes());
    }
  }
}

::testing::AssertionResult same_bits(const Array& got, const Array& expected) {
  if (got.shape() != expected.shape() || got.volume.dtype != expected.volume.dtype) {
    return ::testing::AssertionFailure()
           << "got " << name_of(got.volume.dtype) << " of " << got.shape().angles << " x " << got.shape().rows
           << " x " << got.shape().columns << ", expected " << name_of(expected.volume.dtype) << " of "
           << expected.shape().angles << " x " << expected.shape().rows << " x " << expected.shape().columns;
  }
  if (got.bytes == expected.bytes) return ::testing::AssertionSuccess();
  std::size_t offset = 0;
  while (got.bytes[offset] == expected.bytes[offset]) ++offset;
  const std::size_t voxel = offset / size_of(got.volume.dtype);
  const std::size_t column = voxel % got.shape().columns;
  const std::size_t row = voxel / got.shape().columns % got.shape().rows;
  const std::size_t angle = voxel / got.shape().columns / got.shape().rows;
  return ::testing::AssertionFailure()
         << "voxel (" << angle << ", " << row << ", " << column << ") is " << got(angle, row, column)
         << ", expected " << expected(angle, row, column);
}

double relative_error(const Array& got, const Array& expected) {
  require_same_shape(got, expected);
  double error = 0;
  double norm = 0;
  for_each_voxel(got.shape(), [&](auto... index) {
    const double truth = expected(index...);
    const double difference = got(index...) - truth;
    error += difference * difference;
    norm += truth * truth;
  });
  return std::sqrt(error / norm);
}

double largest_difference(const Array& got, const Array& expected) {
  require_same_shape(got, expected);
  double largest = 0;
  for_each_voxel(got.shape(), [&](auto... index) {
    const double difference = std::abs(got(index...) - expected(index...));
    if (difference > largest || std::isnan(difference)) largest = difference;
  });
  return largest;
}

}  // namespace sinoflow::testing
