// The kernel of pointwise methods that follow no other fusing method.
#include <cstring>

#include "methods/common/pointwise.cuh"

namespace sinoflow::methods {
namespace {

template <class Input>
struct TransformLine {
  Input input;
  Block output;
  FusedSteps steps;

  __device__ void operator()(const LineThread& thread) const {
    const auto* const from = input.line(thread.slice, thread.line);
    run_fused(
        thread, steps, output, [&](std::size_t x) { return from[x]; }, [](float value) { return value; });
  }
};

template <class Step>
class DevicePointwise : public FusingDeviceMethod {
 public:
  explicit DevicePointwise(const typename Step::Spec& spec) : spec_(spec) {}

  Fusion fusion() const override { return Fusion::follows; }

  FusedStep as_step() const override {
    FusedStep step{.kind = PointwiseSteps::kind_of<Step>()};
    static_assert(sizeof spec_.functor <= sizeof step.functor);
    std::memcpy(step.functor, &spec_.functor, sizeof spec_.functor);
    return step;
  }

  void transform(const ConstBlock& input, const Block& output, DeviceContext& context, bool /*is_halo*/,
                 const FusedSteps& steps) override {
    transform_lines(input, output, steps, context.stream);
  }

  void finish(DeviceContext& context) override {
    for (const Value::Entry& entry : spec_.side_outputs) context.reporter.publish(entry.key, entry.value);
  }

 private:
  typename Step::Spec spec_;
};

template <class... Steps>
bool register_all(StepList<Steps...> /*list*/) {
  (DeviceRegistration<typename Steps::Spec, DevicePointwise<Steps>>(), ...);
  return true;
}

[[maybe_unused]] const bool are_registered = register_all(PointwiseSteps{});

}  // namespace

void transform_lines(const ConstBlock& input, const Block& output, const FusedSteps& steps, Stream& stream) {
  with_fused_input(input, [&]<class Input>(Input planes) {
    for_each_line_thread(input, stream, TransformLine<Input>{planes, output, steps});
  });
}

}  // namespace sinoflow::methods
