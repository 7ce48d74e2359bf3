#pragma once

#include "engine/look/picture_file.hpp"
#include "engine/look/sampler.hpp"
#include "methods/centre/survey/survey.hpp"

namespace sinoflow::engine {

/// Gives a survey the attenuations of some rows of some views.
struct SurveyInput {
  /// The steps that make them.
  Pipeline corrections;
  /// They treat each row and view by itself, so only those that are wanted need to be read.
  bool is_local = true;
  /// What they give.
  Volume volume;

  /// Our own flat-field correction, as far as the scan needs one.
  static SurveyInput of_raw_scan(const Scan& scan, bool uses_references, bool takes_logarithm);
};

/// Runs the axis finder on a scan, and draws its contact sheet, within one budget.
class Surveyor {
 public:
  /// The scan and the observer outlive it.
  Surveyor(const Scan& scan, SurveyInput input, Resources resources,
           const std::filesystem::path& scratch_folder, Observer& observer, const StopRequest& stop);

  /// The same, on what other steps make of the scan.
  Surveyor with_input(SurveyInput input) const {
    return {scan_, std::move(input), resources_, scratch_folder_, observer_, stop_};
  }

  /// What it needs beside the program itself, to find the axis and to draw the sheet: with `detail`, also
  /// one for an axis that was found.
  Bytes least_leased(bool detail) const;
  /// The most that it has needed beside the program.
  Bytes peak_leased() const { return peak_leased_; }

  methods::Survey survey(const methods::SurveyOptions& options);

  /// In the detector's own pixels.
  struct Sheet {
    std::size_t row = 0;
    std::vector<double> centres;
  };
  /// Slices about the axis that was found; or without one, about columns far apart.
  Sheet draw_sheet(const methods::Survey& survey, const PictureFile& file);

  /// Of the corrections, for the rows that were read last.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  Sampler sampler(Bytes held) const;
  Bytes least_to_read(const Sampler& sampler, const std::vector<std::size_t>& views) const;
  void read(Sampler& sampler, const std::vector<std::size_t>& views, const methods::Bands& bands);

  const Scan& scan_;
  SurveyInput input_;
  Resources resources_;
  std::filesystem::path scratch_folder_;
  Observer& observer_;
  StopRequest stop_;
  Bytes peak_leased_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace sinoflow::engine
