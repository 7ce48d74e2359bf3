#pragma once

#include <memory>

#include "engine/job/device_choice.hpp"
#include "engine/job/opening.hpp"
#include "engine/job/pipeline_text.hpp"
#include "engine/job/request.hpp"
#include "engine/sweep/sweep.hpp"
#include "formats/storage/inputs.hpp"
#include "runtime/host/limits.hpp"
#include "runtime/plan/plan.hpp"
#include "stores/results/saved_result.hpp"

namespace sinoflow::engine {

/// A pipeline file with --set applied, and no other flag.
Pipeline written_pipeline(const PipelineText& text, const Request& request);

/// A pipeline file, checked as far as that goes without a scan, with the flags that change it applied.
Pipeline load_pipeline(const PipelineText& text, const Request& request);

/// A pipeline and its opened scan. Plans borrow from it.
class Job {
 public:
  explicit Job(const Request& request);

  const Request& request() const { return request_; }
  const PipelineText& text() const { return text_; }
  const Pipeline& pipeline() const { return pipeline_; }
  const Scan& scan() const { return *scan_; }
  /// The files of the scan.
  const InputFiles& inputs() const { return *inputs_; }
  const Opening& opening() const { return opening_; }

  /// What a survey has taken beside the program: at least, at its peak, and for good.
  struct SurveyCost {
    Bytes least = 0;
    Bytes peak = 0;
    Bytes growth = 0;
  };
  /// Before planning: the pipeline, with what the survey has told it. A sweep then keeps only the rows that
  /// it needs.
  void take_survey(Pipeline pipeline, SurveyCost cost);
  void add_warnings(const std::vector<std::string>& warnings);

  /// The text that the run folder keeps.
  const std::string& pipeline_copy() const { return pipeline_copy_; }

  /// Of the ranks that were launched. A sweep has a few rows, which the first takes alone.
  std::size_t working_ranks(std::size_t launched) const { return has_sweep(pipeline_) ? 1 : launched; }

  /// What the flags and this machine give it. Spilling to `scratch_folder` counts only where that is on a
  /// disk. With several `launched_ranks`, it is what one would have that has its node to itself.
  Resources resources(const std::optional<std::filesystem::path>& scratch_folder,
                      std::size_t launched_ranks = 1) const;

  stores::SavedFormat saved_format() const {
    return {request_.frames_per_chunk, request_.compress_intermediate};
  }

  /// What the job really has, where --max-memory gives a size or 'least', which may be more.
  std::optional<MemoryLimit> limit_on_given_budget() const;

  /// Opens the GPU that the flags ask for, where `resources` leave room for it, and adds it to them.
  DeviceChoice choose_device(Resources& resources) const;
  /// The same for one of several ranks, which all call it.
  DeviceChoice choose_device(Resources& resources, Communicator& communicator, const NodeShare& node) const;

  /// Its warnings start with those of the pipeline and the scan.
  Plan plan(const Resources& resources) const;

 private:
  void prepare_volume();
  void prepare_sweep();
  void narrow_for_sweep();

  Request request_;
  PipelineText text_;
  Pipeline pipeline_;
  std::string pipeline_copy_;
  std::shared_ptr<const InputFiles> inputs_;
  std::shared_ptr<const Scan> scan_;
  Opening opening_;
  SurveyCost survey_;
};

}  // namespace sinoflow::engine
