// The device's side of totals.hpp.
#pragma once

#include <vector>

#include "runtime/device/cuda/launch.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {

/// One thread is enough for a few thousand totals, once in a run.
template <class Total>
__global__ void merge_into_first(Total* totals, std::size_t count) {
  for (std::size_t index = 1; index < count; ++index) totals[0].merge(totals[index]);
}

/// Totals that stay on the device from batch to batch, enough of them that threads do not queue for one.
template <class Total>
struct DeviceTotals {
  std::size_t count;
  Total* data = nullptr;

  Bytes table_bytes() const { return bytes_for<Total>(count); }
  void start(Arena& tables, DeviceContext& context) {
    data = const_cast<Total*>(context.upload(tables, std::vector<Total>(count)));
  }

  /// Over all threads and ranks. Call it once, at the end.
  Total reduce(DeviceContext& context) const {
    launch(merge_into_first<Total>, {1, 1}, context.stream, data, count);
    return context.reducer.all_reduce(context.download(data, 1).front());
  }
};

}  // namespace sinoflow::methods
