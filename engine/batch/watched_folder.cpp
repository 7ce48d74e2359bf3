#include "engine/batch/watched_folder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/arrivals/scan_state.hpp"
#include "engine/batch/scan_run.hpp"
#include "engine/job/prepared_job.hpp"
#include "engine/job/scan_opening.hpp"
#include "engine/run/outputs.hpp"
#include "engine/run/run_folder.hpp"
#include "formats/images/image_formats.hpp"
#include "formats/storage/ownership.hpp"
#include "formats/zarr/store.hpp"
#include "loaders/frames/description.hpp"
#include "loaders/frames/options.hpp"
#include "loaders/images/listing.hpp"
#include "methods/centre/turn.hpp"
#include "runtime/host/disk.hpp"
#include "runtime/host/small_files.hpp"

namespace sinoflow::engine {
namespace {

constexpr double settling_seconds = 2;
/// For a scan that opens, but looks as if more were to come.
constexpr double doubting_seconds = 30;
constexpr double seconds_between_trials = 5;

bool looks_like_scan(const std::filesystem::path& path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
    return !std::filesystem::exists(path / report_name, ignored) &&
           (zarr::is_store(path) || loaders::is_image_folder(path, true));
  return format_by_contents(path) || start_of_file(path).starts_with("\x89HDF");
}

/// Files that a copying program will rename.
bool is_partial_copy(const std::filesystem::path& path) {
  const std::string ending = path.extension();
  return path.filename().native().starts_with('.') || ending == ".tmp" || ending == ".part" ||
         ending == ".partial" || ending == ".filepart";
}

}  // namespace

WatchedFolder::WatchedFolder(const std::filesystem::path& folder, const Request& request,
                             const Pipeline& pipeline, Observer& observer, const StopRequest& stop)
    : folder_(std::filesystem::weakly_canonical(std::filesystem::absolute(folder))),
      request_(request),
      pipeline_(pipeline),
      observer_(observer),
      stop_(stop) {
  if (!std::filesystem::is_directory(folder_))
    throw Error(fmt::format("--watch is {}, which is no folder", folder.string()));
}

std::vector<std::filesystem::path> WatchedFolder::candidates() const {
  std::vector<std::filesystem::path> paths;
  for_each_entry(folder_, [&](const std::filesystem::directory_entry& entry) {
    if (std::error_code ignored;
        !is_partial_copy(entry) && !std::filesystem::equivalent(entry, request_.out_dir, ignored))
      paths.push_back(entry);
  });
  std::ranges::sort(paths);
  return paths;
}

bool WatchedFolder::is_whole(const std::filesystem::path& path, Entry& entry) {
  // The files of a folder that is done are not looked at again, unless one is added.
  const std::uint64_t stamp = entry.is_due ? tree_stamp(path) : file_stamp(path).value_or(0);
  if (std::exchange(entry.stamp, stamp) != stamp) {
    entry.since_change = since_change_ = {};
    entry.is_due = true;
    entry.obstacle.reset();
  }
  const double age = entry.since_change.seconds();
  if (!entry.is_due || age < settling_seconds ||
      (entry.obstacle && entry.since_trial.seconds() < seconds_between_trials) || !looks_like_scan(path))
    return false;
  Request request = request_;
  request.scan = path;
  std::optional<Fault> obstacle = try_isolated(stop_, [&] {
    const PreparedJob job(request, pipeline_, [&]() -> std::shared_ptr<const Scan> {
      try {
        return open_requested_scan(request, pipeline_.loader);
      } catch (const loaders::NoConvention&) {
        return nullptr;  // As the files are that a scan links to.
      }
    });
    if (!job.scan) throw Fault(Fault::Kind::wrong_usage, "it has no known layout of a scan");
    const Volume& volume = job.scan->layout().volume;
    if (volume.is_reconstructed) throw Fault(Fault::Kind::wrong_usage, "it is a volume");
    if (writer_of(*job.inputs) == Writer::at_work) throw Error("it is still being written");
    if (age >= std::min(doubting_seconds, request.timeout_seconds.value_or(HUGE_VAL) / 2)) return;
    if (volume.flat_runs == 0 && loaders::parse_loader_options(pipeline_.loader).flats.origin !=
                                     loaders::ReferenceOptions::Origin::none)
      throw Error("it has no flats yet");
    if (methods::Turn(volume.angles).kind == methods::Turn::Kind::partial)
      throw Error("it has less than half a turn so far");
  });
  if (obstacle && !entry.obstacle && !stop_.is_made()) {
    observer_.say(fmt::format("{} {}: {}",
                              obstacle->kind == Fault::Kind::wrong_usage ? "Passing over" : "Waiting for",
                              printable(path.filename()), printable(Error(obstacle->message).cause())));
  }
  entry.obstacle = std::move(obstacle);
  entry.since_trial = {};
  return !entry.obstacle;
}

// A scan keeps its name when a namesake comes later.
std::string WatchedFolder::folder_for(const std::filesystem::path& path) const {
  const std::string plain = list_scans({path}, request_.out_dir).front().folder;
  const Value earlier = read_report(request_.out_dir / plain);
  const Value& its_scan = earlier.at_or_null("scan");
  const bool is_taken =
      (!its_scan.is_null() && !its_scan.is_word(path.native())) ||
      std::ranges::any_of(entries_, [&](const auto& other) { return other.second.folder == plain; });
  return is_taken ? fmt::format("{}_{}", plain,
                                path.has_extension() ? path.extension().native().substr(1) : "folder")
                  : plain;
}

std::optional<WatchedFolder::Arrival> WatchedFolder::next() {
  since_change_ = {};
  try {
    for (;; stop_.sleep(0.25)) {
      const bool is_late =
          since_change_.seconds() > std::max(request_.timeout_seconds.value_or(HUGE_VAL), settling_seconds);
      for (const std::filesystem::path& path : candidates()) {
        Entry& entry = entries_[path];
        if (is_late) entry.obstacle.reset();
        if (stop_.is_made() || !is_whole(path, entry)) continue;
        const bool is_again = !entry.folder.empty();
        if (!is_again) entry.folder = folder_for(path);
        entry.is_due = false;
        entry.stamp = file_stamp(path).value_or(0);
        return Arrival{{path, entry.folder}, is_again};
      }
      if (is_late && since_change_.seconds() > settling_seconds) return std::nullopt;
    }
  } catch (const Interrupted&) {
    return std::nullopt;
  }
}

std::vector<ScanRow> WatchedFolder::waiting() const {
  std::vector<ScanRow> rows;
  for (const auto& [path, entry] : entries_) {
    if (entry.folder.empty() && entry.obstacle && entry.obstacle->kind == Fault::Kind::failed &&
        std::filesystem::exists(path))
      rows.push_back({.scan = {path, folder_for(path)}, .error = entry.obstacle->message});
  }
  return rows;
}

}  // namespace sinoflow::engine
