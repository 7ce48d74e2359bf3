#include "engine/look/pipeline_survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/look/preview_pipeline.hpp"
#include "engine/sweep/sweep.hpp"
#include "methods/centre/overlap.hpp"
#include "methods/centre/survey/own_finders.hpp"
#include "runtime/pipeline/declared.hpp"
#include "runtime/plan/trace.hpp"

namespace sinoflow::engine {
namespace {

bool is_own_finder(const Step& step) {
  return dynamic_cast<const methods::SurveyingFinder*>(step.entry->make().get()) != nullptr;
}

bool is_own(const Step& step, const char* method) {
  return step.name == MethodName{"sinoflow.methods", method};
}

/// Null unless the step has a value of its own for it: no default, link or sweep.
const Value* literal_of(const Step& step, const std::string& parameter) {
  const Argument* const given = find_argument(step, parameter);
  return given == nullptr || given->link || is_swept(step, parameter) ? nullptr : &given->value;
}

bool is_unset(const Step& step, const std::string& parameter) {
  const Argument* const given = find_argument(step, parameter);
  return given == nullptr || (!given->link && given->value.is_null());
}

void set_argument(Step& step, Argument argument) {
  std::erase_if(step.arguments, [&](const Argument& old) { return old.parameter == argument.parameter; });
  step.arguments.push_back(std::move(argument));
}

/// With only the first value of a sweep, and so without its images.
Pipeline without_repeats(Pipeline pipeline) {
  for (std::size_t index = pipeline.steps.size(); index-- > 1;) {
    const Step& step = pipeline.steps[index];
    if ((is_swept(step) && is_swept(pipeline.steps[index - 1])) || is_exporter(*step.entry))
      erase_step(pipeline, index);
  }
  return pipeline;
}

bool keeps_geometry(const TracedStep& step) {
  return step.output().shape == step.input.shape && !step.needs.moves_pixels;
}

bool uses_references(const Trace& trace) {
  return std::ranges::any_of(trace, [](const TracedStep& step) { return step.needs.uses_references; });
}

/// The step that takes the axis of the data at `finder`: the next to reconstruct or reshape them. It may be
/// the end.
Trace::const_iterator user_of_axis(const Trace& trace, std::size_t finder) {
  return std::find_if(trace.begin() + static_cast<std::ptrdiff_t>(finder), trace.end(),
                      [](const TracedStep& step) {
                        return step.step->entry->about.is_reconstruction || !keeps_geometry(step);
                      });
}

/// The column that the pipeline gives that step by hand.
std::optional<double> column_given_to(const TracedStep& user) {
  const Step& step = *user.step;
  const Binning& binning = user.input.binning;
  const std::size_t columns = binning.detector_columns(user.input.shape.columns);
  if (is_own(step, "sino_360_to_180")) {
    const Value* const overlap = literal_of(step, "overlap");
    const Value* const side = literal_of(step, "side");
    if (overlap == nullptr || side == nullptr || !overlap->is_number() || side->is_null())
      return std::nullopt;
    return binning.column(methods::axis_of({overlap->real(), side->is_word("right")}, columns));
  }
  const Value* const centre = step.entry->about.is_reconstruction ? literal_of(step, "center") : nullptr;
  if (centre == nullptr) return std::nullopt;
  if (centre->kind() == Value::Kind::list)
    return binning.column(centre->list()[centre->list().size() / 2].real());
  return binning.column(centre->number().value_or(static_cast<double>(columns - 1) / 2));
}

/// A centre for each row leaves no tilt to correct.
std::optional<double> tilt_given_in(const Pipeline& pipeline) {
  const Step* const step = reconstruction_of(pipeline);
  if (step == nullptr || !is_own(*step, "reconstruct")) return std::nullopt;
  if (const Value* const centre = literal_of(*step, "center");
      centre != nullptr && centre->kind() == Value::Kind::list)
    return 0;
  const Value* const tilt = literal_of(*step, "tilt");
  return tilt == nullptr ? std::nullopt : tilt->number();
}

/// Whether a step takes the finder's axis, or nothing follows that could do without it.
bool is_axis_needed(const Trace& trace, std::size_t finder) {
  for (const TracedStep& step : trace) {
    for (const Argument& argument : step.step->arguments) {
      if (argument.link && argument.link->step == finder && argument.link->side_output != "left_out")
        return true;
    }
  }
  return std::ranges::none_of(std::span(trace).subspan(finder), &TracedStep::changes_data);
}

/// What the steps before the finder make.
SurveyInput input_at(const Pipeline& pipeline, const Trace& trace, std::size_t finder, const Scan& scan,
                     bool takes_logarithm) {
  SurveyInput input{
      .corrections = pipeline_up_to(pipeline, finder), .is_local = false, .volume = trace[finder].input};
  input.corrections.steps.pop_back();
  for (Step& step : input.corrections.steps) step.annotation.reset();
  if (takes_logarithm && !input.volume.is_logarithmic)
    input.corrections.steps.push_back(SurveyInput::of_raw_scan(scan, false, true).corrections.steps.front());
  return input;
}

/// Each step that can leave views out gets those of the finder before it, unless their number has changed
/// since.
void link_blank_views(Pipeline& pipeline, const Trace& trace) {
  const TracedStep* finder = nullptr;
  for (const TracedStep& traced : trace) {
    if (is_own_finder(*traced.step)) finder = &traced;
    if (finder == nullptr || !(finder->input.angles == traced.input.angles) ||
        !is_unset(*traced.step, "leave_out") ||
        Declared(*traced.step->entry).parameters.find("leave_out") == nullptr)
      continue;
    const std::size_t source =
        std::ranges::find(pipeline.steps, finder->step->id, &Step::id) - pipeline.steps.begin();
    for (Step& step : pipeline.steps) {
      if (step.id == traced.step->id) set_argument(step, {"leave_out", Value(), Link{source, "left_out"}});
    }
  }
}

/// From the axis to the nearer side of the detector.
double reach_of(const methods::Survey& survey, double column) {
  return std::max(0.0, std::min(column, static_cast<double>(survey.scan.columns) - 1 - column));
}

/// An axis far off the middle is meant for a full turn.
bool is_cut_off(const methods::Survey& survey, double column) {
  constexpr double nearly_full = 330;
  return survey.span < nearly_full && !survey.sample.empty() &&
         3 * reach_of(survey, column) < static_cast<double>(survey.scan.columns) &&
         std::ranges::none_of(survey.rows, &methods::RowAxis::is_enclosed);
}

}  // namespace

void Finding::pass_on(RunObserver& observer) const {
  for (const std::string& warning : warnings) observer.warn(warning);
  if (refusal) throw Error(*refusal);
}

std::optional<PipelineSurvey> PipelineSurvey::of(const Pipeline& pipeline, const Scan& scan) {
  const auto first = std::ranges::find_if(pipeline.steps, is_own_finder);
  if (first == pipeline.steps.end()) return std::nullopt;
  const Pipeline plain = without_repeats(pipeline);
  const Trace trace = trace_pipeline(plain, scan.layout().volume, false);
  const std::size_t finder = std::ranges::find(plain.steps, first->id, &Step::id) - plain.steps.begin();

  PipelineSurvey survey;
  survey.finder_ = first->id;
  survey.step_ = first - pipeline.steps.begin();
  survey.options_ = dynamic_cast<const methods::SurveyingFinder&>(*trace[finder].method)
                        .survey_options(trace[finder].input);
  survey.options_.tilt = tilt_given_in(plain);
  // Data that are reconstructed as they are loaded are line integrals already.
  const bool is_loaded_so = scan.layout().volume.appearance == Appearance::line_integrals;
  survey.options_.are_attenuations =
      !is_loaded_so && (trace.back().output().is_logarithmic || uses_references(trace));
  // Steps that move pixels must be run, since the axis is wanted as it lies behind them.
  const std::span earlier = std::span(trace).first(finder);
  if (!std::ranges::all_of(earlier, keeps_geometry)) {
    survey.input_ = input_at(plain, trace, finder, scan, survey.options_.are_attenuations);
  } else {
    survey.input_ = SurveyInput::of_raw_scan(scan, !is_loaded_so && uses_references(trace),
                                             survey.options_.are_attenuations);
    if (is_axis_needed(trace, finder) &&
        std::ranges::any_of(earlier, [](const TracedStep& step) { return step.step->entry->is_users(); }))
      survey.behind_users_method_ = input_at(plain, trace, finder, scan, survey.options_.are_attenuations);
  }
  if (survey.input_.volume.angles.size() != survey.input_.volume.shape.angles ||
      survey.input_.volume.is_reconstructed) {
    throw Error(
        fmt::format("{}{} needs projections, each with its angle", first->where.prefix(), first->name.method),
        "Put it in front of the step that changes them.");
  }
  survey.scan_ = scan.layout().volume;
  survey.is_needed_ = is_axis_needed(trace, finder);
  const auto user = user_of_axis(trace, finder);
  if (user != trace.end()) survey.given_column_ = column_given_to(*user);
  survey.way_out_ =
      user == trace.end() ? ""
      : user->step->entry->about.is_reconstruction
          ? fmt::format("--set {}.center=COLUMN", user->step->name.method)
          : fmt::format(
                "--set {0}.overlap=COLUMNS --set {0}.side=left or right, where the overlap is twice the "
                "axis's distance from that edge",
                user->step->name.method);
  for (const Step& step : std::span(plain.steps).first(finder)) {
    if (is_own(step, "flat_field") && is_unset(step, "air") && !is_loaded_so) survey.flat_field_ = step.id;
  }
  return survey;
}

// A sample wider than the view has no true level anyway, so there the brightest rays stand in for the air.
std::optional<double> PipelineSurvey::air_in(const methods::Survey& survey,
                                             std::vector<std::string>& warnings) const {
  // As attenuations. Noise and a beam that has drifted a little are left alone.
  constexpr double plainly_other = 0.03;
  constexpr double plainly_brighter = -0.15;
  if (flat_field_.empty()) return std::nullopt;
  if (survey.air)
    return std::abs(*survey.air) > plainly_other ? std::optional(std::exp(-*survey.air)) : std::nullopt;
  if (survey.brightest > plainly_brighter) return std::nullopt;
  warnings.push_back(fmt::format(
      "{}, and no side of the view shows air, so the brightest rays are taken for air; to give the level, "
      "use --set flat_field.air={:.4g} or more",
      scan_.flat_runs == 0 ? "the scan has no flats" : "the flats are darker than the projections",
      std::exp(-survey.brightest)));
  return std::exp(-survey.brightest);
}

Bytes PipelineSurvey::least_leased(const Surveyor& surveyor) const {
  return std::max(surveyor.least_leased(false),
                  behind_users_method_ ? surveyor.with_input(*behind_users_method_).least_leased(false) : 0);
}

// The scan itself tells more than what an unknown method has made of its values. So the second survey counts
// only where it shows the axis in another place.
methods::Survey PipelineSurvey::survey_with(Surveyor& surveyor) const {
  methods::Survey of_scan = surveyor.survey(options_);
  if (!behind_users_method_) return of_scan;
  methods::Survey changed = surveyor.with_input(*behind_users_method_).survey(options_);
  const auto is_apart = [&](double rows_below_middle) {
    constexpr double least_move = 0.2;
    return std::abs(changed.line.axis().column_at(rows_below_middle) -
                    of_scan.line.axis().column_at(rows_below_middle)) > least_move + changed.line.uncertainty;
  };
  const double half_height = static_cast<double>(of_scan.scan.rows) / 2;
  if (!changed.line.is_found() ||
      (of_scan.line.is_found() && !is_apart(-half_height) && !is_apart(half_height)))
    return of_scan;
  changed.air = of_scan.air;
  changed.brightest = of_scan.brightest;
  return changed;
}

Finding PipelineSurvey::find(Surveyor& surveyor) const {
  Finding finding{.step = step_,
                  .survey = survey_with(surveyor),
                  .binning = input_.volume.binning,
                  .is_centre_given = given_column_.has_value(),
                  .is_tilt_given = options_.tilt.has_value()};
  const methods::Survey& survey = finding.survey;
  const methods::AxisLine& line = survey.line;
  finding.answer = {.air = air_in(survey, finding.warnings), .telling_row = survey.telling_row};
  if (line.is_found() || given_column_) {
    finding.answer.axis = {given_column_.value_or(line.centre),
                           line.is_found() ? line.axis().tilt : options_.tilt.value_or(0)};
  }
  if (survey.fault) {
    finding.refusal = Error(survey.fault->what(),
                            fmt::format("If that is not so, use --set {}.check_angles=false.", finder_));
  } else if (is_needed_ && !finding.answer.axis) {
    finding.refusal = Error("the rotation axis cannot be found: " + survey.doubt);
  } else if (is_needed_ && !given_column_ && line.confidence != methods::AxisLine::Confidence::sure) {
    finding.warnings.push_back(fmt::format(
        "the axis is likely but not sure, since {}; 'sinoflow centre' shows slices about it", survey.doubt));
  }
  if (const auto& axis = finding.answer.axis; axis && !finding.refusal && is_cut_off(survey, axis->column)) {
    finding.is_cut_off = true;
    finding.warnings.push_back(
        fmt::format("the sample leaves the view, and without a full turn only what lies within {:.0f} pixels "
                    "of the axis is "
                    "seen from all sides",
                    finding.binning.detector_length(reach_of(survey, axis->column))));
  }
  return finding;
}

void PipelineSurvey::apply(const SurveyAnswer& answer, Pipeline& pipeline) const {
  bool is_after_sweep = false;
  for (Step& step : pipeline.steps) {
    is_after_sweep = is_after_sweep || is_swept(step);
    if (step.id == flat_field_ && answer.air) set_argument(step, {"air", *answer.air});
    if (is_own_finder(step) && !options_.are_attenuations) set_argument(step, {"find_blank_views", false});
    if (step.id != finder_) continue;
    step.axis = answer.axis;
    // Behind a swept step, the rows are its values.
    if (!is_after_sweep && !options_.row)
      set_argument(step, {"ind", input_.volume.binning.detector_row(answer.telling_row)});
  }

  const Pipeline plain = without_repeats(pipeline);
  const Trace trace = trace_pipeline(plain, scan_, false);
  link_blank_views(pipeline, trace);
  for (std::size_t index = 0; index < trace.size(); ++index) {
    const Step& finder = *trace[index].step;
    if (!is_own_finder(finder) || finder.id == finder_) continue;
    // It passes on the axis that is known there, or the one that is given.
    const auto user = user_of_axis(trace, index);
    const std::optional<double> given = user == trace.end() ? std::nullopt : column_given_to(*user);
    const std::optional<RotationAxis>& known = trace[index].input.acquisition.axis;
    if (!given && !known && answer.axis) {
      throw Error(fmt::format("{}{}: a step has moved the axis that '{}' found", finder.where.prefix(),
                              finder.name.method, finder_),
                  "Keep only the later of the two finders.");
    }
    // A column of the detector would be far off here.
    constexpr double furthest_correction = 10;
    if (given && known && std::abs(*given - known->column) > furthest_correction) {
      throw Error(
          fmt::format("{}: 'center' is {:g}, but it counts in the joined sinogram, whose axis is at {:g}",
                      user->step->name.method, user->input.binning.detector_column(*given),
                      user->input.binning.detector_column(known->column)),
          "Leave it out. For a column of the detector, use the pipeline 'standard', which also takes a full "
          "turn.");
    }
    if (given)
      std::ranges::find(pipeline.steps, finder.id, &Step::id)->axis = {*given, known ? known->tilt : 0};
  }
  // The step that joins a full turn has undone the tilt already.
  if (answer.axis &&
      std::ranges::any_of(plain.steps, [](const Step& step) { return is_own(step, "sino_360_to_180"); })) {
    for (Step& step : pipeline.steps) {
      if (is_own(step, "reconstruct") && literal_of(step, "tilt") != nullptr)
        set_argument(step, {"tilt", Value()});
    }
  }
}

}  // namespace sinoflow::engine
