#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/device/device.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow::inline runtime {

/// The device memory that a method needs besides its input and output. Add sizes up with `bytes_for`.
struct DeviceFootprint {
  /// Kept from `start` to `finish`.
  Bytes tables = 0;
  /// For the work that one call queues, cuFFT's work areas and Thrust's temporaries included.
  Bytes scratch = 0;
};

/// What the runtime lends a device method for one call.
struct DeviceContext {
  /// All of the method's work goes here.
  Stream& stream;
  /// On the device. It holds `DeviceFootprint::scratch`, and starts empty for each call.
  Arena scratch;
  /// The number of slices that the footprint was asked for. No call brings more, and some bring fewer.
  std::size_t batch;
  /// On the host. Empty unless the method's needs ask for them.
  References references;
  Reporter& reporter;
  Reducer& reducer = Reducer::single_rank();

  /// Puts a table on the device, and waits until it is there.
  template <class Values>
  const auto* upload(Arena& tables, const Values& values) {
    const std::span from(values);
    const auto to = tables.take<typename decltype(from)::value_type>(from.size());
    stream.upload(to.data(), from.data(), from.size_bytes());
    stream.finish();
    return to.data();
  }

  /// Waits for the work so far.
  template <class T>
  std::vector<T> download(const T* from, std::size_t count) {
    std::vector<T> values(count);
    stream.download(values.data(), from, count * sizeof(T));
    stream.finish();
    return values;
  }
};

/// A planned method's version for the device. The method's `Needs` hold for it too, but for the lanes.
///
/// Its result may differ from the host's by rounding, but may not depend on the blocks or the batch.
/// The host's method outlives it, and is neither started nor finished.
class DeviceMethod {
 public:
  virtual ~DeviceMethod() = default;

  /// A power of two: the least batch on which it reaches its speed. It copes with any.
  virtual std::size_t lanes() const { return 1; }

  /// For calls with up to `batch` slices. The planner calls it often, before `start`. It may query the
  /// device, and throw DeviceError.
  virtual DeviceFootprint footprint(std::size_t /*batch*/) const { return {}; }

  /// `tables` is on the device, and holds `DeviceFootprint::tables`.
  virtual void start(Arena& /*tables*/, DeviceContext& /*context*/) {}

  /// As `BlockMethod::run`, with blocks on the device, and for line methods too. It only queues work:
  /// waiting here would leave the device idle between batches.
  virtual void run(const ConstBlock& input, const Block& output, DeviceContext& context) = 0;

  virtual void finish(DeviceContext& /*context*/) {}
};

/// What one method does to a value within a kernel that it shares with others.
struct FusedStep {
  /// Which pointwise method it is. With 0 there is none, or the kernel's own method has done the work.
  std::int64_t kind = 0;
  unsigned functor[8]{};
  /// Where it is not null, NaN and infinity then become 0, and what is found is added there.
  ValueCounts* value_counts = nullptr;
};

/// The first is that of the kernel's own method. Only the last may make integers.
///
/// Put it last among a kernel's arguments: GCC 12 clears no padding behind an array of structs, and the
/// emulated device would take that for host pointers.
struct FusedSteps {
  static constexpr int most = 3;

  FusedStep steps[most];
};

/// The device version of a line method, whose kernel may do the work of its neighbours, or count what it
/// transforms.
class FusingDeviceMethod : public DeviceMethod {
 public:
  /// Each kind can do what those before it can.
  enum class Fusion : std::uint8_t {
    none,
    /// Its kernel takes uint16 too, where the method needs float32, and applies steps that give floats.
    leads_floats,
    /// The last step may make integers.
    leads,
    /// It can be a later step of another's kernel too.
    follows,
  };

  virtual Fusion fusion() const = 0;
  virtual FusedStep as_step() const { return {}; }

  /// With `is_halo`, as in `Line`, another share of the volume counts these slices.
  virtual void transform(const ConstBlock& input, const Block& output, DeviceContext& context, bool is_halo,
                         const FusedSteps& steps) = 0;

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) final {
    transform(input, output, context, false, {{as_step()}});
  }
};

/// Joins host code to device code that the program may have been built without. A `Spec` is a struct that
/// says all that the two versions of a method have in common.
template <class Spec>
struct DeviceVersion {
  /// Null where there is no device code.
  static std::unique_ptr<DeviceMethod> of(const Spec& spec) { return make == nullptr ? nullptr : make(spec); }

  static inline std::unique_ptr<DeviceMethod> (*make)(const Spec&) = nullptr;
};

/// A constant of this type, in a *.cu file, says that `Implementation` is constructed from that spec.
template <class Spec, class Implementation>
struct DeviceRegistration {
  DeviceRegistration() {
    DeviceVersion<Spec>::make = [](const Spec& spec) -> std::unique_ptr<DeviceMethod> {
      return std::make_unique<Implementation>(spec);
    };
  }
};

}  // namespace sinoflow::inline runtime
