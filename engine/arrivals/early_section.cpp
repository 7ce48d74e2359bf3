#include "engine/arrivals/early_section.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "engine/job/made_pipeline.hpp"
#include "engine/volumes/grey_scale.hpp"
#include "formats/storage/checksum.hpp"
#include "formats/storage/input_file.hpp"
#include "runtime/host/disk.hpp"
#include "runtime/pipeline/write.hpp"

namespace sinoflow::engine {
namespace {

/// Of a file of whole projections. It reads straight into the block.
class ProjectionFile : public Source {
 public:
  ProjectionFile(const std::filesystem::path& path, Bytes projection_bytes)
      : file_(path), projection_bytes_(projection_bytes) {}

  void read(const Block& block) override {
    constexpr std::size_t most_lines = 256;
    io::for_each(block.angles().size(), [&](std::size_t task) {
      const std::size_t angle = block.angles().begin + task;
      std::array<iovec, most_lines> lines{};
      for (std::size_t first = block.rows().begin; first < block.rows().end; first += most_lines) {
        const Range rows = block.rows().piece(first, most_lines);
        for (std::size_t row = rows.begin; row < rows.end; ++row)
          lines.at(row - first) = {block.line(angle, row), block.line_bytes()};
        file_.read(angle * projection_bytes_ + first * block.line_bytes(),
                   std::span(lines).first(rows.size()));
      }
    });
  }

 private:
  InputFile file_;
  Bytes projection_bytes_;
};

}  // namespace

/// The first section of one job, as a pipeline of its own.
class EarlySection::Work {
 public:
  using See = std::function<void(std::size_t view, std::span<const std::byte> pixels)>;

  Work(const Job& job, const std::filesystem::path& folder, const StopRequest& stop)
      : job_(job),
        resources_(job.resources(folder)),
        device_(job.choose_device(resources_)),
        plan_(job.plan(resources_)),
        stop_(stop) {
    resources_.can_spill = false;
    resources_.thickens_reads = false;
    if (!is_possible()) return;
    steps_ = job.pipeline();
    steps_.steps.resize(section().steps.end);
    for (std::size_t index = steps_.steps.size(); index-- > 0;) {
      if (plan_.trace[index].changes_data()) {
        reach_ += plan_.trace[index].needs.halo.projection;
        on_device_.insert(on_device_.begin(),
                          std::ranges::any_of(section().pass.value().stages, [&](const StagePlan& stage) {
                            return stage.does(index) && stage.uses_device();
                          }));
      } else {
        erase_step(steps_, index);
      }
    }
  }

  /// No step may wait for the whole scan, write a file, or need more than a sample of the pass.
  bool is_possible() const {
    if (section().pattern != Pattern::projection || !section().store || !section().pass ||
        !section().outputs().empty())
      return false;
    for (std::size_t index = 0; index < section().steps.end; ++index) {
      const TracedStep& step = plan_.trace[index];
      const auto is_linked = [](const Argument& argument) { return argument.link.has_value(); };
      if (step.changes_data() ? step.needs.slab > 0 || std::ranges::any_of(step.step->arguments, is_linked)
                              : observes_pass(index) && !step.needs.sample)
        return false;
    }
    return true;
  }

  const Scan& scan() const { return job_.scan(); }
  std::shared_ptr<const Scan> borrowed_scan() const { return {std::shared_ptr<void>(), &scan()}; }
  const Volume& input() const { return scan().layout().volume; }
  std::size_t next_step() const { return section().steps.end; }
  const Volume& output() const { return plan_.trace.at(next_step()).input; }
  /// The last projections, whose neighbours or whose chunk may still change.
  std::size_t unsettled() const { return 2 * reach_ + scan().layout().access.projection.granule; }

  std::string setting() const {
    const ScanLayout& layout = scan().layout();
    std::string text = fmt::format("{} {} {} {}", next_step(), input().shape.rows, input().shape.columns,
                                   pipeline_to_yaml(steps_));
    if (steps_.steps.empty()) return text;
    // Exposures and times are relative to those of the whole scan.
    const bool depends_on_length =
        !layout.gains.empty() || !layout.moments.empty() || input().exposure_ratio > 1;
    return text + fmt::format("{} {} {}", layout.reference_frames, input().flat_runs,
                              depends_on_length ? input().shape.angles : 0);
  }

  /// Returns its warnings. Throws Error where a step would run on another device than in the run.
  std::vector<std::string> run(const Scan& source, const std::vector<Range>& views, const See& see) const {
    Sampler::Outcome outcome = watch(steps_, source, views, see);
    if (!std::equal(on_device_.begin(), on_device_.end(), outcome.ran_on_device.begin()))
      throw Error("the first section would run on another device");
    return std::move(outcome.warnings);
  }

  /// For the observers of the pass, which now get only their samples.
  Sampler::Outcome observe() const {
    std::size_t end = section().steps.end;
    while (end > 0 && !observes_pass(end - 1)) --end;
    return end == 0 ? Sampler::Outcome() : sampler().run(observing_up_to(job_.pipeline(), end), scan(), {});
  }

  /// Numbers that change with the pixels of those projections.
  std::vector<std::uint64_t> stamps(Range views) const {
    if (const std::span<const std::uint64_t> stored = scan().frame_stamps();
        stored.size() == input().shape.angles)
      return {stored.begin() + static_cast<std::ptrdiff_t>(views.begin),
              stored.begin() + static_cast<std::ptrdiff_t>(views.end)};
    std::vector<std::uint64_t> sums(views.size());
    watch(after_loader({}), scan(), {views}, [&](std::size_t view, std::span<const std::byte> pixels) {
      sums[view - views.begin] = checksum(pixels, 0);
    });
    return sums;
  }

