#include "kernels/lines/line_threads.cuh"
#include "methods/correct/remove_zingers.hpp"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {
namespace {

struct CleanZingerLine {
  ZingerRule rule;
  const NearViews* near_views;
  View<const float> from;
  View<float> to;

  __device__ void operator()(const LineThread& thread) const {
    const NearViews& near = near_views[thread.angle];
    const float* const line = from.line(thread.angle, thread.row);
    const float* others[NearViews::most];
    for (int index = 0; index < NearViews::most; ++index)
      others[index] = from.line(near.views[index], thread.row);
    float* const cleaned = to.line(thread.angle, thread.row);
    for (std::size_t x = thread.index % LineThread::threads_per_line; x < from.columns;
         x += LineThread::threads_per_line) {
      const float own = line[x];
      const bool is_suspect =
          near.count == 0 || may_be_zinger(rule, own, others[0][x], others[1][x], others[2][x], others[3][x]);
      cleaned[x] = is_suspect
                       ? ZingerTest(rule, from, near, thread.angle, thread.row).cleaned(static_cast<int>(x))
                       : own;
    }
  }
};

class DeviceRemoveZingers : public DeviceMethod {
 public:
  explicit DeviceRemoveZingers(ZingerSpec spec) : spec_(std::move(spec)) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    return {.tables = bytes_for<NearViews>(spec_.input.shape.angles)};
  }

  void start(Arena& tables, DeviceContext& context) override {
    near_ = context.upload(tables, spec_.near_views());
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    for_each_line_thread(output, context.stream,
                         CleanZingerLine{spec_.rule, near_, input.view<float>(), output.view<float>()});
  }

 private:
  ZingerSpec spec_;
  const NearViews* near_ = nullptr;
};

const DeviceRegistration<ZingerSpec, DeviceRemoveZingers> zinger_registration;

}  // namespace
}  // namespace sinoflow::methods
