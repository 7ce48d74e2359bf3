#include "methods/correct/remove_zingers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/simd/dispatch.hpp"
#include "kernels/zingers/zinger_kernels.hpp"
#include "methods/common/parallel_loops.hpp"
#include "methods/common/shared_parameters.hpp"
#include "methods/common/view_order.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {

std::vector<NearViews> ZingerSpec::near_views() const {
  const std::vector<int> order = order_of_views(input);
  const auto shift_of = [&](std::size_t view) {
    const auto& shifts = input.acquisition.shifts;
    return shifts && view < shifts->size() ? (*shifts)[view] : 0.0;
  };
  const auto width = static_cast<double>(input.shape.columns);
  std::vector<NearViews> table(order.size());
  for (std::ptrdiff_t place = 0; place < std::ssize(order); ++place) {
    const std::size_t view = order[place];
    NearViews& near = table[view];
    for (const int step : {-1, 1, -2, 2}) {
      if (!compares_views || place + step < 0 || place + step >= std::ssize(order)) continue;
      const std::size_t other = order[place + step];
      near.views[near.count] = static_cast<std::uint32_t>(other);
      near.turns[near.count] = static_cast<float>(turn_between(input, view, other));
      near.shifts[near.count] =
          static_cast<int>(std::lround(std::clamp(shift_of(other) - shift_of(view), -width, width)));
      ++near.count;
    }
    for (int index = near.count; index < NearViews::most; ++index) {
      near.views[index] = near.count > 0 ? near.views[index - near.count] : static_cast<std::uint32_t>(view);
    }
  }
  return table;
}

namespace {

class RemoveZingers : public BlockMethod {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("kernel_size", widest_, "The width of the widest zinger.")
        .in("pixels")
        .one_of({3, 5, 7, 9, 11, 13});
    parameters.add("dif", difference_, "A zinger is at least this much brighter than its surroundings.")
        .in("data units")
        .above(0);
    parameters.add("axis", axis_, "If given, a value is compared only within its plane across this axis.");
    declare_gpu_runner(parameters);
  }

  Needs plan(const Volume& input) override {
    if (input.is_reconstructed) {
      throw Error("it looks for zingers in projections, but gets reconstructed slices",
                  "Put it before the reconstruction, or use the remove_outlier of httomolibgpu.misc.corr.");
    }
    const int left_out = axis_ ? axis_->resolve(input.auto_axis) : -1;
    spec_ = {.input = input,
             .rule = {.difference = static_cast<float>(difference_),
                      .sign = input.is_logarithmic ? -1.0F : 1.0F,
                      .widest = widest_,
                      .compares_rows = left_out != 1,
                      .compares_columns = left_out != 2,
                      .rows = input.shape.rows},
             .compares_views = left_out != 0};
    Needs needs{.output = input.as(DType::f32),
                .halo = {.projection = spec_.compares_views ? NearViews::most / 2U : 0U,
                         .sinogram = spec_.rule.compares_rows ? 1U : 0U},
                .keeps_finite = true,
                .keeps_quantity = true};
    if (spec_.compares_views && !std::ranges::is_sorted(order_of_views(input)))
      needs.pattern = Pattern::sinogram;
    return needs;
  }

  std::unique_ptr<DeviceMethod> on_device() const override { return DeviceVersion<ZingerSpec>::of(spec_); }

  Footprint footprint(std::size_t /*batch*/) const override {
    return {.tables = bytes_for<NearViews>(spec_.input.shape.angles),
            .per_worker = bytes_for<int>(spec_.input.shape.columns)};
  }

  void start(Arena& tables, Context& /*context*/) override {
    near_ = tables.take<NearViews>(spec_.input.shape.angles);
    std::ranges::copy(spec_.near_views(), near_.begin());
  }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    constexpr std::size_t lines_at_once = 32;
    const View<const float> from = input.view<float>();
    const View<float> to = output.view<float>();
    const bool by_angle = output.pattern == Pattern::projection;
    for_each_piece(context, output.slices, output.lines, lines_at_once,
                   [&](std::size_t slice, Range lines, Worker& worker) {
                     const std::span<int> suspects = worker.scratch.take<int>(from.columns);
                     for (std::size_t line = lines.begin; line < lines.end; ++line) {
                       clean_line(from, to, by_angle ? slice : line, by_angle ? line : slice, suspects);
                     }
                   });
  }

 private:
  void clean_line(const View<const float>& from, const View<float>& to, std::size_t view, std::size_t row,
                  std::span<int> suspects) const {
    ZingerTest test(spec_.rule, from, near_[view], view, row);
    float* const cleaned = to.line(view, row);
    if (near_[view].count == 0) {
      std::iota(suspects.begin(), suspects.end(), 0);
    } else {
      suspects = suspects.first(active_kernels<ZingerKernels>().copy_and_screen(
          spec_.rule, from.line(view, row), test.other_lines(), from.columns, cleaned, suspects.data()));
    }
    for (const int x : suspects) cleaned[x] = test.cleaned(x);
  }

  int widest_ = 3;
  double difference_ = 0.2;
  std::optional<AxisChoice> axis_;
  ZingerSpec spec_;
  std::span<NearViews> near_;
};

const Registration<RemoveZingers> remove_zingers(
    {.names = {{"sinoflow.methods", "remove_outlier"}},
     .summary = "Replace zingers: spots that are bright, small and in one frame."});

}  // namespace
}  // namespace sinoflow::methods
