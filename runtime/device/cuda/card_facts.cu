#include <dlfcn.h>

#include <array>
#include <cstdio>

#include "runtime/device/cuda/card_facts.cuh"

// Both libraries come with the driver, so they are loaded only here. Each of their calls returns 0 for
// success.

namespace sinoflow::inline runtime::inline cuda {
namespace {

template <class... Arguments>
bool succeeds(void* library, const char* name, Arguments... arguments) {
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

}  // namespace

std::string card_uuid(int number) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  int device = 0;
  std::array<unsigned char, 16> bytes{};
  // Only the second version tells the instances of one card apart.
  if (!succeeds(driver, "cuDeviceGet", &device, number) ||
      !succeeds(driver, "cuDeviceGetUuid_v2", bytes.data(), device))
    return {};
  std::string text;
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    if (index >= 4 && index <= 10 && index % 2 == 0) text += '-';
    std::array<char, 3> digits{};
    std::snprintf(digits.data(), digits.size(), "%02x", bytes[index]);
    text += digits.data();
  }
  return text;
}

Bytes memory_in_use(int number) {
  static void* const nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  static const bool has_started = succeeds(nvml, "nvmlInit_v2");
  struct {
    unsigned long long total, free, used;
  } memory{};
  for (const std::string kind : {"GPU-", "MIG-"}) {
    if (void* card = nullptr;
        has_started &&
        succeeds(nvml, "nvmlDeviceGetHandleByUUID", (kind + card_uuid(number)).c_str(), &card) &&
        succeeds(nvml, "nvmlDeviceGetMemoryInfo", card, &memory))
      return memory.used;
  }
  return 0;
}

}  // namespace sinoflow::inline runtime::inline cuda
