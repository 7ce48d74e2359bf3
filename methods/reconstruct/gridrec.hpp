// Dowd and others, Proc. SPIE 3772, 224 (1999), with TomoPy's conventions and grey values. Unlike TomoPy's,
// the grid is always oversampled, so the rim of a slice holds no aliases.
#pragma once

#include "methods/reconstruct/recon_parameters.hpp"
#include "methods/reconstruct/reconstructor.hpp"

namespace sinoflow {

/// Its errors name the parameters of TomoPy's `recon`.
struct Gridrec {
  void check() const;

  /// For slices of `size.rows` by `size.columns`. It sets `needs`.
  std::unique_ptr<Reconstructor> plan(const Volume& input, SliceGeometry size, const RotationCentre& centre,
                                      Needs& needs) const;

  std::string filter_name;
  std::vector<double> filter_parameters;
};

}  // namespace sinoflow
