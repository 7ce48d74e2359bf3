#include "tests/support/array_scan.hpp"

#include <cstring>

namespace sinoflow::testing {

ArrayScan::ArrayScan(Array projections, bool as_compressed)
    : data(std::move(projections)),
      dark(Array::random({1, data.shape().rows, data.shape().columns}, DType::f32, 0, 200, 11)),
      flat(Array::random(dark.shape(), DType::f32, 4000, 7000, 12)),
      layout_{.volume = data.volume,
              .access = {.sinogram = {.efficient = !as_compressed, .scattered = true}}} {}

std::unique_ptr<Source> ArrayScan::open(MemoryBudget& /*budget*/, Workers& /*workers*/) const {
  return std::make_unique<ArraySource>(data);
}

void ArrayScan::average_references(Averaging /*averaging*/, std::span<float> dark_mean,
                                   std::span<float> flat_mean, MemoryBudget& /*budget*/,
                                   Workers& /*workers*/) const {
  std::memcpy(dark_mean.data(), dark.bytes.data(), dark_mean.size_bytes());
  std::memcpy(flat_mean.data(), flat.bytes.data(), flat_mean.size_bytes());
}

}  // namespace sinoflow::testing
