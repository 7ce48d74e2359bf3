#include "engine/run/run_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "engine/job/prepared_job.hpp"
#include "engine/job/progress.hpp"
#include "formats/storage/draft_folder.hpp"
#include "formats/storage/temporary_file.hpp"
#include "runtime/core/address.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/json.hpp"
#include "runtime/core/version.hpp"
#include "runtime/host/disk.hpp"
#include "runtime/host/small_files.hpp"
#include "stores/checkpoint/resume_state.hpp"

namespace sinoflow::engine {
namespace {

constexpr const char* dated_format = "%d-%m-%Y_%H_%M_%S_output";

/// Its scratch files may lie in another folder.
void clear_unfinished_in(const std::filesystem::path& work_folder) {
  std::vector<std::string> warnings;
  std::optional<stores::ResumeState> state;
  try {
    state = stores::read_resume_state(work_folder, warnings);
  } catch (const Error&) {
    state.reset();  // That of a later release can still be cleared.
  }
  stores::clear_work_folder(work_folder);
  std::error_code ignored;
  for (const stores::KeptStore& store : state.value_or(stores::ResumeState{}).stores)
    std::filesystem::remove(store.file.path, ignored);
}

std::filesystem::path first_choice_of(const Request& request) {
  return request.out_dir / request.output_folder_name.value_or(present_time(dated_format));
}

std::filesystem::path create_numbered(const std::filesystem::path& first_choice, const Request& request) {
  std::filesystem::path path = first_choice;
  for (int number = 2; !create_output_folder(path) && !request.output_folder_name; ++number)
    path = fmt::format("{}_{}", first_choice.string(), number);
  return path;
}

void clear_if_abandoned(const std::filesystem::path& run_folder) {
  try {
    if (!RunLock::has_no_remote_heartbeat(run_folder)) return;
    const RunLock lock(run_folder);
    clear_unfinished_in(run_folder / unfinished_folder);
  } catch (const Error&) {
    return;  // A live run has it, or it is another user's.
  }
}

}  // namespace

RunFolder::RunFolder(const Request& request) : request_(request), path_(first_choice_of(request)) {
  if (std::error_code ignored; !request.output_folder_name || !std::filesystem::is_directory(path_, ignored))
    return;
  lock_.emplace(path_);
  if (!request.resume) return;
  report_ = read_report(path_);
  if (!is_finished()) earlier_ = stores::read_resume_state(work_folder(), warnings_);
  if (earlier_ && earlier_->sinoflow_version != version()) {
    warnings_.push_back(
        fmt::format("sinoflow {} began this run, and the last bits of its slices may differ from ours",
                    earlier_->sinoflow_version));
  }
}

void RunFolder::require_same_run(const RunIdentity& identity) const {
  if (earlier_) return identity.require_unchanged(earlier_->identity, path_, request_);
  // A failed run that has left nothing is often tried again with a corrected pipeline.
  const Value* const reported = report_.find("identity");
  if (reported != nullptr && !report_.at_or_null("status").is_word("failed"))
    identity.require_unchanged(*reported, path_, request_);
}

void RunFolder::drop_outdated_work(const RunIdentity& identity) {
  if (!earlier_ || !identity.corrects(earlier_->identity)) return;
  warnings_ = {
      fmt::format("sinoflow {} began this run with methods that have been corrected since, so all its slices "
                  "are made again",
                  earlier_->sinoflow_version)};
  earlier_.reset();
}

bool RunFolder::is_finished() const {
  const Value& results = report_.at_or_null("results");
  if (!report_.at_or_null("status").is_word("completed") || report_.find("identity") == nullptr ||
      results.kind() != Value::Kind::list)
    return false;
  return std::ranges::all_of(results.list(), [this](const Value& name) {
    std::error_code ignored;
    return name.kind() == Value::Kind::text && std::filesystem::exists(path_ / name.text(), ignored);
  });
}

Bytes RunFolder::reusable_bytes() const {
  Bytes total = lock_ ? space_taken(work_folder()) : 0;
  if (!earlier_) return total;
  for (const auto& [name, stamp] : earlier_->published) total += space_taken(path_ / name);
  return total;
}

Bytes RunFolder::reusable_scratch_bytes() const {
  Bytes total = 0;
  if (!earlier_ || !request_.reslice_dir) return total;
  for (const stores::KeptStore& store : earlier_->stores)
    total += space_taken(*request_.reslice_dir / store.file.path.filename());
  return total;
}

void RunFolder::clear_leftovers() const {
  sweep_temporary_files(path_, earlier_ ? stores::scratch_names(*earlier_) : std::set<std::string>());
  sweep_draft_folders(path_, std::chrono::hours(0));
  // Each scan of a batch would look into the folders of all the others.
  if (request_.is_in_batch || (request_.prepared && request_.prepared->is_part)) return;
  std::error_code ignored;
  for (const auto& other : std::filesystem::directory_iterator(request_.out_dir, ignored)) {
    if (!std::filesystem::exists(other.path() / report_name, ignored) ||
        std::filesystem::equivalent(other, path_, ignored))
      continue;
    sweep_temporary_files(other);
    // A run on another node may be writing there, with a lock that this node cannot see.
    sweep_draft_folders(other, std::chrono::hours(24));
    if (has_dated_name(other) && std::filesystem::exists(other.path() / unfinished_folder, ignored))
      clear_if_abandoned(other);
  }
}

void RunFolder::create() {
  path_ = create_numbered(path_, request_);
  if (!lock_) lock_.emplace(path_);
  if (!earlier_) clear_unfinished();
}

void RunFolder::clear_unfinished() const { clear_unfinished_in(work_folder()); }

bool create_output_folder(const std::filesystem::path& folder) {
  require_local(folder);
  std::error_code error;
  const bool is_new = std::filesystem::create_directories(folder, error);
  if (error)
    throw Error(fmt::format("cannot create {}: {}", folder.string(), error.message()),
                "Use another OUT_DIR.");
  return is_new;
}

std::filesystem::path create_run_folder(const Request& request) {
  return create_numbered(first_choice_of(request), request);
}

bool has_dated_name(const std::filesystem::path& folder) {
  const std::string name = folder.filename();
  std::tm ignored{};
  return strptime(name.c_str(), dated_format, &ignored) != nullptr;
}

Value read_report(const std::filesystem::path& run_folder) {
  return from_json(read_small_file(run_folder / report_name)).value_or(Value());
}

}  // namespace sinoflow::engine
