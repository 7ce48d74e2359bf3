#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "formats/arrays/volume_marks.hpp"
#include "formats/objects/folder_store.hpp"
#include "formats/storage/ownership.hpp"
#include "formats/zarr/foreign_files.hpp"
#include "formats/zarr/writer.hpp"
#include "runtime/core/address.hpp"
#include "runtime/core/value.hpp"
#include "runtime/method/registry.hpp"
#include "stores/results/folder_exporter.hpp"
#include "stores/results/pyramid_writer.hpp"

namespace sinoflow::stores {
namespace {

std::vector<std::string> ome_axis_names() { return {"z", "y", "x"}; }

Value::List axes(bool have_unit) {
  Value::List list;
  for (const std::string& name : ome_axis_names()) {
    Value::Map axis{{"name", name}, {"type", "space"}};
    if (have_unit) axis.push_back({"unit", "micrometer"});
    list.emplace_back(std::move(axis));
  }
  return list;
}

/// Along z, y and x.
struct VoxelGrid {
  std::array<double, 3> size{1, 1, 1};
  /// Of the first voxel's centre.
  std::array<double, 3> start{};
  bool is_in_micrometres = false;
};

/// Along the axis, 0 is the centre of the detector's first row.
VoxelGrid grid_of(const Volume& volume, Pattern pattern) {
  if (!volume.is_reconstructed) return {};
  const Placement& placement = volume.placement;
  const std::size_t along_axis = pattern == Pattern::sinogram ? 0 : 1;
  VoxelGrid grid{
      {placement.voxel_size(1 - along_axis), placement.voxel_size(along_axis), placement.voxel_size(2)},
      {},
      placement.pixel_size.has_value()};
  grid.start.at(along_axis) = (static_cast<double>(placement.first_row) + (placement.steps[1] - 1) / 2) *
                              placement.pixel_size.value_or(1);
  return grid;
}

Value::List datasets(std::size_t levels, const VoxelGrid& grid) {
  Value::List list;
  for (std::size_t level = 0; level < levels; ++level) {
    Value::List scale;
    Value::List translation;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double size = std::ldexp(grid.size.at(axis), static_cast<int>(level));
      scale.emplace_back(size);
      // A mean lies in the middle of what it covers.
      translation.emplace_back(grid.start.at(axis) + (size - grid.size.at(axis)) / 2);
    }
    const Value::List steps{Value::Map{{"type", "scale"}, {"scale", scale}},
                            Value::Map{{"type", "translation"}, {"translation", translation}}};
    list.emplace_back(Value::Map{{"path", std::to_string(level)}, {"coordinateTransformations", steps}});
  }
  return list;
}

/// The attributes of an OME-Zarr image whose levels are the arrays "0", "1" and so on: version 0.5 in Zarr 3,
/// and 0.4 in Zarr 2.
Value::Map ome_attributes(const std::string& name, int zarr_format, std::size_t levels,
                          const VoxelGrid& grid) {
  Value::Map image{{"name", name},
                   {"axes", axes(grid.is_in_micrometres)},
                   {"datasets", datasets(levels, grid)},
                   {"type", "mean"}};
  if (zarr_format == 2) {
    image.push_back({"version", "0.4"});
    return {{"multiscales", Value::List(1, image)}};
  }
  return {{"ome", Value::Map{{"version", "0.5"}, {"multiscales", Value::List(1, image)}}}};
}

constexpr std::size_t most_levels = 16;
constexpr Bytes largest_chunk = 1_GiB;
/// Each is a file.
constexpr std::size_t most_chunks = 10'000'000;

constexpr std::array<std::pair<const char*, Compression::Codec>, 5> codec_names{{
    {"none", Compression::Codec::none},
    {"gzip", Compression::Codec::gzip},
    {"zstd", Compression::Codec::zstd},
    {"blosc-lz4", Compression::Codec::blosc_lz4},
    {"blosc-zstd", Compression::Codec::blosc_zstd},
}};

class SaveToZarr : public FolderExporter {
 public:
  void declare(Parameters& parameters) override {
    Value::List codecs;
    for (const auto& [name, codec] : codec_names) codecs.emplace_back(name);
    parameters.add_custom(
        "name", "text", name_,
        "The store's name, or its s3:// or gs:// address; .zarr is added where it is missing.",
        [this](const Value& value) { return assign_export_name(name_, value); });
    parameters
        .add("axis", axis_,
             "The axis that becomes z, the first: 0 for projections, 1 for sinograms and slices.")
        .one_of({0, 1, "auto"});
    parameters.add("zarr_format", format_, "Zarr 3 with OME-Zarr 0.5, or Zarr 2 with OME-Zarr 0.4.")
        .one_of({2, 3});
    parameters.add("codec", codec_, "The compression.").one_of(std::move(codecs));
    parameters.add("level", level_, "How hard to compress; null is 1, the fastest.")
        .in("level")
        .at_least(1)
        .at_most(9);
    parameters.add("chunks", chunk_, "A chunk's size along z, y and x. That many slices are held in memory.")
        .in("voxels")
        .at_least(1);
    parameters
        .add("resolution_levels", levels_,
             "How many resolutions to write. Each after the first has the means of 2 x 2 x 2 of the one "
             "before.")
        .in("count")
        .at_least(1)
        .at_most(most_levels);
    parameters
        .add("pixel_size", pixel_size_,
             "A voxel's edge, for the metadata; null is what is known of the volume.")
        .in("micrometres")
        .above(0);
    parameters.add("overwrite", overwrite_,
                   "At an address, replace a store that a run in another folder has written.");
  }

