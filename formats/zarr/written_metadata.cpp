#include "formats/zarr/written_metadata.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace sinoflow {
namespace {

using Codec = Compression::Codec;
using Kind = SampleType::Kind;

static_assert(std::endian::native == std::endian::little, "Chunks are declared to be little-endian.");

Value::List list_of(const Extent& extent) { return {extent.begin(), extent.end()}; }

Value named(const char* name, Value::Map configuration) {
  return Value::Map{{"name", name}, {"configuration", std::move(configuration)}};
}

const char* blosc_compressor(Codec codec) { return codec == Codec::blosc_lz4 ? "lz4" : "zstd"; }

Value compressor_2(const Compression& compression) {
  switch (compression.codec) {
    case Codec::none: return {};
    case Codec::gzip: return Value::Map{{"id", "gzip"}, {"level", compression.level}};
    case Codec::zstd: return Value::Map{{"id", "zstd"}, {"level", compression.level}};
    default:
      return Value::Map{{"id", "blosc"},
                        {"cname", blosc_compressor(compression.codec)},
                        {"clevel", compression.level},
                        {"shuffle", 1},
                        {"blocksize", 0}};
  }
}

Value::List codecs_3(const Compression& compression, Bytes sample_size) {
  Value::List codecs(1, named("bytes", {{"endian", "little"}}));
  switch (compression.codec) {
    case Codec::none: break;
    case Codec::gzip: codecs.push_back(named("gzip", {{"level", compression.level}})); break;
    case Codec::zstd:
      codecs.push_back(named("zstd", {{"level", compression.level}, {"checksum", false}}));
      break;
    default:
      codecs.push_back(named("blosc", {{"cname", blosc_compressor(compression.codec)},
                                       {"clevel", compression.level},
                                       {"shuffle", "shuffle"},
                                       {"typesize", sample_size},
                                       {"blocksize", 0}}));
  }
  return codecs;
}

/// What tells one kind of array from another.
struct Coding {
  std::string type;
  Value fill;
  /// In Zarr 2, the filters.
  Value codecs;
  /// Of Zarr 2 alone.
  Value compressor;
};

Value::Map document(int format, const Extent& extent, const Extent& chunk, const Coding& coding) {
  if (format == 2) {
    return {{"zarr_format", 2},         {"shape", list_of(extent)},        {"chunks", list_of(chunk)},
            {"dtype", coding.type},     {"fill_value", coding.fill},       {"order", "C"},
            {"filters", coding.codecs}, {"compressor", coding.compressor}, {"dimension_separator", "/"}};
  }
  return {{"zarr_format", 3},
          {"node_type", "array"},
          {"shape", list_of(extent)},
          {"data_type", coding.type},
          {"chunk_grid", named("regular", {{"chunk_shape", list_of(chunk)}})},
          {"chunk_key_encoding", named("default", {{"separator", "/"}})},
          {"fill_value", coding.fill},
          {"codecs", coding.codecs}};
}

}  // namespace

Value::Map zarr_group_document(int format) {
  if (format == 2) return {{"zarr_format", 2}};
  return {{"zarr_format", 3}, {"node_type", "group"}};
}

Value::Map zarr_array_document(int format, const ArrayLayout& layout, const Compression& compression) {
  const SampleType sample = layout.sample;
  const char* kind = sample.kind == Kind::real             ? "float"
                     : sample.kind == Kind::signed_integer ? "int"
                                                           : "uint";
  Coding coding{.fill = sample.kind == Kind::real ? Value(0.0) : Value(0)};
  if (format == 2) {
    coding.type = fmt::format("{}{}{}", sample.size == 1 ? '|' : '<', kind[0], sample.size);
    coding.compressor = compressor_2(compression);
  } else {
    coding.type = fmt::format("{}{}", kind, 8 * sample.size);
    coding.codecs = codecs_3(compression, sample.size);
  }
  return document(format, layout.extent, layout.chunk, coding);
}

Value::Map zarr_text_document(int format, const Extent& extent) {
  Extent chunk = extent;
  for (std::size_t& length : chunk) length = std::max<std::size_t>(length, 1);
  const Value codec = format == 2 ? Value(Value::Map{{"id", "vlen-utf8"}}) : named("vlen-utf8", {});
  return document(format, extent, chunk,
                  {.type = format == 2 ? "|O" : "string", .fill = "", .codecs = Value::List(1, codec)});
}

}  // namespace sinoflow