 private:
  const SectionPlan& section() const { return plan_.sections.front(); }
  Sampler sampler() const { return {resources_, 0, {}, silent_observer(), stop_, device_.device()}; }

  bool observes_pass(std::size_t step) const {
    return !plan_.trace[step].changes_data() &&
           std::ranges::any_of(section().pass.value().stages,
                               [step](const StagePlan& stage) { return stage.does(step); });
  }

  Sampler::Outcome watch(const Pipeline& pipeline, const Scan& source, const std::vector<Range>& views,
                         const See& see) const {
    const auto see_block = [&](const ConstBlock& block, const Context& /*context*/) {
      if (block.pattern != Pattern::projection) throw Error("the first section would not go by projection");
      for (const Range run : views) {
        const Range own = run.overlap(block.slices);
        for (std::size_t view = own.begin; view < own.end; ++view) see(view, block.slice(view));
      }
    };
    return sampler().run(pipeline, source, Watch{{Pattern::projection, views}, see_block});
  }

  const Job& job_;
  Resources resources_;
  DeviceChoice device_;
  Plan plan_;
  const StopRequest& stop_;
  Pipeline steps_;
  std::vector<bool> on_device_;
  std::size_t reach_ = 0;
};

void EarlySection::restart(const Work& work) {
  file_.emplace(folder_, TemporaryFile::Use::scratch);
  references_.emplace(folder_);
  setting_ = work.setting();
  step_ = work.next_step();
  volume_ = work.output();
  angles_.clear();
  stamps_.clear();
  warnings_.clear();
}

bool EarlySection::still_holds(const Work& work) const {
  const Angles& angles = work.input().angles;
  return file_ && setting_ == work.setting() && angles.size() >= done() &&
         std::equal(angles_.begin(), angles_.end(), angles.begin());
}

void EarlySection::compute(const Work& work, Range views) {
  // The stamps come first, so that a frame which changes in between is seen to have.
  const std::vector<std::uint64_t> stamps = work.stamps(views);
  std::fstream file(file_.value().path(), std::ios::binary | std::ios::in | std::ios::out);
  std::vector<std::string> warnings =
      work.run(*references_.value().serve(work.borrowed_scan()), {views},
               [&](std::size_t view, std::span<const std::byte> pixels) {
                 file.seekp(static_cast<std::streamoff>(view * pixels.size()));
                 file.write(reinterpret_cast<const char*>(pixels.data()), std::ssize(pixels));
               });
  if (!file.flush()) throw Error("cannot write to " + folder_.string());
  if (!warnings.empty()) warnings_ = std::move(warnings);
  stamps_.insert(stamps_.end(), stamps.begin(), stamps.end());
  angles_.assign(work.input().angles.begin(), work.input().angles.begin() + views.end);
}

bool EarlySection::advance(const Job& job) {
  if (disk_space(folder_).in_memory) return false;
  const Work work(job, folder_, stop_);
  if (!work.is_possible()) return false;
  if (!still_holds(work)) restart(work);
  const std::size_t settled =
      work.input().shape.angles - std::min(work.input().shape.angles, work.unsettled());
  if (settled <= done()) return false;
  // In pieces, so that the end of the scan is soon noticed.
  const std::size_t most = std::max<std::size_t>(256_MiB / volume_.slice_bytes(Pattern::projection), 16);
  compute(work, Range{0, settled}.piece(done(), most));
  return true;
}

bool EarlySection::has_same_pixels(const Work& work) const {
  if (work.stamps({0, done()}) != stamps_) return false;
  // These also show darks or flats that have been written anew.
  const InputFile file(file_.value().path());
  std::vector<Range> views{{0, 1}};
  if (done() > 2) views.push_back({done() - 1, done()});
  bool is_same = true;
  work.run(work.scan(), views, [&](std::size_t view, std::span<const std::byte> pixels) {
    std::array<std::byte, 16_KiB> stored{};
    for (Bytes at = 0; at < pixels.size() && is_same; at += stored.size()) {
      const std::span<std::byte> part = std::span(stored).first(std::min(stored.size(), pixels.size() - at));
      file.read(view * pixels.size() + at, part);
      is_same = std::ranges::equal(part, pixels.subspan(at, part.size()));
    }
  });
  return is_same;
}

std::optional<stores::EarlyWork> EarlySection::complete(const Job& job) {
  if (done() > 0) {
    try {
      const Work work(job, folder_, stop_);
      if (work.is_possible() && still_holds(work) && has_same_pixels(work)) {
        if (done() < work.input().shape.angles) compute(work, {done(), work.input().shape.angles});
        Sampler::Outcome seen = work.observe();
        seen.warnings.insert(seen.warnings.end(), warnings_.begin(), warnings_.end());
        return stores::EarlyWork{[this](std::size_t step) { return input_of(step); },
                                 std::move(seen.side_outputs), std::move(seen.warnings)};
      }
    } catch (const Error&) {
      angles_.clear();  // The run meets the fault again, or does without the file.
    }
  }
  file_.reset();
  return std::nullopt;
}

std::unique_ptr<Source> EarlySection::input_of(std::size_t step) const {
  if (!file_ || step != step_) return nullptr;
  return std::make_unique<ProjectionFile>(file_->path(), volume_.slice_bytes(Pattern::projection));
}

}  // namespace sinoflow::engine
