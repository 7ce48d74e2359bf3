#include <fmt/format.h>

#include "methods/common/shared_parameters.hpp"
#include "methods/correct/parameter_files.hpp"
#include "methods/correct/stitching.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

/// Joins the images of two cameras that lie side by side.
class SeamBlender : public JoiningMethod {
 protected:
  static void declare_shift(Parameters& parameters) {
    parameters.add_without_effect("shift_seam_index", "The start of the preview is allowed for.");
  }

  /// `seam` is a column of the full detector.
  Needs blend(const Volume& input, std::size_t seam, std::size_t overlap) {
    const std::size_t bin = input.binning.factor;
    const Range columns{input.origin.column, input.origin.column + bin * input.shape.columns};
    if (seam < columns.begin + overlap || seam + overlap > columns.end) {
      throw ParameterError(
          "seam_index",
          fmt::format(
              "puts the seam at column {} of the detector, with an overlap of {} columns on either side, "
              "but the data have columns {} to {}",
              seam, overlap, columns.begin, columns.end - 1),
          "Give the first column of the second camera, blend fewer columns, or widen the preview.");
    }
    if ((seam - columns.begin) % bin != 0 || overlap % bin != 0) {
      throw ParameterError("seam_index",
                           fmt::format("or the overlap cuts through the loader's bins of {}", bin),
                           "Choose a binning and a preview whose bins end at the seam and at the overlap.");
    }
    const std::size_t left = (seam - columns.begin) / bin;
    spec_ = {.left = {.width = left},
             .right = {.first_column = left, .width = input.shape.columns - left},
             .overlap = overlap / bin};
    Needs needs = stitching_needs(input);
    needs.output.shape.columns = spec_.columns();
    needs.outdates_references = true;
    return needs;
  }
};

class SeamBlend : public SeamBlender {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("overlap", overlap_, "The columns that both cameras see.").in("pixels").required(4);
    parameters.add("seam_index", seam_, "The first column of the second camera, on the full detector.")
        .in("pixels")
        .at_least(1);
    declare_shift(parameters);
    declare_gpu_runner(parameters);
  }

  Needs plan(const Volume& input) override { return blend(input, seam_, overlap_); }

 private:
  std::size_t overlap_ = 0;
  std::size_t seam_ = 2560;
};

class HttomolibSeamBlend : public SeamBlender {
 public:
  void declare(Parameters& parameters) override {
    parameters
        .add("seam_index", seam_,
             "The first column of the second camera, on the full detector; null is half of the data's "
             "columns.")
        .in("pixels");
    parameters.add("blending_width", half_overlap_, "Half of the columns that both cameras see; null is 0.")
        .in("pixels");
    parameters.add("overlap", overlap_, "All of those columns, as later releases state them.").in("pixels");
    parameters
        .add("path_to_stiched_params_file", path_,
             "A text file of lines 'NAME INTEGER' that replaces seam_index and blending_width.")
        .names_file(read_seam_file);
    declare_shift(parameters);
  }

  void check() const override {
    if (overlap_ && half_overlap_)
      throw ParameterError("overlap", "cannot go with blending_width", "Keep one of the two.");
  }

  Needs plan(const Volume& input) override {
    return blend(input.as(DType::f32),
                 seam_.value_or(input.binning.detector_columns(input.shape.columns) / 2),
                 overlap_.value_or(2 * half_overlap_.value_or(0)));
  }

 private:
  std::optional<std::size_t> seam_;
  std::optional<std::size_t> half_overlap_;
  std::optional<std::size_t> overlap_;
  std::optional<std::string> path_;
};

About about_seam_blend(const char* module) {
  return {.names = {{module, "seam_blend_stitched_data"}},
          .summary =
              "Cross-fade the images of two cameras that lie side by side, after the flat-field correction.",
          .sets_auto_axis = Pattern::projection};
}

const Registration<SeamBlend> seam_blend(about_seam_blend("httomolibgpu.misc.blend"));
const Registration<HttomolibSeamBlend> httomolib_seam_blend(about_seam_blend("httomolib.misc.blend"));

}  // namespace
}  // namespace sinoflow::methods
