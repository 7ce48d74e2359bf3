#include "methods/reconstruct/row_alignment.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/projectors/special_functions.hpp"
#include "methods/common/parallel_loops.hpp"

namespace sinoflow::methods {
namespace {

void align_line(const LineShift& shift, const float* gains, std::span<const float> from,
                std::span<float> to) {
  // The compiler makes vectors of loops of a fixed length.
  constexpr int run = 16;
  const auto columns = static_cast<int>(from.size());
  const auto end = static_cast<int>(to.size());
  for (int x = 0; x < end; x += run) {
    const int first = x + shift.first;
    if (first < 0 || first + run + LineShift::taps > columns || x + run > end) {
      for (int i = x; i < std::min(x + run, end); ++i) to[i] = gains[i] * shift.read(from.data(), columns, i);
      continue;
    }
    const float* const values = &from[first];
    float aligned[run];
    for (int i = 0; i < run; ++i) {
      float sum = 0;
#pragma GCC unroll 8
      for (int k = 0; k < LineShift::taps; ++k) sum += shift.weights[k] * values[i + k];
      aligned[i] = gains[x + i] * sum;
    }
    std::ranges::copy(aligned, &to[x]);
  }
}

class AlignedReconstructor : public Reconstructor {
 public:
  AlignedReconstructor(RowAlignment alignment, std::unique_ptr<Reconstructor> next)
      : alignment_(std::move(alignment)), next_(std::move(next)) {}

  std::size_t lanes() const override { return next_->lanes(); }

  std::unique_ptr<DeviceMethod> on_device() const override {
    const AlignedDeviceSpec spec{alignment_, next_->on_device()};
    return spec.next ? DeviceVersion<AlignedDeviceSpec>::of(spec) : nullptr;
  }

  Footprint footprint(std::size_t batch) const override {
    Footprint footprint = next_->footprint(batch);
    footprint.tables += alignment_.table_bytes();
    footprint.shared += alignment_.sinogram().bytes(batch);
    return footprint;
  }

  void start(Arena& tables) override {
    shifts_ = copy_into(tables, alignment_.shift_table());
    gains_ = copy_into(tables, alignment_.gain_table());
    next_->start(tables);
  }

  void run(const View<const float>& sinograms, const View<float>& slices, Context& context) const override {
    constexpr std::size_t lines_in_task = 16;
    const View<float> aligned = alignment_.sinogram().take(context.scratch, sinograms.rows).view<float>();
    for_each_piece(context, aligned.rows, aligned.angles.size(), lines_in_task,
                   [&](std::size_t row, Range angles, Worker&) {
                     for (std::size_t angle = angles.begin; angle < angles.end; ++angle) {
                       align_line(shifts_[row], gains_, {sinograms.line(angle, row), sinograms.columns},
                                  {aligned.line(angle, row), aligned.columns});
                     }
                   });
    next_->run(aligned, slices, context);
  }

 private:
  RowAlignment alignment_;
  std::unique_ptr<Reconstructor> next_;
  const LineShift* shifts_ = nullptr;
  const float* gains_ = nullptr;
};

}  // namespace

LineShift LineShift::by(double distance) {
  constexpr int radius = taps / 2;
  LineShift shift{.first = static_cast<int>(std::floor(distance)) + 1 - radius};
  for (int k = 0; k < taps; ++k) {
    const double offset = shift.first + k - distance;
    shift.weights[k] = static_cast<float>(sinc(offset) * sinc(offset / radius));
  }
  const float sum = std::accumulate(std::begin(shift.weights), std::end(shift.weights), 0.0F);
  for (float& weight : shift.weights) weight /= sum;
  return shift;
}

std::vector<LineShift> RowAlignment::shift_table() const {
  std::vector<LineShift> table(shape.rows);
  for (std::size_t row = 0; row < table.size(); ++row) table[row] = LineShift::by(shift(row));
  return table;
}

std::vector<float> RowAlignment::gain_table() const {
  std::vector<float> table(shape.columns);
  for (std::size_t column = 0; column < table.size(); ++column) table[column] = gain(column);
  return table;
}

std::unique_ptr<Reconstructor> with_aligned_rows(RowAlignment alignment,
                                                 std::unique_ptr<Reconstructor> next) {
  return std::make_unique<AlignedReconstructor>(std::move(alignment), std::move(next));
}

}  // namespace sinoflow::methods
