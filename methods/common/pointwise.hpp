// A pointwise method is one file, NAME.pointwise.cpp, with a functor, a class derived from PointwiseMethod,
// and the line `template struct Pointwise<Class>;`.
//
// The build compiles that file as ordinary code, once for each instruction set (through pointwise.simd.cpp),
// and for the device (through pointwise.cuh). The last line instantiates the part that belongs to each. The
// parts are linked by name, so the file has no unnamed namespace, and it defines no variable.
#pragma once

#include <stdexcept>

#include "kernels/simd/dispatch.hpp"
#include "kernels/simd/value_maths.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {

/// A `Functor` is a plain struct with `template <class Lanes, class Floats> Floats of(Floats x) const`, which
/// is SINOFLOW_HOST_AND_DEVICE and gets a vector or one value; value_maths.hpp describes `Lanes`. For double
/// precision, with integer output, it has `template <class Doubles> Doubles of(Doubles x) const` instead.
/// `Outputs` are the types that `plan` may choose from. Integers are rounded towards zero.
///
/// The derived class has a `static About about()`, and its `plan` sets `spec_.functor`.
template <class Functor, class... Outputs>
class PointwiseMethod : public LineMethod {
 public:
  struct Spec {
    Functor functor{};
    /// Those that follow from the parameters.
    Value::Map side_outputs;
    DType output = DType::f32;

    static constexpr bool can_make(DType dtype) { return ((dtype == dtype_of<Outputs>()) || ...); }

    template <class Action>
    void with_output_type(Action action) const {
      ((output == dtype_of<Outputs>() ? action(Outputs{}) : void()), ...);
    }
  };

  std::unique_ptr<DeviceMethod> on_device() const final { return DeviceVersion<Spec>::of(spec_); }

  void finish(Context& context) final {
    for (const Value::Entry& entry : spec_.side_outputs) context.publish(entry.key, entry.value);
  }

 protected:
  Spec spec_;
};

struct RegistryPart;
struct DevicePart;
template <class Target>
struct VectorPart;

#ifndef SINOFLOW_POINTWISE_PART
#define SINOFLOW_POINTWISE_PART RegistryPart
#endif

template <class Step, class Part = SINOFLOW_POINTWISE_PART>
struct Pointwise;

template <class Step, class Target>
struct Pointwise<Step, VectorPart<Target>> {
  static void run(const typename Step::Spec& spec, const Line& line);
};

template <class Step>
struct Pointwise<Step, RegistryPart> final : Step {
  Needs plan(const Volume& input) override {
    Needs needs = Step::plan(input);
    if (needs.input != DType::f32 || !Step::Spec::can_make(needs.output.dtype))
      throw std::logic_error("a pointwise method must take float32, and make one of its output types");
    this->spec_.output = needs.output.dtype;
    return needs;
  }

  void run(const Line& line) override {
    with_active_isa(
        [&]<class Target>(Target) { Pointwise<Step, VectorPart<Target>>::run(this->spec_, line); });
  }

  static inline const Registration<Pointwise> registration{Step::about()};
};

}  // namespace sinoflow::methods
