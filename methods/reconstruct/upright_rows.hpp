// Works out the alignment that undoes a tilt and the recorded shifts.
#pragma once

#include <vector>

#include "methods/reconstruct/row_alignment.hpp"

namespace sinoflow::methods {

/// The axis as a step is told of it. Only its column may depend on a side output.
struct GivenAxis : RotationAxis {
  /// One for each row of the preview, in place of a tilt; or none.
  std::vector<double> row_columns;
};

/// A scan's rows, moved so that one column holds the axis of all.
class UprightRows {
 public:
  /// Sets the halo in `needs`, and objects there to recorded moves that cannot be undone. The aligned rows
  /// get `spare` more columns on either side than they need.
  UprightRows(const Volume& input, const GivenAxis& axis, Needs& needs, std::size_t spare = 0);

  /// The aligned rows are wider than the detector by this on either side, so that nothing is lost.
  std::size_t margin() const { return reach_ + spare_; }
  std::size_t columns() const { return input_.shape.columns + 2 * margin(); }
  /// In the aligned rows.
  double centre() const { return centre_; }
  bool moves_anything() const { return margin() > 0; }

  /// Moves the axis midway between two columns, as mixes need it.
  void centre_between_columns();

  /// Its gains are 1.
  RowAlignment alignment() const;

  /// Over a full turn, the columns near an offset axis are seen from both sides and the others from one. The
  /// factors of a column and its mirror image add up to 2, and fall smoothly to 0 at the detector's nearer
  /// edge (Wang, Med. Phys. 29, 1634 (2002)).
  std::vector<float> offset_axis_gains() const;

 private:
  /// Behind a swept step, the rows are versions of one. They are then only moved sideways.
  bool rotates() const;
  RowPlaces places_of(std::size_t row_in_preview) const;

  Volume input_;
  GivenAxis axis_;
  std::shared_ptr<const std::vector<double>> shifts_;
  /// The column in which the plane of a slice crosses the slice's own row.
  double pivot_ = 0;
  /// The furthest that a column moves sideways, rounded up.
  std::size_t reach_ = 0;
  std::size_t spare_;
  double centre_ = 0;
};

}  // namespace sinoflow::methods
