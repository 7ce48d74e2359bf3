#pragma once

#include <filesystem>
#include <memory>

#include "runtime/core/scan.hpp"
#include "runtime/method/method.hpp"

namespace sinoflow::inline runtime {

/// Within the run folder: where results lie until they are whole.
inline constexpr const char* unfinished_folder = ".unfinished";

/// What an exporter will write, known while planning.
struct Export {
  /// Of the file or folder, within the run folder.
  std::string name;
  /// An upper bound.
  Bytes disk = 0;
  Staging staging;
  /// Its files are whole at each multiple of this many slices, and at the end. A sink may start at any.
  std::size_t granule = 1;
  /// Of one file that is filled in place, with the slices as they are and without a gap: where they start.
  std::optional<Bytes> first_slice_at;
};

/// Where a file or a folder is written, and the name that messages give it: the one that it will have.
struct Draft {
  std::filesystem::path path;
  std::filesystem::path final_path;
};

using PathVisitor = FunctionRef<void(const std::filesystem::path&)>;

/// A step that writes the data to files and passes it on. Its needs say that it observes.
///
/// It fills a draft, which the runtime syncs and gives its name. Several sinks may share the work, at once or
/// one after another.
class Exporter : public Method {
 public:
  /// After `plan`, as are the others.
  virtual Export describe() const = 0;

  /// For one that also writes elsewhere: refuses, before any work, to replace what it must not.
  virtual void require_free(const std::filesystem::path& /*final_path*/,
                            std::span<const std::string> /*remote_inputs*/) const {}

  /// For the same: the last step before the draft, which has all slices, gets its name.
  virtual void complete(const Draft& /*draft*/) const {}

  /// Writes what belongs to no slice, before the sinks start. It may have been done before.
  virtual void lay_out(const Draft& draft) const = 0;

  /// The budget and the workers outlive the sink. It replaces the files that it finds in its way.
  virtual std::unique_ptr<Sink> open(const Draft& draft, MemoryBudget& budget, Workers& workers) const = 0;

  /// The files that hold whole granules, where the draft or the result lies at `root`.
  virtual void visit_files(const std::filesystem::path& root, Range slices, PathVisitor visit) const = 0;
};

}  // namespace sinoflow::inline runtime
