#include "runtime/device/device.hpp"

namespace sinoflow {

const DeviceBackend*& DeviceBackend::linked() {
  static const DeviceBackend* backend = nullptr;
  return backend;
}

}  // namespace sinoflow
