#include "runtime/device/cuda/card_facts.cuh"

#include "tests/emulator/card/driver.hpp"

namespace sinoflow::inline runtime::inline cuda {

std::string card_uuid(int number) { return "emulated-" + std::to_string(number); }

Bytes memory_in_use(int number) {
  Bytes used = 0;
  emulator::call([&](emulator::Driver& driver) { used = driver.used_on(number); });
  return used;
}

}  // namespace sinoflow::inline runtime::inline cuda
