#pragma once

#include "engine/job/job.hpp"
#include "engine/job/kept_references.hpp"
#include "engine/look/sampler.hpp"
#include "stores/early_work.hpp"

namespace sinoflow::engine {

/// Does the first section of a run while the frames come, where that section goes by projection and only
/// fills a store. Its output waits in a scratch file.
///
/// Much can change before the scan ends, such as the flats. So the run gets that file only where the whole
/// scan would give the same bits, and otherwise does the section itself.
class EarlySection {
 public:
  EarlySection(std::filesystem::path scratch_folder, const StopRequest& stop)
      : folder_(std::move(scratch_folder)), stop_(stop) {}

  /// For a job on the frames so far. Returns whether there was anything to do.
  bool advance(const Job& job);

  /// For the surveyed job on the whole scan. The result reads this object's file.
  std::optional<stores::EarlyWork> complete(const Job& job);

  std::size_t done() const { return angles_.size(); }

 private:
  class Work;

  void restart(const Work& work);
  /// Whether what is done was made of the same frames, at the same angles, and by the same steps.
  bool still_holds(const Work& work) const;
  bool has_same_pixels(const Work& work) const;
  void compute(const Work& work, Range views);
  std::unique_ptr<Source> input_of(std::size_t step) const;

  std::filesystem::path folder_;
  const StopRequest& stop_;
  std::optional<TemporaryFile> file_;
  std::optional<KeptReferences> references_;
  std::string setting_;
  /// The step whose input the file holds, and one projection of that.
  std::size_t step_ = 0;
  Volume volume_;
  /// Of the last piece that gave any.
  std::vector<std::string> warnings_;
  // For each projection that is done.
  std::vector<double> angles_;
  std::vector<std::uint64_t> stamps_;
};

}  // namespace sinoflow::engine
