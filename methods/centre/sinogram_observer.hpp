#pragma once

#include <cstdint>
#include <optional>

#include "kernels/correlation/centre_kernels.hpp"
#include "runtime/method/method.hpp"

namespace sinoflow::methods {

/// The parameter `ind`.
class RowChoice {
 public:
  explicit RowChoice(const char* help) : help_(help) {}

  void declare(Parameters& parameters);
  bool is_given() const { return row_.has_value(); }
  /// Those of `input` within `radius` of it. Throws ParameterError for rows outside the scan.
  Range rows_in(const Volume& input, std::size_t radius) const;

 private:
  const char* help_;
  /// Without one, the middle row.
  std::optional<std::int64_t> row_;
};

/// A centre finder that looks at one sinogram, gathered from blocks of any pattern and type.
class SinogramObserver : public BlockMethod {
 public:
  void start(Arena& tables, Context& context) override;
  void run(const ConstBlock& block, const Block& output, Context& context) override;

 protected:
  void declare_row(Parameters& parameters) { row_.declare(parameters); }
  void declare_averaging(Parameters& parameters);

  /// The needs of a method that looks at nothing else. Throws ParameterError for rows outside the scan.
  Needs plan_sample(const Volume& input);
  Bytes table_bytes() const { return bytes_for<float>(mean_.rows * mean_.columns); }

  /// After the last block.
  void reduce_mean(const Context& context) const {
    context.reducer().all_reduce_disjoint({mean_.values, mean_.rows * mean_.columns});
  }

  /// NaN and infinity have counted as 0.
  const Plane& mean() const { return mean_; }
  const Binning& binning() const { return binning_; }
  /// Shows a curve over the sinogram's columns as one over the detector's.
  void illustrate(Curve curve, const Context& context) const;

 private:
  RowChoice row_{"The row within the preview; a negative one counts from the end, and null is the middle."};
  std::size_t radius_ = 0;
  Range rows_;
  Plane mean_;
  Binning binning_;
};

}  // namespace sinoflow::methods
