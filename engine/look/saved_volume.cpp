#include "engine/look/saved_volume.hpp"

#include "formats/hdf5/chunk_source.hpp"
#include "formats/hdf5/file.hpp"
#include "runtime/host/disk.hpp"

namespace sinoflow::engine {

SavedVolume::SavedVolume(std::filesystem::path path) : path_(std::move(path)), stamp_(file_stamp(path_)) {
  const hdf5::Dataset data = hdf5::File(path_).open("/data");
  const Extent& extent = data.extent();
  for (const DType dtype : {DType::u8, DType::u16, DType::u32, DType::f32}) {
    if (extent.size() != 3 || data.sample_type() != SampleType::of(dtype)) continue;
    volume_ = {{extent[0], extent[1], extent[2]}, dtype};
    return;
  }
  throw Error(path_.string() + " has been changed by another program", "Run again.");
}

HeldVolume SavedVolume::read(Range slices) const {
  if (file_stamp(path_) != stamp_)
    throw Error(path_.string() + " has been replaced or removed since that run",
                "Use the result of the later run.");
  Volume part = volume_;
  part.shape.rows = slices.size();
  HeldVolume held({}, part, Pattern::sinogram);

  const std::unique_ptr<ChunkSource> source = hdf5::chunks_of(hdf5::File(path_).open("/data"));
  const ArrayLayout& layout = source->layout();
  MemoryBudget budget(Buffer::cost(layout.chunk_bytes()) + Buffer::cost(source->decoding().scratch));
  const Buffer values(budget, owners::io_staging, layout.chunk_bytes());
  const Buffer scratch(budget, owners::io_staging, source->decoding().scratch);
  const Box wanted{{0, slices.begin, 0}, {part.shape.angles, slices.size(), part.shape.columns}};
  const Box chunks = wanted.chunks(layout.chunk);
  for (std::size_t ordinal = 0; ordinal < chunks.count(); ++ordinal) {
    const Box chunk = Box::of_chunk(chunks.index(ordinal), layout.chunk);
    source->read(chunks.index(ordinal), values.bytes(), scratch.bytes());
    wanted.overlap(chunk).for_each_piece({part.shape.angles, 1, part.shape.columns}, [&](const Box& piece) {
      const std::size_t slice = piece.corner[1];
      copy_part(piece, layout.sample.size, chunk, values.data(),
                {{0, slice, 0}, {part.shape.angles, 1, part.shape.columns}},
                held.block().slice(slice - slices.begin).data());
    });
  }
  return held;
}

}  // namespace sinoflow::engine
