// The calls on devices and kernels.
#include <cuda_runtime.h>

#include "tests/emulator/card/driver.hpp"
#include "tests/emulator/card/dynamic_shared.hpp"
#include "tests/emulator/card/kernel_symbols.hpp"
#include "tests/emulator/card/launcher.hpp"

namespace sinoflow::emulator {
namespace {

constexpr int multiprocessor_count = 4;

void check_device(const Driver& driver, int device) {
  if (driver.settings.devices == 0) throw Failure{cudaErrorNoDevice};
  if (device < 0 || device >= driver.settings.devices) throw Failure{cudaErrorInvalidDevice};
}

void run_kernel(const CardMemory& memory, int sm, const cudaLaunchConfig_t& config, const Kernel& kernel) {
  run_grid(config, kernel, sm);
  try {
    memory.check_margins();
  } catch (const Failure& failure) {
    throw Failure{failure.code, facts_of(kernel.address).name + " " + failure.cause};
  }
}

}  // namespace

void Kernel::note_words(const void* object, std::size_t size) {
  const std::size_t before = words.size();
  words.resize(before + size / sizeof(void*));
  std::memcpy(&words[before], object, size);
}

cudaError_t queue_kernel(const cudaLaunchConfig_t& config, Kernel kernel) {
  return call([&](Driver& driver) {
    const auto allowed = driver.allowed_shared.find(kernel.address);
    check_limits(config, kernel, allowed == driver.allowed_shared.end() ? 0 : allowed->second);
    Work work{.uses = kernel.words};
    const auto is_on_host = [&](const void* word) {
      return !driver.memory.covers(word) && is_host_pointer(word);
    };
    if (std::any_of(kernel.words.begin(), kernel.words.end(), is_on_host)) {
      // A card would accept the launch too, and fault later.
      work.run = [name = facts_of(kernel.address).name] {
        throw Failure{cudaErrorIllegalAddress, name + " was handed a host pointer"};
      };
    } else {
      work.run = [&memory = driver.memory, sm = driver.settings.sm, config, queued = std::move(kernel)] {
        run_kernel(memory, sm, config, queued);
      };
    }
    driver.queue_launch(config.stream, std::move(work));
  });
}

}  // namespace sinoflow::emulator

using namespace sinoflow::emulator;

cudaError_t cudaGetDeviceCount(int* count) {
  return call([&](Driver& driver) {
    *count = driver.settings.devices;
    check_device(driver, 0);
  });
}

cudaError_t cudaGetDevice(int* device) {
  return call([&](Driver&) { *device = current_device(); });
}

cudaError_t cudaSetDevice(int device) {
  return call([&](Driver& driver) {
    check_device(driver, device);
    current_device() = device;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return call([&](Driver& driver) {
    check_device(driver, device);
    const int sm = driver.settings.sm;
    *properties = {
        "emulated device", driver.settings.memory, sm / 10, sm % 10, multiprocessor_count, 0, device, 0};
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return call([&](Driver& driver) {
    const KernelFacts& facts = facts_of(kernel);
    *attributes = {facts.shared_bytes, static_cast<int>(facts.most_threads), driver.settings.sm};
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute /*attribute*/, int value) {
  return call([&](Driver& driver) {
    const Bytes most = driver.settings.sm >= 70 ? most_allowed_shared_bytes : most_shared_bytes;
    if (facts_of(kernel).shared_bytes + value > most) throw Failure{cudaErrorInvalidValue};
    driver.allowed_shared[kernel] = value;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr /*attribute*/, int device) {
  return call([&](Driver& driver) {
    check_device(driver, device);
    *value = multiprocessor_count;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return call([](Driver& driver) {
    for (const Mark& end : driver.queues.ends(current_device())) driver.wait_for(end);
  });
}
