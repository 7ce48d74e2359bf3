// The steps that the tests of the whole program build their pipelines from.
#pragma once

#include "tests/support/pipeline_text.hpp"

namespace sinoflow::testing::steps {

inline const std::string dezinger = step_text("httomolibgpu.misc.corr.remove_outlier", "dif: 3000");
inline const std::string flat_field = step_text("httomolibgpu.prep.normalize.dark_flat_field_correction");
inline const std::string minus_log = step_text("httomolibgpu.prep.normalize.minus_log");
inline const std::string phase = step_text("tomopy.prep.phase.retrieve_phase", "energy: 53, alpha: 0.05");
inline const std::string sort_stripes =
    step_text("httomolibgpu.prep.stripe.remove_stripe_based_sorting", "size: 5");
inline const std::string all_stripes = step_text("tomopy.prep.stripe.remove_all_stripe");
inline const std::string centre = step_text("httomolibgpu.recon.rotation.find_center_vo", "step: 0.25",
                                            "id: centering, side_outputs: {cor: centre_of_rotation}");
inline const std::string gridrec =
    step_text("tomopy.recon.algorithm.recon", "algorithm: gridrec", "id: slices");
inline const std::string fbp = step_text("httomolibgpu.recon.algorithm.FBP3d_tomobar", "", "id: slices");
/// With this factor it gives the true attenuation.
inline const std::string lprec =
    step_text("httomolibgpu.recon.algorithm.LPRec3d_tomobar", "filter_freq_cutoff: 0.3927", "id: slices");
inline const std::string median = step_text("httomolibgpu.misc.corr.median_filter");
inline const std::string statistics =
    step_text("httomo.methods.calculate_stats", "", "id: statistics, side_outputs: {glob_stats: glob_stats}");
inline const std::string rescale = step_text("httomolib.misc.rescale.rescale_to_int");
inline const std::string images = step_text("httomolib.misc.images.save_to_images");

inline const std::vector<std::string> everyday{dezinger, flat_field, minus_log, centre, all_stripes,
                                               lprec,    statistics, rescale,   images};

/// Its sections are joined by a store that changes the pattern, and by one that does not.
inline const std::vector<std::string> with_phase{centre,       dezinger,  flat_field, phase,
                                                 sort_stripes, minus_log, gridrec,    median,
                                                 statistics,   rescale,   images};

}  // namespace sinoflow::testing::steps
