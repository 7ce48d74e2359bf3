#pragma once

#include <gmock/gmock.h>

#include <map>

#include "loaders/phantom/phantom.hpp"
#include "runtime/core/value.hpp"
#include "tests/program/process.hpp"
#include "tests/program/steps.hpp"

namespace sinoflow::testing {

/// By the path within a run's folder.
using Hashes = std::map<std::string, std::size_t>;

/// A folder with a scan and a pipeline, for the program to run on.
class Workbench : public ::testing::Test {
 protected:
  void prepare(const loaders::PhantomOptions& phantom, const std::vector<std::string>& steps);
  void set_steps(const std::vector<std::string>& steps) const;

  /// The words of a run into the folder `name`.
  Words run_words(const std::string& name) const;
  Ending run(const std::string& name, const Words& flags = {}, const Words& launcher = {}) const;
  /// What `plan --json` prints.
  Value plan(const Words& flags = {}) const;
  Value report(const std::string& name) const;
  std::string status_of(const std::string& name) const { return report(name).at("status").text(); }
  std::int64_t resumed_slices(const std::string& name) const {
    return report(name).at("resumed_slices").integer();
  }
  /// The voxels of each saved result, and the bytes of each file in a published folder.
  Hashes results(const std::string& name) const;
  /// The part of report.html that shows the data.
  std::string pictures(const std::string& name) const;

  std::filesystem::path out(const std::string& name) const { return folder / "out" / name; }

  TemporaryFolder folder;
  std::string binary = program();
  std::filesystem::path scan = folder / "scan.nxs";
  std::filesystem::path pipeline = folder / "pipeline.yaml";

  const Words least{"--max-memory", "least"};
  /// What every run leaves in its folder.
  const Words records{"debug.log", "pipeline.yaml", "report.html", "report.json", "user.log"};
};

inline Bytes bytes_at(const Value& map, const std::string& key) {
  return static_cast<Bytes>(map.at(key).integer());
}

/// In all sections of a report.
Bytes spilled(const Value& report);

}  // namespace sinoflow::testing
