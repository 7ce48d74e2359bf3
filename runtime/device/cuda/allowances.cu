#include <unistd.h>

#include <initializer_list>

#include "runtime/device/cuda/allowances.cuh"

namespace sinoflow::inline runtime::inline cuda {

Bytes host_allowance() {
  // The driver's files on Linux, in containers, and under WSL.
  for (const char* path : {"/proc/driver/nvidia", "/dev/nvidiactl", "/dev/dxg"}) {
    if (access(path, F_OK) == 0) return 224_MiB;
  }
  return 0;
}

Bytes device_margin() { return 128_MiB; }

}  // namespace sinoflow::inline runtime::inline cuda
