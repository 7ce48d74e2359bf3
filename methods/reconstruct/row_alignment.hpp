// A pass in front of a reconstruction. It sets the axis of all rows and views upright on one column, so that
// slices can still share the work of finding their places, and weighs the columns. It can then make lines of
// a full turn from their neighbours and their opposites.
#pragma once

#include <vector>

#include "kernels/interpolate/alignment_kernels.hpp"
#include "methods/reconstruct/reconstructor.hpp"

namespace sinoflow::methods {

/// So many slices are aligned at once where nothing else decides. A rotation reads most lines for each of
/// them.
inline constexpr std::size_t slices_sharing_lines = 4;

/// An alignment's tables, on the host or on the device.
struct AlignmentTables {
  const RowPlaces* places = nullptr;
  const double* shifts = nullptr;
  const float* gains = nullptr;
  const LineMix* mixes = nullptr;
};

struct RowAlignment {
  /// It has room for a mix for each view.
  Bytes table_bytes() const;
  PlaneShape sinogram() const { return {shape.angles, shape.columns}; }

  /// `keep` copies a vector to the back end's memory, and returns its address there.
  template <class Keep>
  AlignmentTables tables(const Keep& keep) const {
    return {keep(places), shifts ? keep(*shifts) : nullptr, keep(gains),
            mixes.empty() ? nullptr : keep(mixes)};
  }

  /// `from` has the rows of `aligned` and their halo.
  Alignment alignment(const AlignmentTables& kept, const View<const float>& from,
                      const View<float>& aligned) const;
  /// `to` is `aligned`, or else has its axis in the middle of an even number of columns.
  Mixing mixing(const AlignmentTables& kept, const View<float>& aligned, const View<float>& to) const;

  /// Of the aligned sinograms.
  Shape shape;
  /// In the aligned rows. With mixes, it lies midway between two columns.
  double centre = 0;
  /// The columns of the detector, and the row of the preview that the input starts with.
  std::size_t detector_columns = 0;
  std::size_t first_row = 0;
  /// For each row.
  std::vector<RowPlaces> places;
  /// For each view, or null.
  std::shared_ptr<const std::vector<double>> shifts;
  /// For each aligned column.
  std::vector<float> gains;
  std::vector<LineMix> mixes;
};

/// Carries an alignment out on the host.
class RowAligner {
 public:
  explicit RowAligner(RowAlignment alignment) : alignment_(std::move(alignment)) {}

  const RowAlignment& alignment() const { return alignment_; }
  Footprint footprint(std::size_t slices) const;
  void start(Arena& tables);

  /// The aligned sinograms of `rows`, which it takes from `context.scratch`.
  View<float> align(const View<const float>& sinograms, Range rows, Context& context) const;
  void mix(const View<float>& aligned, const View<float>& to, const Context& context) const;

 private:
  RowAlignment alignment_;
  AlignmentTables tables_;
};

/// With `next`, the mixes replace lines of the aligned sinograms, which it then gets. Without, they are the
/// output.
struct AlignedDeviceSpec {
  RowAlignment alignment;
  std::shared_ptr<DeviceMethod> next;
};

/// Aligns the sinograms, replaces the lines that have a mix, and hands them to `next`.
std::unique_ptr<Reconstructor> with_aligned_rows(RowAlignment alignment, std::unique_ptr<Reconstructor> next);

}  // namespace sinoflow::methods
