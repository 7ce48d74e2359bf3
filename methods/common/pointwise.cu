// All pointwise methods on the device. They are one unit because Thrust is slow to compile.
#define SINOFLOW_POINTWISE_PART DevicePart

// Under nvcc, fmt 9 turns constexpr off, and then fails on its own checks of format strings.
#define FMT_USE_CONSTEXPR 1

#include "kernels/lines/line_threads.cuh"
#include "methods/common/pointwise.hpp"

namespace sinoflow::methods {

template <class Functor, class Output>
struct TransformLine {
  ConstPlanes input;
  BasicPlanes<Output> output;
  Functor functor;

  __device__ void operator()(const LineThread& thread) const {
    const float* const from = input.line(thread.slice, thread.line);
    Output* const to = output.line(thread.slice, thread.line);
    thread.along(
        input.columns, [&](std::size_t x) { return from[x]; },
        [&](std::size_t x, float value) { to[x] = static_cast<Output>(of(value)); });
  }

  __device__ auto of(float value) const {
    if constexpr (InDoublePrecision<Functor>) {
      return functor.of(static_cast<double>(value));
    } else {
      return functor.template of<OneLane>(value);
    }
  }
};

template <class Spec>
class DevicePointwise : public DeviceMethod {
 public:
  explicit DevicePointwise(const Spec& spec) : spec_(spec) {}

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    spec_.with_output_type([&]<class Output>(Output) {
      using Transform = TransformLine<decltype(Spec::functor), Output>;
      for_each_line_thread(input, context.stream,
                           Transform{planes_of<float>(input), planes_of<Output>(output), spec_.functor});
    });
  }

  void finish(DeviceContext& context) override {
    for (const Value::Entry& entry : spec_.side_outputs) context.reporter.publish(entry.key, entry.value);
  }

 private:
  Spec spec_;
};

}  // namespace sinoflow::methods

template <class Step>
struct sinoflow::methods::Pointwise<Step, sinoflow::methods::DevicePart> {
  using Spec = typename Step::Spec;
  static inline const DeviceRegistration<Spec, DevicePointwise<Spec>> registration{};
};

#include <pointwise_methods.inc>
