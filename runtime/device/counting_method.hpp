#pragma once

#include "runtime/device/device_method.hpp"

namespace sinoflow {

/// The device version of a line method that counts what it transforms. `run` gets only the slices to count.
class CountingDeviceMethod : public DeviceMethod {
 public:
  /// As `run`, for slices that another share of the volume counts: those with `Line::is_halo` on the host.
  virtual void run_on_halo(const ConstBlock& input, const Block& output, DeviceContext& context) = 0;
};

}  // namespace sinoflow
