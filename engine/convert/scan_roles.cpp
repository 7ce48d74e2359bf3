#include "engine/convert/scan_roles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "formats/arrays/numbers.hpp"
#include "formats/hdf5/file.hpp"
#include "loaders/loader.hpp"
#include "runtime/core/acquisition.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::engine {
namespace {

std::vector<double> numbers_of(const TreeNode& node) { return read_numbers(*node.open()); }

/// The briefest number of degrees that the loader turns into these very radians, if there is one.
double degrees_for(double radians) {
  const double near = radians / one_degree;
  const auto cost = [radians](double degrees) {
    return std::pair(degrees * one_degree != radians, fmt::format("{}", degrees).size());
  };
  const std::array candidates{near, std::nextafter(near, HUGE_VAL), std::nextafter(near, -HUGE_VAL)};
  return *std::ranges::min_element(candidates, {}, cost);
}

/// A run saves its volume as "/data", beside "/angles". Nothing where the tree has no such volume.
std::optional<ScanRoles> roles_in_result(Tree& tree) {
  const TreeNode* const volume = tree.find("/data");
  if (volume == nullptr || volume->kind != TreeNode::Kind::chunked || volume->layout.extent.size() != 3)
    return std::nullopt;
  const Extent& extent = volume->layout.extent;
  const Extent& chunk = volume->layout.chunk;
  const TreeNode* const angles = tree.find("/angles");
  const bool has_angles = angles != nullptr && angles->kind == TreeNode::Kind::chunked &&
                          angles->layout.extent == Extent{extent[0]};
  // Where the angles are as many as the columns, the shape cannot tell, but the way it was saved can.
  const bool is_by_projection = has_angles && chunk[0] < extent[0];
  ScanRoles roles{.axis = extent[0] == extent[2] && !is_by_projection ? 1U : 0U};
  roles.keys[volume->path].assign(extent[roles.axis], loaders::Key::projection);
  tree.warnings = {fmt::format(
      "TIFF keeps '/data', as a page for each index of axis {}, and no other dataset or attribute",
      roles.axis)};
  return roles;
}

/// TIFF keeps the stored frames and their angles, which give a wrong volume where the file says more.
void require_plain_frames(const std::filesystem::path& scan, const loaders::Inspection& found) {
  const ScanLayout& layout = found.scan->layout();
  std::vector<std::string> lost = layout.corrections;
  std::erase_if(lost, [](const std::string& name) {
    return name == "default" || name == "angle units" || name == "rotation_step";
  });
  if (layout.volume.exposure_ratio > noticeable_exposure_ratio)
    std::ranges::copy(found.description.exposures, std::back_inserter(lost));
  const Acquisition& acquisition = layout.volume.acquisition;
  if (acquisition.shifts || acquisition.travel >= 1 || !acquisition.translation_fault.empty())
    lost.emplace_back("translations");
  if (lost.empty()) return;
  throw Error(fmt::format("TIFF has no place for the {} of {}, without which the frames give a wrong volume",
                          listed(lost, "and"), scan.string()),
              lost.back() == "translations"
                  ? "Convert it to HDF5 or Zarr."
                  : "Convert it to HDF5 or Zarr, or run a pipeline with flat_field and save_to_images.");
}

}  // namespace

Extent ScanRoles::page_of(Extent extent) const {
  extent[axis] = 1;
  return extent;
}

ArrayLayout ScanRoles::as_stack(ArrayLayout layout) const {
  std::swap(layout.extent[0], layout.extent[axis]);
  std::swap(layout.chunk[0], layout.chunk[axis]);
  return layout;
}

ScanRoles roles_in_tiff(const Tree& tree) {
  ScanRoles roles;
  const std::vector<loaders::Key>& keys = roles.keys[nxtomo_frames] =
      loaders::keys_from(numbers_of(*tree.find(nxtomo_keys)), "the keys");
  if (const TreeNode* const angles = tree.find(nxtomo_angles)) {
    const std::vector<double> all = numbers_of(*angles);
    roles.degrees.assign(all.end() - std::ranges::count(keys, loaders::Key::projection), all.end());
  }
  return roles;
}

ScanRoles roles_in_scan(const std::filesystem::path& scan, Tree& tree) {
  loaders::Inspection found;
  try {
    found = loaders::inspect_scan(scan, {});
  } catch (const loaders::NoConvention&) {
    if (std::optional<ScanRoles> roles = roles_in_result(tree)) return std::move(*roles);
    throw;
  }
  require_plain_frames(scan, found);
  tree.warnings = found.scan->warnings();
  const Value paths(found.description.paths);
  const auto path_of = [&](const char* role) {
    const Value* const path = paths.find(role);
    return path == nullptr ? std::string() : hdf5::normal_path(path->text());
  };
  const auto node_at = [&](const std::string& path) -> const TreeNode& {
    const TreeNode* const node = tree.find(path);
    if (node == nullptr || node->kind != TreeNode::Kind::chunked)
      throw Error(fmt::format("cannot read '{}' in {}", path, scan.string()));
    return *node;
  };

  ScanRoles roles;
  const TreeNode& frames = node_at(path_of("frames"));
  const Shape& loaded = found.scan->layout().volume.shape;
  const Value attributes(frames.attributes());
  const Value* const axes = attributes.find("axes");
  const bool names_rows_first =
      axes != nullptr && axes->kind() == Value::Kind::text && axes->text().starts_with("y");
  if (names_rows_first || frames.layout.extent[1] != loaded.rows) {
    throw Error(fmt::format("{} is stored as sinograms, and TIFF pages must be projections", scan.string()),
                "Convert it to HDF5 or Zarr, or run a pipeline with save_to_images.");
  }
  std::vector<loaders::Key>& keys = roles.keys[frames.path] =
      std::vector(frames.layout.extent[0], loaders::Key::projection);
  if (const std::string path = path_of("keys"); !path.empty()) {
    keys = loaders::keys_from(numbers_of(node_at(path)), path);
    if (const TreeNode* const control = tree.find(path.substr(0, path.rfind('/')) + "/image_key_control"))
      loaders::mark_alignment(keys, loaders::keys_from(numbers_of(*control), control->path));
  } else {
    for (const auto& [role, key] :
         {std::pair("darks", loaders::Key::dark), std::pair("flats", loaders::Key::flat)}) {
      if ((key == loaders::Key::dark ? found.description.darks : found.description.flats) == 0) continue;
      const TreeNode& apart = node_at(path_of(role));
      if (apart.layout.extent.size() != 3)
        throw Error(fmt::format("'{}' is not a stack of frames", apart.path));
      roles.keys.emplace(apart.path, std::vector(apart.layout.extent[0], key));
    }
  }

  const Angles& radians = found.scan->layout().volume.angles;
  if (std::cmp_not_equal(radians.size(), std::ranges::count(keys, loaders::Key::projection)))
    throw Error(fmt::format("not all projections of {} can be loaded", scan.string()),
                "Convert it to HDF5 or Zarr.");
  roles.degrees.resize(radians.size());
  std::ranges::transform(radians, roles.degrees.begin(), degrees_for);
  if (const std::size_t others = keys.size() - std::ranges::count_if(keys, is_kept); others > 0)
    tree.warnings.push_back(
        fmt::format("TIFF has no place for {} marked as alignment or invalid", counted(others, "frame")));
  tree.warnings.emplace_back(
      "TIFF keeps the projections, darks, flats and angles, and no other dataset or attribute");
  return roles;
}

}  // namespace sinoflow::engine