  void check() const override {
    if (is_address(name_)) {
      if (name_.find('/', name_.find("//") + 2) >= name_.find_last_not_of('/'))
        throw ParameterError("name", "names a bucket, but no store in it",
                             "Write it as in s3://bucket/volume.zarr.");
      const zarr::ObjectDraft checked(store());
    } else {
      check_plain_name(name_);
      if (overwrite_) throw ParameterError("overwrite", "has no meaning within the run folder", "Remove it.");
    }
    if (chunk_.size() != 3) {
      throw ParameterError("chunks", fmt::format("has {} numbers, but needs 3", chunk_.size()),
                           "Give the sizes along z, y and x, as in [4, 256, 256].");
    }
    if (level_ && compression().codec == Compression::Codec::none)
      throw ParameterError("level", "has no meaning with 'codec: none'", "Remove it, or choose a codec.");
  }

  Needs plan(const Volume& input) override {
    const Pattern pattern = axis_.resolve(input.auto_axis) == 0 ? Pattern::projection : Pattern::sinogram;
    extent_ = {input.shape.slices(pattern), input.shape.lines(pattern), input.shape.columns};
    dtype_ = input.dtype;
    Volume described = input;
    if (pixel_size_) described.placement.pixel_size = *pixel_size_ / input.placement.steps[2];
    marks_ = marks_of(described, pattern == Pattern::sinogram);
    // So that the loader does not take its first axis for the slices.
    if (pattern != Pattern::sinogram || !input.is_reconstructed) marks_.push_back({"holds_slices", false});
    grid_ = grid_of(described, pattern);
    if (pixel_size_) grid_ = {{*pixel_size_, *pixel_size_, *pixel_size_}, grid_.start, true};
    const Pyramid planned = pyramid();
    if (planned.levels[0].chunk_bytes() > largest_chunk) {
      throw ParameterError("chunks", fmt::format("makes chunks of more than {} GiB", largest_chunk / 1_GiB),
                           "Use smaller ones, such as [4, 256, 256].");
    }
    if (planned.chunk_count() > most_chunks) {
      throw ParameterError(
          "chunks",
          fmt::format("makes {} files, but at most {} are written", planned.chunk_count(), most_chunks),
          "Use larger chunks.");
    }
    return {.input = input.dtype, .output = input, .pattern = pattern, .effect = Effect::observes};
  }

  Export describe() const override {
    const Pyramid planned = pyramid();
    const std::optional<RemoteResult> sent = remote();
    return {.name = sent ? sent->folder_name() : store(),
            .disk = sent ? planned.chunk_count() * 3 * io_alignment : planned.disk(),
            .staging = PyramidWriter::staging(planned, compression()),
            .granule = planned.granule()};
  }

