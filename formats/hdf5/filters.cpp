#include "formats/hdf5/filters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include "formats/codecs/filters.hpp"
#include "formats/hdf5/dataset.hpp"
#include "formats/hdf5/library.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats::hdf5 {
namespace {

// As The HDF Group has registered them.
constexpr H5Z_filter_t lzf_number = 32000;
constexpr H5Z_filter_t blosc_number = 32001;
constexpr H5Z_filter_t lz4_number = 32004;
constexpr H5Z_filter_t bitshuffle_number = 32008;
constexpr H5Z_filter_t zstd_number = 32015;

/// The first of the numbers that a dataset keeps for a filter, and 0 for those that it lacks.
using Settings = std::array<unsigned, 8>;
constexpr std::size_t element_setting = 2;
constexpr std::size_t block_setting = 3;
constexpr std::size_t codec_setting = 4;

std::optional<AppliedFilter> filter_of(H5Z_filter_t number, const Settings& settings) {
  switch (number) {
    case H5Z_FILTER_DEFLATE: return AppliedFilter{Filter::deflate};
    case H5Z_FILTER_SHUFFLE: return AppliedFilter{Filter::shuffle};
    case H5Z_FILTER_FLETCHER32: return AppliedFilter{Filter::fletcher32};
    case lzf_number: return AppliedFilter{Filter::lzf};
    case blosc_number: return AppliedFilter{Filter::blosc};
    case lz4_number: return AppliedFilter{Filter::lz4};
    case zstd_number: return AppliedFilter{Filter::zstd};
    case bitshuffle_number: break;
    default: return std::nullopt;
  }
  switch (settings[codec_setting]) {
    case 0: return AppliedFilter{Filter::bitshuffle, settings[block_setting]};
    case 2: return AppliedFilter{Filter::bitshuffle_lz4, settings[block_setting]};
    case 3: return AppliedFilter{Filter::bitshuffle_zstd, settings[block_setting]};
    default: return std::nullopt;
  }
}

/// Of the filters that the library has built in, and offers no other way to undo. Null for any other.
const char* library_filter_name(H5Z_filter_t number) {
  switch (number) {
    case H5Z_FILTER_SZIP: return H5Zfilter_avail(number) > 0 ? "szip" : nullptr;
    case H5Z_FILTER_NBIT: return "nbit";
    case H5Z_FILTER_SCALEOFFSET: return "scaleoffset";
    default: return nullptr;
  }
}

std::string_view remark_on(H5Z_filter_t number) {
  switch (number) {
    case H5Z_FILTER_SZIP: return " (SZIP, which this build of HDF5 lacks)";

    case 307: return " (bzip2)";
    case bitshuffle_number: return " (bitshuffle, with a codec other than LZ4 and Zstandard)";
    case 32013: return " (ZFP)";
    case 32026: return " (Blosc 2)";
    default: return "";
  }
}

/// Replaces the library's buffer with the decoded chunk, and returns that one's size.
Bytes decode(H5Z_filter_t number, const Settings& settings, Bytes stored, Bytes& capacity, void*& buffer) {
  const std::optional<AppliedFilter> filter = filter_of(number, settings);
  if (!filter) throw Error("its codec is unknown");
  const std::span input(static_cast<const std::byte*>(buffer), stored);
  const Bytes size = declared_size(*filter, input);
  if (size == 0 || size >= 4_GiB) throw Error(fmt::format("it decodes to {} bytes", size));
  // The library would read on past the end of a short chunk. These two filters record the size of a whole
  // one.
  const Bytes room = std::max<Bytes>(size, number == lzf_number     ? settings[2]
                                           : number == blosc_number ? settings[3]
                                                                    : 0);
  std::unique_ptr<void, herr_t (*)(void*)> plain(H5allocate_memory(room, true), H5free_memory);

  if (!plain) throw Error(fmt::format("there is no memory for the {} bytes that it decodes to", size));
  const Bytes element = std::max(settings[element_setting], 1U);
  if (undo_filter(*filter, element, input, {static_cast<std::byte*>(plain.get()), size}) != size) {
    throw Error("it is shorter than it says");
  }
  H5free_memory(std::exchange(buffer, plain.release()));
  capacity = room;
  return size;
}

template <H5Z_filter_t number>
std::size_t run_filter(unsigned flags, std::size_t count, const unsigned* values, std::size_t stored,
                       std::size_t* capacity, void** buffer) {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;  // We hand the library chunks that are encoded already.
  Settings settings{};
  std::copy_n(values, std::min(count, settings.size()), settings.begin());
  try {
    return decode(number, settings, stored, *capacity, *buffer);
  } catch (const std::exception& error) {
    H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_PLINE, H5E_CANTFILTER,
             "a chunk is damaged: %s", error.what());
    return 0;
  }
}

template <H5Z_filter_t number>
void register_filter(const char* name) {
  // Without claiming an encoder, no dataset could be created with it.
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, number, 1, 1, name, nullptr, nullptr, run_filter<number>};
  Attempt("cannot start the HDF5 library")(H5Zregister(&filter));
}

}  // namespace

void register_filters() {
  H5PLset_loading_state(0);
  register_filter<lzf_number>("lzf");
  register_filter<blosc_number>("blosc");
  register_filter<lz4_number>("lz4");
  register_filter<bitshuffle_number>("bitshuffle");
  register_filter<zstd_number>("zstd");
}

void read_filters(hid_t creation, const std::string& dataset, Storage& storage) {
  const Attempt attempt("cannot read " + dataset);

  for (int index = 0; index < attempt(H5Pget_nfilters(creation)); ++index) {
    Settings settings{};
    std::size_t count = settings.size();
    const H5Z_filter_t number =
        attempt(H5Pget_filter2(creation, index, nullptr, &count, settings.data(), 0, nullptr, nullptr));
    if (const std::optional<AppliedFilter> filter = filter_of(number, settings)) {
      storage.filters.push_back(*filter);
      storage.filter_names.emplace_back(name_of(*filter));
    } else if (const char* const name = library_filter_name(number)) {
      storage.needs_library = true;
      storage.filter_names.emplace_back(name);
    } else {
      throw Error(fmt::format("{} is stored with HDF5 filter {}{}, which is not supported", dataset, number,
                              remark_on(number)),
                  "Repack it with deflate, as by 'h5repack -f SHUF -f GZIP=1', or without compression.");
    }
  }
  if (storage.needs_library) storage.filters.clear();
}

void declare_filter(hid_t creation, const ArrayLayout& layout, const Compression& compression,
                    const Attempt& attempt) {
  using Codec = Compression::Codec;
  const auto level = static_cast<unsigned>(compression.level);
  if (compression.codec == Codec::gzip) {
    attempt(H5Pset_deflate(creation, level));
  } else if (compression.codec == Codec::zstd) {
    attempt(H5Pset_filter(creation, zstd_number, H5Z_FLAG_OPTIONAL, 1, &level));
  } else if (compression.codec != Codec::none) {
    constexpr unsigned version = 2;
    constexpr unsigned shuffled = 1;
    const unsigned codec = compression.codec == Codec::blosc_lz4 ? 1 : 5;
    const std::array settings{version,
                              version,
                              static_cast<unsigned>(layout.sample.size),
                              static_cast<unsigned>(layout.chunk_bytes()),
                              level,
                              shuffled,
                              codec};
    attempt(H5Pset_filter(creation, blosc_number, H5Z_FLAG_OPTIONAL, settings.size(), settings.data()));
  }
}

}  // namespace sinoflow::inline formats::hdf5
