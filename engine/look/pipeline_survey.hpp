#pragma once

#include "engine/look/surveyor.hpp"

namespace sinoflow::engine {

/// What a survey hands to a pipeline. It can be sent to other ranks as it is.
struct SurveyAnswer {
  /// Found or given.
  std::optional<RotationAxis> axis;
  /// The transmission of air, where that is not 1.
  std::optional<double> air;
  std::size_t telling_row = 0;
};

/// What a pipeline has been told, for its report.
struct Finding {
  /// The finder's place in the pipeline.
  std::size_t step = 0;
  /// It and the answer count binned pixels.
  methods::Survey survey;
  Binning binning;
  SurveyAnswer answer;
  bool is_centre_given = false;
  bool is_tilt_given = false;
  /// The axis is so far off the middle that only a full turn would show all of the sample.
  bool is_cut_off = false;
  std::vector<std::string> warnings;
  /// Why the run must not go on. Without a fault of the scan, that is the missing axis.
  std::optional<Error> refusal;

  bool lacks_axis() const { return refusal && !survey.fault; }
  /// Hands over the warnings, and throws the refusal.
  void pass_on(RunObserver& observer) const;
};

/// The survey that a pipeline asks for with one of our finders.
class PipelineSurvey {
 public:
  /// Nothing for a pipeline without one. Throws what the steps refuse while they plan.
  static std::optional<PipelineSurvey> of(const Pipeline& pipeline, const Scan& scan);

  const SurveyInput& input() const { return input_; }

  /// As `Surveyor::least_leased`, for all that `find` does.
  Bytes least_leased(const Surveyor& surveyor) const;
  Finding find(Surveyor& surveyor) const;

  /// Gives the finder the axis, `flat_field` the level of the air, and later steps the blank views.
  void apply(const SurveyAnswer& answer, Pipeline& pipeline) const;

  /// The `--set` that gives the axis by hand.
  const std::string& way_out() const { return way_out_; }

 private:
  PipelineSurvey() = default;
  methods::Survey survey_with(Surveyor& surveyor) const;
  std::optional<double> air_in(const methods::Survey& survey, std::vector<std::string>& warnings) const;

  /// Steps are named by their ids, since a sweep repeats one.
  std::string finder_;
  std::size_t step_ = 0;
  /// Empty where there is none that needs a level.
  std::string flat_field_;
  Volume scan_;
  SurveyInput input_;
  /// Where `input_` passes over a user's method. Nothing tells whether that moves pixels.
  std::optional<SurveyInput> behind_users_method_;
  methods::SurveyOptions options_;
  std::optional<double> given_column_;
  /// A later step takes the axis from the finder.
  bool is_needed_ = false;
  std::string way_out_;
};

}  // namespace sinoflow::engine
