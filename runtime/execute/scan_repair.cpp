#include "runtime/execute/scan_repair.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <vector>

#include "runtime/method/line_loops.hpp"

namespace sinoflow::inline runtime {
namespace {

/// Linear between the numbers round each gap, and level at the ends. False where the line has no number.
bool interpolate_gaps(std::span<float> line) {
  const auto is_number = [](float value) { return std::isfinite(value); };
  for (auto gap = line.begin(); (gap = std::find_if_not(gap, line.end(), is_number)) != line.end();) {
    const auto end = std::find_if(gap, line.end(), is_number);
    if (gap == line.begin() && end == line.end()) return false;
    const double left = gap == line.begin() ? *end : gap[-1];
    const double right = end == line.end() ? left : *end;
    const auto steps = static_cast<double>(end - gap + 1);
    for (int step = 1; gap != end; ++gap, ++step)
      *gap = static_cast<float>(std::lerp(left, right, step / steps));
  }
  return true;
}

class RepairedScan : public Source {
 public:
  RepairedScan(std::unique_ptr<Source> scan, const RunContext& run, std::atomic<bool>& has_repaired)
      : scan_(std::move(scan)),
        run_(run),
        has_repaired_(has_repaired),
        rows_(run.plan.scan.volume.shape.rows) {}

  void read(const Block& block) override {
    scan_->read(block);
    const Range angles = block.angles();
    const Range rows = block.rows();
    const Range all{0, angles.size() * rows.size()};
    const std::size_t per_task = divide_up(256_KiB, block.line_bytes());
    run_.workers.for_each(divide_up(all.size(), per_task), [&](std::size_t task, std::size_t /*worker*/) {
      const Range lines = all.piece(task * per_task, per_task);
      for (std::size_t index = lines.begin; index < lines.end; ++index) {
        const std::size_t angle = angles.begin + index / rows.size();
        const std::size_t row = rows.begin + index % rows.size();
        repair({reinterpret_cast<float*>(block.line(angle, row)), block.columns}, angle, rows_[row]);
      }
    });
    for (std::size_t row = rows.begin; row < rows.end; ++row) check_row(row);
  }

  void release_before(std::size_t slice) override { scan_->release_before(slice); }

  std::optional<ConstBlock> lend(Pattern pattern) override {
    const std::optional<ConstBlock> all = scan_->lend(pattern);
    std::atomic<bool> is_sound = all.has_value();
    run_.workers.for_each(is_sound ? all->slices.size() : 0, [&](std::size_t slice, std::size_t /*worker*/) {
      if (is_sound &&
          !are_finite(reinterpret_cast<const float*>(all->slice(slice).data()), all->lines * all->columns))
        is_sound = false;
    });
    return is_sound ? all : std::nullopt;
  }

 private:
  /// What has been read of one row of the detector.
  struct RowState {
    std::atomic<bool> has_numbers = false;
    /// A projection in which it has none, or -1.
    std::atomic<std::ptrdiff_t> blank_angle = -1;
  };

  void repair(std::span<float> line, std::size_t angle, RowState& row) {
    if (!are_finite(line.data(), line.size())) {
      has_repaired_ = true;
      if (!interpolate_gaps(line)) {
        std::ranges::fill(line, 0.0F);
        row.blank_angle = static_cast<std::ptrdiff_t>(angle);
        return;
      }
    }
    // Writing each time would pass the cache line from core to core.
    if (!row.has_numbers) row.has_numbers = true;
  }

  void check_row(std::size_t row) const {
    const std::ptrdiff_t angle = rows_[row].blank_angle;
    if (angle < 0 || !rows_[row].has_numbers || run_.plan.scan.is_part) return;
    throw Error(
        fmt::format("projection {} of the scan holds only NaN or infinity in row {} of the preview", angle,
                    run_.plan.scan.volume.row_in_preview(row)),
        "Leave it out with the image keys or the loader's 'preview', or make data_checker the first step to "
        "take such values for 0.");
  }

  std::unique_ptr<Source> scan_;
  RunContext run_;
  std::atomic<bool>& has_repaired_;
  std::vector<RowState> rows_;
};

}  // namespace

std::unique_ptr<Source> repairing_non_finite(std::unique_ptr<Source> scan, const RunContext& run,
                                             std::atomic<bool>& has_repaired) {
  const Trace& trace = run.plan.trace;
  const auto first = std::ranges::find_if(trace, &TracedStep::changes_data);
  if (run.plan.scan.volume.dtype != DType::f32 || (first != trace.end() && first->needs.handles_non_finite))
    return scan;
  return std::make_unique<RepairedScan>(std::move(scan), run, has_repaired);
}

}  // namespace sinoflow::inline runtime
