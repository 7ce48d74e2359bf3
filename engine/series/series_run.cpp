#include <fmt/format.h>

#include <algorithm>

#include "engine/job/kept_references.hpp"
#include "engine/job/shell_word.hpp"
#include "engine/look/pipeline_survey.hpp"
#include "engine/look/preview_pipeline.hpp"
#include "engine/run/run.hpp"
#include "engine/series/series.hpp"
#include "engine/volumes/export_pipeline.hpp"
#include "engine/volumes/grey_scale.hpp"
#include "formats/storage/ownership.hpp"
#include "loaders/loader.hpp"
#include "runtime/core/hash.hpp"
#include "runtime/core/json.hpp"
#include "runtime/core/version.hpp"
#include "runtime/host/sizes.hpp"
#include "runtime/host/small_files.hpp"
#include "runtime/pipeline/declared.hpp"
#include "runtime/pipeline/saving.hpp"
#include "runtime/pipeline/write.hpp"

namespace sinoflow::engine {
namespace {

constexpr int series_format_version = 1;
constexpr const char* series_name = "series.json";

/// The first step that takes its grey scale from the volume, or the end. From there on, the steps must wait
/// until all volumes are known.
std::size_t first_scaling_step(const Pipeline& pipeline) {
  bool holds_slices = false;
  for (std::size_t index = 0; index < pipeline.steps.size(); ++index) {
    const Step& step = pipeline.steps[index];
    const auto is_linked = [](const Argument& argument) { return argument.link.has_value(); };
    if (holds_slices && step.entry->about.only_serves_export &&
        std::ranges::any_of(step.arguments, is_linked))
      return index;
    holds_slices = holds_slices || step.entry->about.is_reconstruction;
  }
  return pipeline.steps.size();
}

std::map<std::string, Value> reported_answers(const Value& report, const Step& step) {
  std::map<std::string, Value> answers;
  for (const SideOutput& output : step.entry->about.side_outputs)
    answers[output.name] =
        report.at("side_outputs").at_or_null(step.id).at_or_null(step.published_name(output.name));
  return answers;
}

/// A fault that the ranks have agreed on.
struct EndOfSeries : std::exception {
  explicit EndOfSeries(Outcome its_outcome) : outcome(std::move(its_outcome)) {}
  Outcome outcome;
};

class SeriesRun {
 public:
  SeriesRun(const Request& request, Communicator& communicator, Observer& observer,
            const std::stop_token& stop)
      : request_(request),
        communicator_(communicator),
        observer_(observer),
        quiet_(observer),
        stop_(stop),
        series_(request, quiet_, {stop, request.owner}),
        pipeline_(series_.whole().pipeline),
        cut_(first_scaling_step(pipeline_)),
        answers_(cut_),
        folder_(communicator.broadcast(communicator.is_root() ? create_run_folder(request).native() : "")),
        references_(request.reslice_dir.value_or(folder_)) {}

  const std::filesystem::path& folder() const { return folder_; }

  Outcome run() {
    const std::size_t count = series_.turns().size();
    if (is_foreign_file(folder_ / series_name, "sinoflow_version"))
      throw Error((folder_ / series_name).string() + " is not that of an earlier series",
                  "Use another run folder.");
    if (std::filesystem::exists(folder_ / name_of(count) / report_name)) {
      throw Error(fmt::format("{} holds more volumes, of an earlier series, than the {} of this one",
                              folder_.string(), count),
                  "Use another run folder, or remove the last ones.");
    }
    const Value earlier =
        request_.resume ? from_json(read_small_file(folder_ / series_name)).value_or(Value()) : Value();
    communicator_.barrier();
    if (communicator_.is_root()) sweep_temporary_files(folder_);
    say(fmt::format("A series of {}, each of {} degrees.", counted(count, "volume"), series_.degrees()));
    // Each half turn may end with a view that closes it.
    if (series_.views_left_out() > count && communicator_.is_root())
      quiet_.warn(counted(series_.views_left_out(), "view") +
                  " are left out, since they make no whole volume");
    if (!request_.resume) record("running");
    Pipeline head = volume_pipeline();
    for (std::size_t index = 0; index < count; ++index) make_volume(index, head);
    const Pipeline tail = scaling_pipeline();
    scale_ = fmt::format("{:016x}", stable_hash(pipeline_to_yaml(tail)));
    const bool is_scaled =
        earlier.at_or_null("status").is_word("completed") && earlier.at_or_null("scaling").is_word(scale_);
    if (!tail.steps.empty()) scale_volumes(tail, is_scaled);
    record("completed");
    say(fmt::format("Finished. The volumes are in {}", (folder_ / "*").string()));
    outcome_.folder = folder_;
    return outcome_;
  }

 private:
  void say(const std::string& line) {
    if (communicator_.is_root()) observer_.say(line);
  }

  std::string name_of(std::size_t index) const {
    return fmt::format("{:0{}}", index,
                       std::max<std::size_t>(std::to_string(series_.turns().size() - 1).size(), 4));
  }

  /// The steps that each volume goes through by itself. What the others read is saved.
  Pipeline volume_pipeline() const {
    Pipeline head = observing_up_to(pipeline_, cut_);
    if (cut_ == pipeline_.steps.size()) return head;
    const auto changes_data = [](const Step& step) {
      return !only_observes(*step.entry) && !is_exporter(*step.entry);
    };
    Step& last = *std::find_if(head.steps.rbegin(), head.steps.rend(), changes_data);
    if (!last.saved_as) last.saved_as = result_name(last);
    return head;
  }

