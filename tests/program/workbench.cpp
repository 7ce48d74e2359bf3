#include "tests/program/workbench.hpp"

#include "runtime/report/json.hpp"
#include "tests/support/read_volume.hpp"

namespace sinoflow::testing {

void Workbench::prepare(const PhantomOptions& phantom, const std::vector<std::string>& steps) {
  write_phantom(scan, phantom);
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

std::map<std::string, std::size_t> Workbench::results(const std::string& name) const {
  std::map<std::string, std::size_t> hashes;
  const std::hash<std::string_view> hash;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(out(name))) {
    const std::string file = entry.path().lexically_relative(out(name));
    if (file.starts_with(".unfinished") || entry.is_directory()) continue;
    if (file.ends_with(".tif") || file.ends_with(".jpeg") || file.find(".zarr/") != std::string::npos)
      hashes[file] = hash(read_file(entry.path()));
    if (!file.ends_with(".h5")) continue;
    const Array volume = read_volume(entry.path());
    hashes[file] = hash({reinterpret_cast<const char*>(volume.bytes.data()), volume.bytes.size()});
  }
  return hashes;
}

std::string Workbench::pictures(const std::string& name) const {
  const std::string page = read_file(out(name) / "report.html");
  const std::size_t first = page.find("<figure");
  return page.substr(first, page.find("<section id=\"memory\"") - first);
}

const Value& at(const Value& map, const std::string& key) {
  const Value* const value = map.find(key);
  if (value == nullptr) throw std::out_of_range("no key " + key + " in " + map.to_yaml());
  return *value;
}

Bytes spilled(const Value& report) {
  Bytes total = 0;
  for (const Value& section : at(report, "sections").list()) total += bytes_at(section, "spilled_bytes");
  return total;
}

}  // namespace sinoflow::testing
