#include "formats/hdf5/chunk_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "formats/arrays/numbers.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats::hdf5 {
namespace {

/// A source's chunk is decoded anew for each read that touches it.
Extent granule_of(const Extent& extent, const Extent& stored_chunk) {
  Extent granule(extent.size(), 1);
  for (std::size_t back = 1; back <= std::min(extent.size(), stored_chunk.size()); ++back) {
    granule[extent.size() - back] =
        std::clamp<std::size_t>(extent[extent.size() - back], 1, stored_chunk[stored_chunk.size() - back]);
  }
  return granule;
}

class VirtualChunks : public ChunkSource {
 public:
  VirtualChunks(std::shared_ptr<const Reader> reader, Selection wanted, const Reader::Survey& survey)
      : reader_(std::move(reader)),
        wanted_(std::move(wanted)),
        layout_(layout_in_slabs(reader_->dataset(), granule_of(reader_->dataset().extent(), survey.chunk),
                                reader_->sample())),
        decoding_(survey.decoding) {
    for (Selection::Axis& axis : wanted_.axes) {
      for (Run& run : axis.runs) run.target = run.start;
    }
  }

  const std::string& name() const override { return reader_->dataset().name(); }
  const ArrayLayout& layout() const override { return layout_; }
  CodingBytes decoding() const override {
    return {decoding_.scratch, decoding_.codec + reader_->open_bytes()};
  }

  bool read(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const override {
    Selection selection = Selection::of(layout_.covered_by(index));
    for (std::size_t axis = 0; axis < selection.axes.size(); ++axis)
      selection.axes[axis].runs = compose(wanted_.axes[axis].runs, selection.axes[axis].runs);
    fill_with(reader_->dataset().fill_value(layout_.sample), values.first(layout_.chunk_bytes()));

    Decoded decoded;
    const auto fill = [&](const Dataset& mapped, const Selection& part) {
      if (&mapped == &reader_->dataset()) return;
      const std::vector<std::byte> value = mapped.fill_value(layout_.sample);
      for_each_run(part, mapped.extent(), layout_.chunk, [&](std::size_t, std::size_t to, std::size_t count) {
        fill_with(value, values.subspan(to * value.size(), count * value.size()));
      });
    };
    reader_->for_each_part(
        selection,
        [&](const StoredChunks& source, const Selection& part) {
          copy(source, part, values, scratch, decoded);
        },
        fill);
    return true;
  }

 private:
  /// The chunk that the scratch holds, of the dataset with that identity. Modules may be cut from one chunk.
  using Decoded = std::pair<std::string, Extent>;

  void copy(const StoredChunks& source, const Selection& part, std::span<std::byte> values,
            std::span<std::byte> scratch, Decoded& decoded) const {
    const ArrayLayout& stored = source.layout();
    const Bytes size = layout_.sample.size;
    const Bytes chunk_bytes = round_up(stored.chunk_bytes(), cache_line);
    if (chunk_bytes + source.decoding().scratch > scratch.size())
      throw Error(fmt::format("{} has changed since it was opened", source.name()));
    for_each_chunk(part, stored.extent, stored.chunk, [&](const Extent& index) {
      Selection inner = part;
      for (std::size_t axis = 0; axis < index.size(); ++axis) {
        const std::size_t first = index[axis] * stored.chunk[axis];
        inner.axes[axis].runs = within(part.axes[axis].runs, {first, first + stored.chunk[axis]});
      }
      if (Decoded needed{source.dataset().identity(), index}; needed != decoded) {
        source.read(index, scratch, scratch.subspan(chunk_bytes));
        decoded = std::move(needed);
      }
      for_each_run(inner, stored.chunk, layout_.chunk,
                   [&](std::size_t from, std::size_t to, std::size_t count) {
                     std::memcpy(&values[to * size], &scratch[from * size], count * size);
                   });
    });
  }

  std::shared_ptr<const Reader> reader_;
  /// Each index is its own target.
  Selection wanted_;
  ArrayLayout layout_;
  CodingBytes decoding_;
};

SampleType item_of(const Dataset& dataset, Items items = Items::as_numbers) {
  const std::optional<SampleType> item = dataset.item_type(items);
  if (!item) throw Error(dataset.name() + " does not hold numbers");
  return *item;
}

Selection all_of(const Dataset& dataset) { return Selection::of(Box::whole(dataset.extent())); }

Reader::Survey survey_whole(const Reader& reader, std::size_t axis) {
  Reader::Survey survey = reader.survey(all_of(reader.dataset()), axis);
  if (survey.unwritten.empty()) return survey;
  throw Error(fmt::format("{} is incomplete: index {} of axis {} was never written{}",
                          reader.dataset().name(), survey.unwritten.front(), axis,
                          survey.at_fault.empty() ? "" : " to " + survey.at_fault));
}

}  // namespace

std::unique_ptr<ChunkSource> chunks_of(std::shared_ptr<const Reader> reader, const Selection& wanted,
                                       const Reader::Survey& survey) {
  if (!reader->dataset().is_virtual())
    return std::make_unique<StoredChunks>(reader->dataset(), reader->sample());
  return std::make_unique<VirtualChunks>(std::move(reader), wanted, survey);
}

std::unique_ptr<ChunkSource> chunks_of(const Dataset& dataset, Items items, std::size_t axis) {
  if (!dataset.is_virtual()) return std::make_unique<StoredChunks>(dataset, item_of(dataset, items));
  const auto reader = std::make_shared<const Reader>(dataset, item_of(dataset, items));
  return chunks_of(reader, all_of(dataset), survey_whole(*reader, axis));
}

void require_written(const Dataset& dataset, std::size_t axis) {
  survey_whole(Reader(dataset, item_of(dataset)), axis);
}

std::vector<double> numbers_of(const Dataset& dataset) {
  if (dataset.extent().size() != 1) return read_numbers(*chunks_of(dataset));
  const auto reader = std::make_shared<const Reader>(dataset, item_of(dataset));
  const Reader::Survey survey = reader->survey(all_of(dataset), 0);
  std::vector<double> values = read_numbers(*chunks_of(reader, all_of(dataset), survey));
  // The fill value is mostly 0, which is both a valid angle and a valid key.
  for (const std::size_t index : survey.unwritten) values[index] = NAN;
  return values;
}

}  // namespace sinoflow::inline formats::hdf5
