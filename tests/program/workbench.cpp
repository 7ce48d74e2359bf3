#include "tests/program/workbench.hpp"

#include "runtime/core/json.hpp"
#include "tests/support/read_volume.hpp"

namespace sinoflow::testing {

using namespace loaders;

void Workbench::prepare(const PhantomOptions& phantom, const std::vector<std::string>& steps) {
  write_phantom(scan, phantom);
  set_steps(steps);
}

void Workbench::set_steps(const std::vector<std::string>& steps) const {
  folder.write("pipeline.yaml", pipeline_text(steps));
}

Words Workbench::run_words(const std::string& name) const {
  return {"run", scan, pipeline, folder / "out", "--output-folder-name", name};
}

Ending Workbench::run(const std::string& name, const Words& flags, const Words& launcher) const {
  return sinoflow(run_words(name) + flags, launcher, binary);
}

Value Workbench::plan(const Words& flags) const {
  const Ending ending =
      sinoflow(Words{"plan", scan, pipeline, "--json", "--reslice-dir", folder.path()} + flags, {}, binary);
  EXPECT_EQ(ending.status, 0) << ending.err;
  return from_json(ending.out).value();
}

Value Workbench::report(const std::string& name) const {
  return from_json(read_file(out(name) / "report.json")).value();
}

Hashes Workbench::results(const std::string& name) const {
  Hashes hashes;
  const std::hash<std::string_view> hash;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(out(name))) {
    const std::string file = entry.path().lexically_relative(out(name));
    if (file.starts_with(".unfinished") || entry.is_directory()) continue;
    if (file.ends_with(".h5")) {
      const Array volume = read_volume(entry.path());
      hashes[file] = hash({reinterpret_cast<const char*>(volume.bytes.data()), volume.bytes.size()});
    } else if (file.find('/') != std::string::npos) {
      hashes[file] = hash(read_file(entry.path()));
    }
  }
  return hashes;
}

std::string Workbench::pictures(const std::string& name) const {
  const std::string page = read_file(out(name) / "report.html");
  const std::size_t first = page.find("<figure");
  return page.substr(first, page.find("<section id=\"memory\"") - first);
}

Bytes spilled(const Value& report) {
  Bytes total = 0;
  for (const Value& section : report.at("sections").list()) total += bytes_at(section, "spilled_bytes");
  return total;
}

}  // namespace sinoflow::testing
