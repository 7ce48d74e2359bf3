#include "engine/moments/result_file.hpp"

#include <fmt/format.h>

#include <array>
#include <set>

#include "formats/hdf5/writer.hpp"
#include "formats/images/image_formats.hpp"
#include "formats/storage/inputs.hpp"
#include "formats/storage/ownership.hpp"
#include "loaders/frames/hierarchy.hpp"
#include "loaders/nexus/open_hierarchy.hpp"
#include "runtime/core/address.hpp"
#include "runtime/host/disk.hpp"
#include "runtime/host/sizes.hpp"

namespace sinoflow::engine::moments {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t format_version = 1;
constexpr Bytes largest_output = 1_GiB << 20U;

fs::path folder_of(const fs::path& output) { return fs::absolute(output).parent_path(); }

/// Gives each result a path of its own.
class ResultPaths {
 public:
  ResultPaths(const std::vector<std::string>& names, RunObserver& observer)
      : names_(names), observer_(observer) {
    // An array may itself lie in a group called "products".
    for (const std::string& name : names) {
      for (fs::path group = name; !group.empty(); group = group.parent_path()) taken_.insert(group.string());
    }
  }

  std::string claim(const Moment& moment) {
    const std::string& name = names_[moment.array];
    switch (moment.kind) {
      case Moment::Kind::mean: return name + "/mean";
      case Moment::Kind::variance: return name + "/variance";
      case Moment::Kind::minimum: return name + "/min";
      case Moment::Kind::maximum: return name + "/max";
      default: return claim_product(name, names_[moment.partner]);
    }
  }

 private:
  std::string claim_product(const std::string& first, const std::string& second) {
    std::string pair = first + "_" + second;
    std::ranges::replace(pair, '/', '.');
    const std::string usual = "products/" + pair;
    std::string path = usual;
    for (int number = 2; !taken_.insert(path).second; ++number) path = fmt::format("{}~{}", usual, number);
    if (path != usual) {
      observer_.warn(fmt::format("'{}' is taken, so the mean product of '{}' and '{}' is '{}'", usual, first,
                                 second, path));
    }
    return path;
  }

  const std::vector<std::string>& names_;
  RunObserver& observer_;
  std::set<std::string> taken_;
};

void annotate_root(hdf5::Writer& writer, const std::string& attribute, std::size_t number) {
  const auto value = static_cast<std::int64_t>(number);
  writer.annotate_array("/", attribute, {}, {SampleType::Kind::signed_integer, sizeof value},
                        std::as_bytes(std::span(&value, 1)));
}

/// Returns where the values of each result belong in the file.
std::map<Moment, Bytes> lay_out(const fs::path& file, const Inputs& inputs, RunObserver& observer) {
  hdf5::Writer writer(file);
  writer.annotate_texts("/", "format", {}, std::array<std::string, 1>{"sinoflow moments"});
  annotate_root(writer, "format_version", format_version);
  annotate_root(writer, "axis", inputs.axis);
  annotate_root(writer, "count", inputs.length());
  writer.create_group("products");
  const std::vector<Moment> moments = moments_of(inputs.arrays.size());
  ResultPaths claims(inputs.names, observer);
  std::vector<std::string> paths;
  for (const Moment& moment : moments) {
    paths.push_back(claims.claim(moment));
    if (moment.kind != Moment::Kind::product) continue;
    // A product's name need not tell its factors apart, so the group's attribute of that name does.
    writer.annotate_texts("products", fs::path(paths.back()).filename().string(), {2},
                          std::array{inputs.names[moment.array], inputs.names[moment.partner]});
  }
  writer.close();

  Extent extent = inputs.extent();
  extent.erase(extent.begin() + static_cast<std::ptrdiff_t>(inputs.axis));
  const std::vector<Bytes> offsets = hdf5::reserve_doubles(file, paths, extent);
  std::map<Moment, Bytes> places;
  for (std::size_t index = 0; index < moments.size(); ++index) places[moments[index]] = offsets[index];
  return places;
}

/// Any TIFF or HDF5 file may hold frames, but for an earlier result.
bool may_hold_frames(const fs::path& file) {
  if (format_by_contents(file) == FrameFormat::tiff) return true;
  return start_of_file(file).starts_with("\x89HDF") &&
         loaders::open_hierarchy(file)->attribute("", "format_version").is_null();
}

}  // namespace

void check_output(const MomentsOptions& options, const Inputs& inputs, const InputFiles& files) {
  const fs::path& output = options.output;
  require_local(output);
  if (fs::is_directory(output))
    throw Error(output.string() + " is a folder", "Give --out the name of a file.");
  if (!fs::is_directory(folder_of(output)))
    throw Error(fmt::format("the folder of {} does not exist", output.string()), "Make it first.");
  if (fs::exists(fs::symlink_status(output))) {
    if (files.at(output) || lies_in(folder_of(output), options.store))
      throw Error(output.string() + " is part of the input", "Choose another name for --out.");
    if (may_hold_frames(output))
      throw Error(output.string() + " may be a scan, and is no earlier result",
                  "Choose another name for --out.");
    if (!options.streaming.overwrite)
      throw Error(output.string() + " exists already",
                  "Choose another name, or replace it with --overwrite.");
    if (fs::is_other(output)) throw Error(output.string() + " is no ordinary file", "Choose another name.");
  }
  Bytes size = 0;
  const Bytes per_position = moments_of(inputs.arrays.size()).size() * sizeof(double);
  if (__builtin_mul_overflow(product(inputs.face()), per_position, &size) || size > largest_output)
    throw Error("the results would take more than 1 PiB, which is the limit");
  const Bytes free = disk_space(folder_of(output)).free;
  if (size > free) {
    throw Error(fmt::format("{} needs {}, but its disk has {} free", output.string(),
                            format_size_above(size, free), format_size(free)),
                "Free some space there, or use a folder on another disk.");
  }
}

ResultFile::ResultFile(const fs::path& path, const Inputs& inputs, RunObserver& observer)
    : path_(path),
      face_(inputs.face()),
      draft_(folder_of(path)),
      offsets_(lay_out(draft_.path(), inputs, observer)),
      file_(draft_.path(), path.string()) {
  file_.reserve();
}

void ResultFile::write(const Moment& moment, const Box& tile, std::span<const double> values) {
  // A run in the file reaches over the axes that the tile spans, and along one more.
  std::size_t run = 1;
  for (std::size_t axis = face_.size(); axis-- > 0;) {
    run *= tile.size[axis];
    if (tile.size[axis] < face_[axis]) break;
  }
  const Box face = Box::whole(face_);
  file_.write_runs(values.size() / run, [&](std::size_t index) -> FileRun<const std::byte> {
    const std::size_t position = face.ordinal(tile.index(index * run));
    return {offsets_.at(moment) + position * sizeof(double), std::as_bytes(values.subspan(index * run, run))};
  });
}

void ResultFile::publish() {
  file_.sync();
  draft_.publish_as(path_);
}

}  // namespace sinoflow::engine::moments
