#pragma once

#include <thrust/scan.h>

#include <vector>

#include "runtime/device/cuda/thrust.cuh"
#include "runtime/device/host_and_device.hpp"
#include "runtime/method/device_method.hpp"

namespace sinoflow::cuda {

/// Totals that stay on the device from batch to batch, enough of them that threads do not queue for one.
/// A `Total` starts empty, and has a `merge` whose order does not matter.
template <class Total>
class PartialTotals {
 public:
  explicit PartialTotals(std::size_t count) : count_(count) {}

  std::size_t count() const { return count_; }
  Total* data() const { return totals_; }

  DeviceFootprint footprint() const {
    // A scan keeps a flag and two totals for each tile, and for 32 more. No tile is smaller than a warp.
    // The constant is for aligning each of those arrays, and the whole.
    const std::size_t tiles = divide_up(count_, 32) + 32;
    return {.tables = bytes_for<Total>(count_),
            .scratch = bytes_for<std::byte>(tiles * (2 * sizeof(Total) + 16) + 2_KiB)};
  }

  void start(Arena& tables, DeviceContext& context) {
    totals_ = const_cast<Total*>(context.upload(tables, std::vector<Total>(count_)));
  }

  /// Once, at the end. It is the last value of a scan: the temporaries of `thrust::reduce` depend on the
  /// card.
  Total reduce(DeviceContext& context) {
    with_thrust(context.stream, context.scratch, [first = totals_, count = count_](auto policy) {
      thrust::inclusive_scan(policy, first, first + count, first, Merge{});
    });
    return context.download(totals_ + count_ - 1, 1).front();
  }

  struct Merge {
    SINOFLOW_HOST_AND_DEVICE Total operator()(Total total, const Total& other) const {
      total.merge(other);
      return total;
    }
  };

 private:
  std::size_t count_;
  Total* totals_ = nullptr;
};

}  // namespace sinoflow::cuda
