#include "methods/stripes/remove_stripe_offsets.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/lines/linear_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "kernels/stripes/stripe_offsets.hpp"
#include "methods/common/parallel_loops.hpp"
#include "methods/common/shared_parameters.hpp"
#include "methods/common/view_order.hpp"
#include "methods/stripes/rank_smoother.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

/// Where the axis is on the detector, on average over the views.
void place_axis(const Volume& input, StripeSearch& search) {
  const Acquisition& acquisition = input.acquisition;
  if (!acquisition.axis) return;
  search.knows_axis = true;
  search.middle_axis = acquisition.axis->column;
  if (const auto& shifts = acquisition.shifts; shifts && !shifts->empty()) {
    search.middle_axis +=
        std::accumulate(shifts->begin(), shifts->end(), 0.0) / static_cast<double>(shifts->size());
  }
  search.axis_slope = std::tan(acquisition.axis->tilt * one_degree);
  const std::size_t middle_row = input.rows_in_preview() / 2;
  search.first_row_from_middle =
      static_cast<double>(input.row_in_preview(0)) - static_cast<double>(middle_row);
  search.row_step = static_cast<double>(input.row_in_preview(1) - input.row_in_preview(0));
}

/// `sum = first + weight * second`, which may be one of them.
void add_lines(const float* first, float weight, const float* second, float* sum, std::size_t columns) {
  const float* const lines[]{first, second};
  const float weights[]{1, weight};
  active_kernels<LinearKernels>().weighted_sum(lines, weights, 2, sum, columns);
}

void average_bin(const StripeTable& table, int bin, const View<const float>& input, std::size_t row) {
  float* const means = table.means(bin);
  std::fill_n(means, table.columns, 0.0F);
  for (int place = table.first_of(bin); place < table.first_of(bin + 1); ++place) {
    const int view = table.order[place];
    if (table.counts_view(view)) add_lines(means, 1, input.line(view, row), means, input.columns);
  }
  for (int x = 0; x < table.columns; ++x) means[x] = table.mean_from(bin, means[x]);
}

void correct_bin(const StripeTable& table, int bin, const View<const float>& input, const View<float>& output,
                 std::size_t row) {
  const std::span views(table.order + table.first_of(bin), table.order + table.first_of(bin + 1));
  for (const int view : views) {
    add_lines(input.line(view, row), -1, table.profile(StripeProfile::offset), output.line(view, row),
              input.columns);
  }
  for (int x = 0; x < table.columns; ++x) {
    if (!table.is_repaired(bin, x)) continue;
    for (const int view : views) table.repair(output.line(view, row), x);
  }
}

class RemoveStripeOffsets : public BlockMethod {
 public:
  void declare(Parameters& parameters) override {
    RankSmoother::bound_size(parameters.add(
        "size", size_,
        "A column is compared with this many around it; stripes up to 8 times as wide are removed."));
    parameters
        .add("dim", dimensions_,
             "1 interpolates a faulty column only in the views where it is off, 2 in all views.")
        .one_of({1, 2});
    declare_gpu_runner(parameters);
  }

  Needs plan(const Volume& input) override {
    if (input.is_reconstructed) {
      throw Error("it looks for stripes in sinograms, but gets reconstructed slices",
                  "Put it before the reconstruction.");
    }
    // A wider window would take the sample's curvature for stripes, and its median would be slow.
    constexpr int furthest_reach = 15;
    const auto size = static_cast<int>(size_.value_or(usual_size));
    const auto columns = static_cast<int>(input.shape.columns);
    spec_ = {.input = input,
             .search = {.views = static_cast<int>(input.shape.angles),
                        .columns = columns,
                        .reach = std::min(size / 2, furthest_reach),
                        .widest = std::min(8 * size, columns / 8),
                        .repairs_all_views = dimensions_ == 2,
                        .matter = input.is_logarithmic ? 1.0F : -1.0F}};
    place_axis(input, spec_.search);
    return {.output = input.as(DType::f32),
            .pattern = Pattern::sinogram,
            .effect = Effect::transforms_in_place,
            .keeps_finite = true,
            .keeps_quantity = true};
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<StripeOffsetsSpec>::of(spec_);
  }

  Footprint footprint(std::size_t batch) const override {
    return {.tables = bytes_for<int>(spec_.input.shape.angles),
            .shared = StripeMemory::bytes(spec_.search, std::min(batch, most_together))};
  }

  void start(Arena& tables, Context& /*context*/) override {
    const std::span<int> order = tables.take<int>(spec_.input.shape.angles);
    std::ranges::copy(order_of_views(spec_.input), order.begin());
    search_ = spec_.search;
    search_.order = order.data();
  }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    for (std::size_t first = output.slices.begin; first < output.slices.end; first += most_together) {
      filter(input.view<float>(), output.view<float>(), output.slices.piece(first, most_together), context);
    }
  }

 private:
  static constexpr std::size_t usual_size = 7;
  /// One sinogram alone has too few tasks for a large machine.
  static constexpr std::size_t most_together = 8;

  void filter(const View<const float>& input, const View<float>& output, Range rows,
              const Context& context) const {
    Arena scratch = context.scratch;
    const StripeMemory memory(search_, rows, scratch);
    const auto for_each_range = [&](int count, std::size_t granule, auto task) {
      const std::size_t per_task = round_up(divide_up(count, stripe_bins), granule);
      for_each_piece(context, rows, count, per_task, [&](std::size_t row, Range piece, Worker& /*worker*/) {
        task(StripeTable(search_, memory, row), static_cast<int>(piece.begin), static_cast<int>(piece.end),
             row);
      });
    };
    const auto for_each_index = [&](int count, auto task) {
      for_each_range(count, 1, [&](const StripeTable& table, int begin, int end, std::size_t row) {
        for (int index = begin; index < end; ++index) task(table, index, row);
      });
    };
    const auto run_stage = [&]<class Stage>(const Stage& stage, int count) {
      if constexpr (std::is_same_v<Stage, stripe_stages::Measure>) {
        for_each_range(count, tile_columns,
                       [&](const StripeTable& table, int begin, int end, std::size_t /*row*/) {
                         active_kernels<StripeOffsetKernels>().measure(stage, table, begin, end);
                       });
      } else {
        for_each_index(
            count, [&](const StripeTable& table, int index, std::size_t /*row*/) { stage(table, index); });
      }
    };

    for_each_index(search_.views, [&](const StripeTable& table, int view, std::size_t row) {
      table.levels()[view] = level_of_view(input.line(view, row), table.columns);
    });
    choose_views(run_stage);
    for_each_index(stripe_bins, [&](const StripeTable& table, int bin, std::size_t row) {
      average_bin(table, bin, input, row);
    });
    find_stripes(search_, run_stage);
    for_each_index(stripe_bins, [&](const StripeTable& table, int bin, std::size_t row) {
      correct_bin(table, bin, input, output, row);
    });
  }

  std::optional<std::size_t> size_ = usual_size;
  int dimensions_ = 1;
  StripeOffsetsSpec spec_;
  StripeSearch search_;
};

const Registration<RemoveStripeOffsets> remove_stripe_offsets(
    {.names = {{"sinoflow.methods", "remove_stripe_based_sorting"}},
     .summary = "Remove stripes, narrow or wide, and keep what is centred on the axis.",
     .sets_auto_axis = Pattern::sinogram});

}  // namespace
}  // namespace sinoflow::methods
