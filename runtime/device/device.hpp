// A GPU as the runtime sees it. runtime/device/cuda implements this; nothing here needs the CUDA toolkit.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "runtime/core/block.hpp"
#include "runtime/core/error.hpp"
#include "runtime/device/value_counts.hpp"

namespace sinoflow::inline runtime {

/// A call to the device has failed. The cause may lie in work that was queued earlier.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A point in a stream. Any thread may use it.
class Event {
 public:
  virtual ~Event() = default;

  virtual bool has_passed() const = 0;
  virtual void wait() const = 0;
  /// Both have passed.
  virtual double seconds_since(const Event& earlier) const = 0;
};

/// A queue of work, which the device does in order and at some later time.
class Stream {
 public:
  /// Waits for the work.
  virtual ~Stream() = default;

  // Host memory must stay as it is until a later event has passed, or `finish` has returned.
  virtual void upload(void* to, const void* from, Bytes size) = 0;
  virtual void download(void* to, const void* from, Bytes size) = 0;
  /// Between two places on the device that do not overlap.
  virtual void copy(void* to, const void* from, Bytes size) = 0;
  virtual void clear(void* to, Bytes size) = 0;

  /// Two blocks of the same slices.
  virtual void convert_to_float(const ConstBlock& input, const Block& output) = 0;
  /// Makes NaN and infinity 0, and adds what it finds to `value_counts`, which lies on the device.
  virtual void zero_non_finite(const Block& block, ValueCounts* value_counts) = 0;

  /// Says, for a profiler, that the work which is queued next is that method's.
  virtual void mark(const std::string& method, const ConstBlock& input, const ConstBlock& output) = 0;

  virtual std::unique_ptr<Event> record() = 0;
  /// Later work in this stream starts only after `event`. The caller does not wait.
  virtual void wait_for(const Event& event) = 0;
  /// Waits for all work so far.
  virtual void finish() = 0;
};

/// Undoes an allocation or a pinning, once the device has ended all its work.
using DeviceMemory = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

/// It outlives all that it hands out.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::string name() const = 0;
  /// The same for all processes of a node that have opened this card or MIG instance, however they number it.
  virtual std::string place() const = 0;
  virtual Bytes free_memory() const = 0;

  /// For DeviceBuffer, which counts it.
  virtual DeviceMemory allocate(Bytes size) = 0;
  /// Locks host memory in place, so that copies to and from it run beside other work.
  virtual DeviceMemory pin(std::span<std::byte> memory) = 0;
  virtual std::unique_ptr<Stream> make_stream() = 0;
};

/// The way to the devices, which the CUDA code fills in where the program has any.
struct DeviceBackend {
  /// Null in a program that was built without.
  static const DeviceBackend*& linked() {
    static const DeviceBackend* backend = nullptr;
    return backend;
  }

  /// What the driver, the context and cuFFT may keep resident on the host: nothing where there is no driver.
  Bytes (*host_allowance)() = nullptr;
  /// What they may take on the device after it has been opened.
  Bytes device_margin = 0;
  /// Both throw Error, with the cause, where there is no card.
  int (*count)() = nullptr;
  std::unique_ptr<Device> (*open)(int number) = nullptr;
  /// By all processes, as far as that is known without opening the card.
  Bytes (*memory_in_use)(int number) = nullptr;
};

}  // namespace sinoflow::inline runtime
