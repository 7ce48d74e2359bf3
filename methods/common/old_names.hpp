// The names of httomolibgpu's earlier releases, which users' pipelines still have. Most stand for other
// defaults or maths than their successors, so each is registered in its successor's file.
// runtime/pipeline/old_forms.hpp has the old forms of the pipeline file itself.
#pragma once

namespace sinoflow::methods::old_names {

constexpr const char* median_filter = "median_filter3d";
constexpr const char* remove_outlier = "remove_outlier3d";
constexpr const char* dark_flat_field_correction = "normalize";
constexpr const char* paganin_filter = "paganin_filter_tomopy";
constexpr const char* paganin_filter_savu_legacy = "paganin_filter_savu";
constexpr const char* fbp3d_tomobar = "FBP";
constexpr const char* lprec3d_tomobar = "LPRec";
constexpr const char* sirt3d_tomobar = "SIRT";
constexpr const char* cgls3d_tomobar = "CGLS";

/// A parameter of sino_360_to_180.
constexpr const char* side = "rotation";

}  // namespace sinoflow::methods::old_names
