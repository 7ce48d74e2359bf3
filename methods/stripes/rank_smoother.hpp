#pragma once

#include <memory>
#include <optional>

#include "kernels/stripes/stripe_kernels.hpp"
#include "methods/stripes/sorted_group.hpp"
#include "methods/stripes/stripe_specs.hpp"
#include "runtime/method/parameters.hpp"

namespace sinoflow::methods {

/// The running median across the columns of a sorted sinogram, with symmetric extension.
class RankSmoother {
 public:
  /// The bounds of a parameter that gives the size.
  static void bound_size(Parameter& size);
  static void declare_dimensions(Parameters& parameters, int& dimensions);
  /// Throws ParameterError, for the parameter `name`, where a square window is too large.
  static void check(const std::string& name, std::size_t size, int dimensions);

  RankSmoother() = default;
  /// With two dimensions, the window covers as many ranks as columns.
  RankSmoother(const Shape& shape, std::size_t size, int dimensions);

  RankWindow window() const { return {size_, ranks_ > 1 ? 2 : 1}; }

  /// What a worker needs for `store_medians`, and for `smooth_and_unsort`.
  Bytes medians_bytes() const;
  Bytes unsorting_bytes() const { return medians_bytes() + SortedSinogram::unsorting_bytes(shape_); }

  /// Writes those of one tile, column after column with no gaps.
  void store_medians(const SortedSinogram& sorted, std::size_t tile, float* columns, Arena scratch) const;

  /// Fills the group's slices of a block with the medians, each at the angle where its rank came from.
  void smooth_and_unsort(SortedGroup& group, const Block& block, NonFinite non_finite,
                         const Context& context) const;

 private:
  std::size_t columns_read() const { return size_ + tile_columns - 1; }
  Bytes window_bytes() const;
  /// Those of one tile, laid out as its sorted columns are. They lie in `scratch`.
  std::span<const float> medians(const SortedSinogram& sorted, std::size_t tile, Arena& scratch) const;
  /// `results` has room for a whole tile, and `stride` is at least `tile_columns`.
  void find_medians(const SortedSinogram& sorted, std::size_t tile, float* results, std::size_t stride,
                    Arena scratch) const;

  Shape shape_;
  std::size_t size_ = 1;
  std::size_t ranks_ = 1;
  /// Without one, the general median filter does the work.
  std::unique_ptr<const SlidingNetwork> network_;
};

/// The parameters `size` and `dim`, where the first may be null.
struct WindowParameters {
  std::optional<std::size_t> size;
  int dimensions = 1;

  void declare(Parameters& parameters) {
    RankSmoother::bound_size(
        parameters.add("size", size, "The width of the median; null suits it to the detector."));
    RankSmoother::declare_dimensions(parameters, dimensions);
  }
  void check() const { RankSmoother::check("size", size.value_or(1), dimensions); }
  RankSmoother smoother(const Shape& shape) const {
    const std::size_t usual = shape.columns > 2000 ? 21 : std::max<std::size_t>(5, shape.columns / 100);
    return {shape, size.value_or(usual), dimensions};
  }
};

}  // namespace sinoflow::methods
