// The calls that allocate, pin and copy.
#include <cuda_runtime.h>
#include <fmt/format.h>

#include "tests/emulator/card/driver.hpp"
#include "tests/emulator/card/pace.hpp"

using namespace sinoflow;
using namespace sinoflow::emulator;

namespace {

Bytes free_bytes(const Driver& driver) {
  return driver.settings.memory - std::min(driver.settings.memory, driver.used_on(current_device()));
}

enum class Pinning : std::uint8_t { none, partial, whole };

Pinning pinning_of(const Driver& driver, const void* memory, Bytes size) {
  const auto* const start = static_cast<const std::byte*>(memory);
  const auto after = driver.pinned.lower_bound(start + size);
  if (after == driver.pinned.begin()) return Pinning::none;
  const auto [pinned, pinned_size] = *std::prev(after);
  if (pinned + pinned_size <= start) return Pinning::none;
  return pinned <= start && start + size <= pinned + pinned_size ? Pinning::whole : Pinning::partial;
}

/// Checks the host's side of a copy, and returns how many of its bytes are not pinned.
Bytes unpinned_bytes(const Driver& driver, const void* memory, Bytes size) {
  if (memory == nullptr || driver.memory.covers(memory))
    throw Failure{cudaErrorInvalidValue, "the host's side of the copy is not on the host"};
  const Pinning pinning = pinning_of(driver, memory, size);
  if (pinning == Pinning::partial)
    throw Failure{cudaErrorInvalidValue, "the copy straddles an end of pinned memory"};
  return pinning == Pinning::whole ? 0 : size;
}

void pace_copy(const Driver& driver, Queue& queue, void* to, const void* from, Bytes size,
               cudaMemcpyKind kind) {
  if (kind == cudaMemcpyDeviceToDevice) return driver.take_time(queue, seconds_within_card(size));
  const bool is_pinned = unpinned_bytes(driver, kind == cudaMemcpyHostToDevice ? from : to, size) == 0;
  driver.take_time(queue, seconds_across_bus(size, is_pinned));
  // These are a method's totals, which it goes on to use.
  if (kind == cudaMemcpyDeviceToHost && !is_pinned) std::memset(to, 0, size);
}

}  // namespace

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return call([&](Driver& driver) {
    *free = free_bytes(driver);
    *total = driver.settings.memory;
  });
}

cudaError_t cudaMalloc(void** memory, std::size_t size) {
  return call([&](Driver& driver) {
    if (size > free_bytes(driver)) {
      throw Failure{cudaErrorMemoryAllocation,
                    fmt::format("{} bytes are wanted, and {} are free", size, free_bytes(driver))};
    }
    *memory = size == 0 ? nullptr : driver.memory.allocate(current_device(), size, driver.settings.pace == 0);
    driver.counts.allocated += size;
    driver.counts.peak_allocated = std::max(driver.counts.peak_allocated, driver.counts.allocated);
  });
}

cudaError_t cudaFree(void* memory) {
  return releasing_call([&](Driver& driver) {
    if (memory == nullptr) return;
    const std::span bytes = driver.memory.allocation_at(memory);
    driver.expect_unused(bytes, "memory that is freed");
    driver.memory.release(memory);
    driver.counts.allocated -= bytes.size();
  });
}

cudaError_t cudaHostRegister(void* memory, std::size_t size, unsigned /*flags*/) {
  return call([&](Driver& driver) {
    if (size == 0 || memory == nullptr || driver.memory.covers(memory))
      throw Failure{cudaErrorInvalidValue, "there is no host memory to pin"};
    if (pinning_of(driver, memory, size) != Pinning::none)
      throw Failure{cudaErrorHostMemoryAlreadyRegistered};
    driver.pinned.emplace(static_cast<const std::byte*>(memory), size);
    driver.counts.pinned += size;
    driver.counts.peak_pinned = std::max(driver.counts.peak_pinned, driver.counts.pinned);
  });
}

cudaError_t cudaHostUnregister(void* memory) {
  return releasing_call([&](Driver& driver) {
    const auto pinned = driver.pinned.extract(static_cast<const std::byte*>(memory));
    if (!pinned) throw Failure{cudaErrorHostMemoryNotRegistered};
    driver.counts.pinned -= pinned.mapped();
    driver.expect_unused({pinned.key(), pinned.mapped()}, "memory that is unpinned");
    if (!is_host_pointer(memory))
      driver.lose_card({cudaErrorIllegalAddress, "host memory was unmapped while pinned"});
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return call([&](Driver& driver) {
    Queue& queue = *driver.queue_of(stream);
    if (size == 0) return;
    if (kind != cudaMemcpyDeviceToHost) driver.memory.check_range(to, size, "the copy's destination");
    if (kind != cudaMemcpyHostToDevice) driver.memory.check_range(from, size, "the copy's source");
    if (kind == cudaMemcpyHostToDevice) {
      driver.counts.uploaded_unpinned += unpinned_bytes(driver, from, size);
      driver.counts.uploaded += size;
    } else if (kind == cudaMemcpyDeviceToHost) {
      driver.counts.downloaded_unpinned += unpinned_bytes(driver, to, size);
      driver.counts.downloaded += size;
    } else {
      const auto distance = static_cast<const std::byte*>(to) - static_cast<const std::byte*>(from);
      if (static_cast<Bytes>(std::abs(distance)) < size)
        throw Failure{cudaErrorInvalidValue, "the copy overlaps itself"};
      driver.counts.copied_on_device += size;
    }
    if (driver.settings.pace > 0) return pace_copy(driver, queue, to, from, size, kind);
    driver.queues.push(queue, {[=] { std::memcpy(to, from, size); }, {to, from}});
  });
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t size, cudaStream_t stream) {
  return call([&](Driver& driver) {
    Queue& queue = *driver.queue_of(stream);
    if (size == 0) return;
    driver.memory.check_range(to, size, "the memory to set");
    if (driver.settings.pace > 0) return driver.take_time(queue, seconds_within_card(size));
    driver.queues.push(queue, {[=] { std::memset(to, value, size); }, {to}});
  });
}
