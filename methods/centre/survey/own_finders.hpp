#pragma once

#include "methods/centre/survey/survey.hpp"
#include "runtime/method/method.hpp"

namespace sinoflow::methods {

/// Our finders. What they find decides the plan, so the engine has run `survey_scan` before it planned, and
/// the axis comes with their input. In the run they publish it, and look through all views for the blank
/// ones.
class SurveyingFinder : public BlockMethod {
 public:
  /// What the parameters ask of the survey. Throws ParameterError for a row outside the scan.
  virtual SurveyOptions survey_options(const Volume& input) const = 0;
};

}  // namespace sinoflow::methods