  /// The others, on a saved volume, and with what the observers have found in all.
  Pipeline scaling_pipeline() const {
    Pipeline tail = pipeline_;
    for (std::size_t index = cut_; index-- > 0;) put_in_answers(tail, index, answers_[index]);
    tail.loader = loaders::check_loader({});
    tail.warnings.clear();
    return tail;
  }

  void require_success(Outcome outcome) {
    if (outcome.fault) throw EndOfSeries(std::move(outcome));
    // The report is written by one rank, and read by all.
    communicator_.barrier();
    outcome_.ranks = std::move(outcome.ranks);
    if (outcome.volume) outcome_.volume = std::move(outcome.volume);
  }

  void make_volume(std::size_t index, Pipeline& head) {
    const Stopwatch watch;
    PreparedJob job = series_.job_of(index);
    job.pipeline = head;
    job.scan = references_.serve(job.scan);
    Request request = request_;
    request.out_dir = folder_;
    request.output_folder_name = name_of(index);
    require_success(run_into_folder(job.in(request), communicator_, quiet_, stop_));
    outcome_.parts.push_back(folder_ / name_of(index));
    const Value report =
        from_json(communicator_.broadcast(
                      communicator_.is_root() ? to_json(read_report(outcome_.parts.back())) : ""))
            .value_or(Value());
    for (std::size_t step = 0; step < cut_; ++step) {
      const Step& written = pipeline_.steps[step];
      if (finds_centre(*written.entry) && index > 0) continue;
      for (const auto& [name, value] : reported_answers(report, written)) {
        const bool is_range = name == "limits" || name == "glob_stats";
        answers_[step][name] = is_range ? joint_range(answers_[step][name], value) : value;
      }
    }
    if (index == 0) keep_first_axis(head);
    const Range views = series_.turns()[index];
    say(fmt::format("[{}/{}] {}: projections {} to {}, in {}", index + 1, series_.turns().size(),
                    name_of(index), views.begin, views.end - 1, format_duration(watch.seconds())));
  }

  /// Our own finder has it from the survey, and stays to look for blank views.
  void keep_first_axis(Pipeline& head) const {
    for (std::size_t step = cut_; step-- > 0 && !series_.whole().finding;) {
      if (finds_centre(*pipeline_.steps[step].entry)) put_in_answers(head, step, answers_[step]);
    }
  }

  void scale_volumes(const Pipeline& tail, bool was_done) {
    std::vector<HiddenRun> runs;
    Request request{.registry = request_.registry,
                    .reslice_dir = request_.reslice_dir,
                    .resume = request_.resume,
                    .max_memory = request_.max_memory,
                    .threads = request_.threads,
                    .device = request_.device,
                    .owner = request_.owner,
                    .batch_allowance = request_.batch_allowance};
    const std::string volume = outcome_.volume.value();
    for (const std::filesystem::path& part : outcome_.parts) {
      request.scan = part / volume;
      PreparedJob job(request, tail);
      job.resident = series_.whole().resident -
                     std::min(series_.whole().resident, series_.whole().scan->layout().metadata);
      job.opening.peak = series_.whole().opening.peak;
      request.batch_allowance = request_.batch_allowance + series_.whole().scan->layout().metadata;
      HiddenRun run(
          request, std::move(job), part / ".scaling", [&](const std::string& name) { return part / name; },
          true);
      if (was_done && run.has_results()) continue;
      require_success(runs.emplace_back(std::move(run)).run(communicator_, quiet_, stop_));
    }
    outcome_.volume = volume;
    for (const HiddenRun& run : runs) {
      if (communicator_.is_root()) run.publish();
    }
    communicator_.barrier();
  }

  void record(const char* status) const {
    if (!communicator_.is_root()) return;
    Value::List volumes;
    for (std::size_t index = 0; index < series_.turns().size(); ++index) {
      const Range views = series_.turns()[index];
      volumes.emplace_back(
          Value::Map{{"folder", name_of(index)}, {"start", views.begin}, {"stop", views.end}});
    }
    write_whole_file(folder_ / series_name, to_json(Value::Map{{"format_version", series_format_version},
                                                               {"sinoflow_version", std::string(version())},
                                                               {"status", status},
                                                               {"degrees", series_.degrees()},
                                                               {"scaling", scale_},
                                                               {"volumes", volumes}}));
  }

  const Request& request_;
  Communicator& communicator_;
  Observer& observer_;
  WithoutLog quiet_;
  std::stop_token stop_;
  Series series_;
  const Pipeline& pipeline_;
  std::size_t cut_;
  /// Of the steps before the cut: of the first volume for a finder, and else of all so far.
  SideOutputs answers_;
  std::filesystem::path folder_;
  KeptReferences references_;
  /// The fingerprint of the steps after the cut, with their grey scale.
  std::string scale_;
  Outcome outcome_;
};

}  // namespace

Outcome run_series(const Request& request, Communicator& communicator, Observer& observer,
                   const std::stop_token& stop) {
  const StopRequest stop_request{stop, request.owner};
  std::optional<SeriesRun> series;
  Outcome outcome;
  try {
    return series.emplace(request, communicator, observer, stop).run();
  } catch (const EndOfSeries& end) {
    outcome = end.outcome;
  } catch (const std::exception&) {
    outcome =
        gather_outcome(communicator, {summary_of_process(0), current_fault(stop_request)}, stop_request);
  }
  if (series && communicator.is_root() && outcome.fault && outcome.fault->kind == Fault::Kind::stopped) {
    observer.say(fmt::format("Stopped. To go on, run again with --output-folder-name {} --resume.",
                             shell_word(series->folder().filename())));
  }
  return outcome;
}

}  // namespace sinoflow::engine
