#include "formats/zarr/foreign_files.hpp"

#include <fnmatch.h>

#include "formats/storage/ownership.hpp"
#include "formats/zarr/store.hpp"
#include "runtime/core/json.hpp"
#include "runtime/host/small_files.hpp"

namespace sinoflow::inline formats {
namespace {

namespace fs = std::filesystem;

bool matches(const std::string& name, const char* pattern) {
  return fnmatch(pattern, name.c_str(), FNM_EXTMATCH) == 0;
}

bool is_zarr_array(const fs::path& folder) {
  const Value document = from_json(read_small_file(folder / "zarr.json")).value_or(Value());
  const Value* const type = document.find("node_type");
  std::error_code ignored;
  return type != nullptr ? type->is_word("array") : fs::exists(folder / ".zarray", ignored);
}

void add_foreign_files(const fs::path& root, const fs::path& inner, bool holds_chunks,
                       FunctionRef<bool(const std::string&)> is_own_node, std::vector<fs::path>& foreign) {
  for_each_entry(root / inner, [&](const fs::directory_entry& entry) {
    const std::string name = entry.path().filename();
    const bool is_chunk_key = holds_chunks && matches(name, "@(c|+([0-9]))*(.+([0-9]))");
    bool is_own = false;
    if (entry.is_symlink()) {
      // An array's second name is a link within the store.
      const fs::path target = (inner / fs::read_symlink(entry)).lexically_normal();
      is_own = target.is_relative() && *target.begin() != ".." && zarr::is_store(entry) &&
               is_own_node(inner / name);
    } else if (entry.is_directory()) {
      is_own = is_chunk_key || (!holds_chunks && zarr::is_store(entry) && is_own_node(inner / name));
      if (is_own)
        add_foreign_files(root, inner / name, is_chunk_key || is_zarr_array(entry), is_own_node, foreign);
    } else {
      is_own = is_chunk_key || matches(name, "@(zarr.json|.zarray|.zgroup|.zattrs|.zmetadata)");
    }
    if (!is_own) foreign.push_back(inner / name);
  });
}

}  // namespace

std::vector<fs::path> foreign_files_in_zarr(const fs::path& root,
                                            FunctionRef<bool(const std::string&)> is_own_node) {
  std::vector<fs::path> foreign;
  // With a slash added, a link would be followed.
  if (std::error_code ignored; !fs::is_symlink(root, ignored))
    add_foreign_files(root, {}, is_zarr_array(root), is_own_node, foreign);
  return foreign;
}

}  // namespace sinoflow::inline formats