  void lay_out(const Draft& draft) const override {
    FolderExporter::lay_out(draft);
    if (const std::optional<RemoteResult> sent = remote()) {
      zarr::NodePaths nodes{.groups = {""}};
      for (std::size_t level = 0; level < levels_; ++level) nodes.arrays.insert(std::to_string(level));
      return sent->begin(draft, nodes);
    }
    FolderWriter folder(draft.path, draft.final_path, StreamedFile::Existing::replace);
    FolderStore files(folder);
    write_metadata(files);
    folder.close();
  }

  void require_free(const std::filesystem::path& final_path,
                    std::span<const std::string> remote_inputs) const override {
    if (const std::optional<RemoteResult> sent = remote()) sent->require_free(final_path, remote_inputs);
  }

  void complete(const Draft& draft) const override {
    if (const std::optional<RemoteResult> sent = remote())
      sent->publish(draft, [this](ObjectStore& objects) { write_metadata(objects); });
  }

  std::unique_ptr<Sink> open(const Draft& draft, MemoryBudget& budget, Workers& workers) const override {
    return std::make_unique<PyramidWriter>(draft, format_, pyramid(), compression(), remote(), budget,
                                           workers);
  }

  void visit_files(const std::filesystem::path& root, Range slices, PathVisitor visit) const override {
    const Pyramid planned = pyramid();
    for (std::size_t level = 0; level < planned.levels.size(); ++level) {
      const Box chunks = planned.chunks_of(level, slices);
      for (std::size_t number = 0; number < chunks.count(); ++number)
        visit(root / std::to_string(level) / zarr_chunk_key(format_, chunks.index(number)));
    }
  }

  std::vector<std::filesystem::path> foreign_files(const std::filesystem::path& root) const override {
    if (is_address(name_)) return {};
    // Viewers add groups of their own, such as 'labels'.
    return foreign_files_in_zarr(root, [](const std::string& node) {
      return node.find_first_not_of("0123456789") == std::string::npos;
    });
  }

 private:
  /// The ending also keeps it from taking the place of any other file of the run.
  std::string store() const {
    const std::string name = name_.substr(0, name_.find_last_not_of('/') + 1);
    return name.ends_with(".zarr") ? name : name + ".zarr";
  }

  std::optional<RemoteResult> remote() const {
    return is_address(name_) ? std::optional(RemoteResult(store(), overwrite_)) : std::nullopt;
  }

  Pyramid pyramid() const { return {extent_, chunk_, dtype_, levels_, is_address(name_) && format_ == 3}; }

  void write_metadata(ObjectStore& objects) const {
    const Pyramid planned = pyramid();
    ZarrWriter writer(objects, format_);
    writer.add_group("", ome_attributes(std::filesystem::path(store()).stem(), format_, levels_, grid_));
    for (std::size_t level = 0; level < levels_; ++level)
      writer.add_array(std::to_string(level), planned.levels[level], compression(), marks_, ome_axis_names(),
                       std::nullopt, planned.inner[level]);
  }

  Compression compression() const {
    Compression chosen;
    for (const auto& [name, codec] : codec_names) {
      if (codec_ == name) chosen.codec = codec;
    }
    chosen.level = level_.value_or(chosen.level);
    return chosen;
  }

  std::string name_ = "volume";
  AxisChoice axis_;
  int format_ = 3;
  std::string codec_ = "blosc-zstd";
  std::optional<int> level_;
  /// Thin, since whole slices wait until a layer of chunks is complete: 100 MiB for 2560 x 2560 of float32.
  Extent chunk_{4, 256, 256};
  std::size_t levels_ = 1;
  std::optional<double> pixel_size_;
  bool overwrite_ = false;

  Extent extent_;
  DType dtype_ = DType::f32;
  Value::Map marks_;
  VoxelGrid grid_;
};

const Registration<SaveToZarr> save_to_zarr({
    .names = {{"sinoflow.io", "save_to_zarr"}},
    .summary = "Write the volume as an OME-Zarr image, with lower resolutions if asked.",
});

}  // namespace
}  // namespace sinoflow::stores
