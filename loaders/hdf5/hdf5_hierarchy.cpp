#include "loaders/hdf5/hdf5_hierarchy.hpp"

#include "formats/hdf5/file.hpp"
#include "formats/hdf5/virtual_gaps.hpp"
#include "formats/hdf5/virtual_sources.hpp"
#include "formats/samples.hpp"
#include "loaders/hdf5/dataset_stack.hpp"
#include "loaders/hierarchy/stored_axes.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/warnings.hpp"

namespace sinoflow {
namespace {

/// A virtual dataset is stored as its sources are, and the first speaks for all.
hdf5::Storage storage_behind(const hdf5::Dataset& dataset, int depth) {
  hdf5::Storage storage = dataset.storage();
  if (storage.kind != hdf5::Storage::Kind::mapped) return storage;
  try {
    hdf5::require_shallow(dataset, depth);
    const std::vector<hdf5::VirtualSource> sources = hdf5::sources_of(dataset);
    return sources.empty() ? storage : storage_behind(hdf5::open_source(dataset, sources.front()), depth + 1);
  } catch (const Error&) {
    return storage;  // Whether a source may be missing depends on the frames that are chosen.
  }
}

class Hdf5Array : public StoredArray {
 public:
  explicit Hdf5Array(hdf5::Dataset dataset) : dataset_(std::move(dataset)) {}

  const std::string& name() const override { return dataset_.name(); }
  const Extent& extent() const override { return dataset_.extent(); }
  std::size_t size() const override { return dataset_.size(); }

  std::string type() const override { return type_name(dataset_.sample_type()); }

  void describe_storage(ScanDescription& description) const override {
    const hdf5::Storage storage = storage_behind(dataset_, 0);
    if (storage.kind == hdf5::Storage::Kind::chunked) description.chunks = storage.chunk;
    for (const Filter filter : storage.filters) description.compression.emplace_back(name_of(filter));
  }

  std::optional<std::string> text() const override { return dataset_.text(); }
  std::optional<std::string> attribute_text(const std::string& attribute) const override {
    return dataset_.attribute_text(attribute);
  }
  std::vector<double> numbers(std::vector<std::string>& /*warnings*/) const override {
    return dataset_.numbers();
  }
  std::unique_ptr<FrameStack> stack(std::vector<std::string>& warnings) const override {
    std::unique_ptr<FrameStack> stack = stack_of(dataset_);
    // Darks, flats and projections are chosen apart, so that a module may be absent from all of one kind.
    const StoredAxes axes = frame_axes(name(), extent(), attribute_text("axes"));
    if (axes.rank == 3) {
      const auto gaps = hdf5::uneven_gaps(dataset_, axes.frame_axis(), Box::whole(extent()));
      if (gaps) add_once(warnings, *gaps);
    }
    return stack;
  }

 private:
  hdf5::Dataset dataset_;
};

class Hdf5Hierarchy : public Hierarchy {
 public:
  explicit Hdf5Hierarchy(const std::filesystem::path& path) : file_(path) {}

  const std::filesystem::path& path() const override { return file_.path(); }
  std::string format() const override { return "HDF5"; }
  bool mentions(const std::string& path) const override { return file_.mentions(path); }
  std::vector<std::string> children(const std::string& path) const override { return file_.children(path); }

  std::unique_ptr<StoredArray> find(const std::string& path) const override {
    std::optional<hdf5::Dataset> dataset = file_.find(path);
    return dataset ? std::make_unique<Hdf5Array>(std::move(*dataset)) : nullptr;
  }
  std::unique_ptr<StoredArray> open(const std::string& path) const override {
    return std::make_unique<Hdf5Array>(file_.open(path));
  }

 private:
  hdf5::File file_;
};

}  // namespace

std::unique_ptr<Hierarchy> open_hdf5(const std::filesystem::path& path) {
  return std::make_unique<Hdf5Hierarchy>(path);
}

}  // namespace sinoflow
