#include "loaders/volumes/volume_scan.hpp"

#include <fmt/format.h>

#include "loaders/frames/corrected_stack.hpp"
#include "loaders/frames/selection.hpp"
#include "loaders/frames/transposed_stack.hpp"

namespace sinoflow::loaders {
namespace {

/// Of the full resolution, in OME-Zarr.
constexpr const char* zarr_voxels = "/0";
constexpr const char* hdf5_voxels = "/data";

bool is_hdf5(const Hierarchy& file) { return file.format() == "HDF5"; }

void refuse_scan_options(const LoaderOptions& options, const std::string& name) {
  const auto is_named = [](const ReferenceOptions& references) {
    return references.origin == ReferenceOptions::Origin::named;
  };
  if (options.even_angles || options.angles_file || options.angle_path || options.key_path ||
      is_named(options.darks) || is_named(options.flats) || options.projection_step > 1 ||
      !options.ignored_projections.empty() || options.line_integrals || options.sinograms) {
    throw Error(name + " is a volume, but the loader has parameters for a scan",
                "Keep only its 'preview' and its 'binning'.");
  }
}

ScanParts open_volume(std::unique_ptr<FrameStack> stack, const Value& marks, bool slices_first,
                      const LoaderOptions& options, ScanParts parts) {
  refuse_scan_options(options, stack->name());
  read_marks(marks, slices_first, parts.quantity, parts.placement);
  if (slices_first) stack = transposed(std::move(stack));
  const Packing packing = std::exchange(parts.quantity.packing, std::nullopt).value_or(Packing{});
  stack = corrected(std::move(stack), {.scale = packing.scale, .offset = packing.offset});
  const std::vector keys(stack->shape().angles, Key::projection);
  const std::vector<std::size_t> lines = select_projections(*stack, keys, options, parts);
  parts.projections = stack->select(lines, parts.crop);
  parts.are_slices = true;
  parts.description.convention = "volume";
  if (parts.placement.pixel_size) parts.description.pixel_size = {parts.placement.voxel_size(2), "um"};
  return parts;
}

}  // namespace

// Results of release 0.1.0 and of HTTomo have no marks. Their slices are square, and fit no list of angles.
bool holds_volume(const Hierarchy& file) {
  const std::unique_ptr<StoredArray> voxels = file.find(is_hdf5(file) ? hdf5_voxels : zarr_voxels);
  if (!voxels || voxels->extent().size() != 3 || !voxels->attribute("holds_slices").is_null()) return false;
  if (!voxels->attribute("first_row").is_null() ||
      voxels->attribute_text("units").value_or("").starts_with("1/"))
    return true;
  const Extent& extent = voxels->extent();
  if (!is_hdf5(file))
    return extent[1] == extent[2] &&
           (!file.attribute("", "ome").is_null() || !file.attribute("", "multiscales").is_null());
  const std::unique_ptr<StoredArray> angles = file.find("/angles");
  return angles && file.mentions("/data_dims") && extent[0] == extent[2] && angles->size() != extent[0];
}

ScanParts open_saved_volume(const Hierarchy& file, const LoaderOptions& options) {
  const std::string path = is_hdf5(file) ? hdf5_voxels : zarr_voxels;
  const std::unique_ptr<StoredArray> voxels = file.open(path);
  ScanParts parts;
  parts.description = {.format = file.format(),
                       .paths = {{"frames", path}},
                       .shape = voxels->extent(),
                       .type = voxels->type()};
  voxels->describe_storage(parts.description);
  if (const std::unique_ptr<StoredArray> angles = file.find("/angles");
      angles && angles->holds_numbers() && angles->size() <= 1U << 22U)
    parts.angles = angles->numbers();
  std::vector<std::string> ignored;
  return open_volume(voxels->stack(), file.attributes(path, ignored), !is_hdf5(file), options,
                     std::move(parts));
}

ScanParts open_slice_images(std::unique_ptr<FrameStack> images, const Value& marks,
                            const LoaderOptions& options, ScanParts parts) {
  return open_volume(std::move(images), marks, true, options, std::move(parts));
}

}  // namespace sinoflow::loaders
