#include "engine/moments/unpacking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "formats/arrays/samples.hpp"

namespace sinoflow::moments {
namespace {

struct Packing {
  double scale = 1;
  double offset = 0;
  std::vector<double> missing;
};

class UnpackedChunks : public ChunkSource {
 public:
  UnpackedChunks(std::unique_ptr<ChunkSource> stored, Packing packing)
      : stored_(std::move(stored)), layout_(stored_->layout()), packing_(std::move(packing)) {
    layout_.sample = {SampleType::Kind::real, sizeof(double)};
  }

  const std::string& name() const override { return stored_->name(); }
  const ArrayLayout& layout() const override { return layout_; }
  Bytes scratch_bytes() const override { return stored_->scratch_bytes(); }
  Bytes codec_bytes() const override { return stored_->codec_bytes(); }

  bool read(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const override {
    const bool is_stored = stored_->read(index, values, scratch);
    with_sample(stored_->layout().sample, [&]<class T>(T item) {
      // From the end, since the values grow where they lie.
      for (std::size_t at = product(layout_.chunk); at-- > 0;) {
        std::memcpy(&item, &values[at * sizeof item], sizeof item);
        const auto number = static_cast<double>(item);
        const double value = std::ranges::count(packing_.missing, number) > 0
                                 ? NAN
                                 : number * packing_.scale + packing_.offset;
        std::memcpy(&values[at * sizeof value], &value, sizeof value);
      }
    });
    return is_stored;
  }

 private:
  std::unique_ptr<ChunkSource> stored_;
  ArrayLayout layout_;
  Packing packing_;
};

}  // namespace

std::unique_ptr<ChunkSource> unpacked(std::unique_ptr<ChunkSource> stored, const Hierarchy& file,
                                      const std::string& path) {
  const auto numbers = [&](const char* key) {
    const Value value = file.attribute(path, key);
    std::vector<double> found;
    // The second is how xarray writes NaN in Zarr 3.
    if (value.is_null() || value.is_word("NaN") || value.is_word("AAAAAAAA+H8=")) return found;
    for (const Value& item : value.kind() == Value::Kind::list ? value.list() : Value::List(1, value)) {
      if (!item.is_number())
        throw Error(
            fmt::format("the {} of {} is {}, but must be a number", key, stored->name(), value.to_yaml()));
      if (!std::isnan(item.real())) found.push_back(item.real());
    }
    return found;
  };
  Packing packing{.missing = numbers("missing_value")};
  std::ranges::copy(numbers("_FillValue"), std::back_inserter(packing.missing));
  for (const double scale : numbers("scale_factor")) packing.scale = scale;
  for (const double offset : numbers("add_offset")) packing.offset = offset;
  if (packing.scale == 1 && packing.offset == 0 && packing.missing.empty()) return stored;
  if (stored->layout().sample == SampleType::of(DType::f32)) {
    for (double& mark : packing.missing) mark = static_cast<float>(mark);
  }
  return std::make_unique<UnpackedChunks>(std::move(stored), std::move(packing));
}

}  // namespace sinoflow::moments
