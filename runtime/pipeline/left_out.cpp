#include "runtime/pipeline/left_out.hpp"

#include "runtime/pipeline/written_step.hpp"

namespace sinoflow {

const std::vector<LeftOut>& left_out_methods() {
  static const std::vector<LeftOut> all = [] {
    const std::string filters = "tomopy.misc.corr";
    const std::string stripes = "tomopy.prep.stripe";
    const std::string ours = "sinoflow.methods";
    const MethodName centre{"tomopy.recon.rotation", "find_center_vo"};
    const MethodName all_stripes{stripes, "remove_all_stripe"};
    return std::vector<LeftOut>{
        {{filters, "adjust_range"}, {ours, "rescale"}, "clips to its 'limits' and makes integers"},
        {{filters, "sobel_filter"}, {filters, "gaussian_filter"}, "takes derivatives with 'order'"},
        {{filters, "remove_outlier1d"}, {filters, "remove_outlier"}, "takes the median of a square"},
        {{filters, "median_filter_nonfinite"}, {filters, "remove_nan"}, "puts a constant in place of NaN"},
        {{"tomopy.prep.normalize", "normalize_nf"}, {ours, "flat_field"}, "interpolates the flats in time"},
        {{"tomopy.misc.morph", "trim_sinogram"}, loader_name(), "crops the scan with 'preview'"},
        {{"tomopy.recon.rotation", "find_center"}, centre, "needs no trial reconstructions"},
        {{"httomolibgpu.recon.rotation", "find_center_metric_recon"},
         {"httomolibgpu.recon.rotation", "find_center_vo"},
         "needs no trial reconstructions"},
        {{stripes, "stripes_detect3d"}, all_stripes, "finds stripes and removes them"},
        {{stripes, "stripes_mask3d"}, all_stripes, "finds stripes and removes them"},
        {{"tomopy.prep.alignment", "distortion_correction_proj"},
         {"httomolibgpu.prep.alignment", "distortion_correction_proj_discorpy"},
         "takes the same coefficients"},
        {{"tomopy.prep.alignment", ""}, centre, "finds the axis, but moves no projection"},
        {{"tomopy.sim.project", ""}, {ours, "reconstruct"}, "projects only within its iterations"},
        {{"tomopy.recon.wrappers", ""}, {ours, "reconstruct"}, "has direct and iterative algorithms"}};
  }();
  return all;
}

}  // namespace sinoflow
