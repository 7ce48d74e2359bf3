#include "formats/zarr/written_metadata.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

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
  Value type;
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

/// The type and the fill value, as zarr-python writes them.
std::pair<Value, Value> type_and_fill(SampleType sample, int format) {
  const auto type = [&](char letter, std::size_t length, Value name) {
    return format == 2 ? Value(fmt::format("{}{}{}", sample.word() == 1 ? '|' : '<', letter, length))
                       : std::move(name);
  };
  const auto number = [&](const char* family) {
    return type(family[0], sample.size, fmt::format("{}{}", family, 8 * sample.size));
  };
  const auto text = [&](char letter, const char* name) {
    return type(letter, sample.size / sample.word(), named(name, {{"length_bytes", sample.size}}));
  };
  switch (sample.kind) {
    case Kind::unsigned_integer: return {number("uint"), 0};
    case Kind::signed_integer: return {number("int"), 0};
    case Kind::real: return {number("float"), 0.0};
    case Kind::complex: return {number("complex"), Value::List(2, 0.0)};
    case Kind::boolean: return {type('b', 1, "bool"), false};
    case Kind::text: return {text('S', "null_terminated_bytes"), ""};
    default: return {text('U', "fixed_length_utf32"), ""};
  }
}

}  // namespace

Value::Map zarr_group_document(int format) {
  if (format == 2) return {{"zarr_format", 2}};
  return {{"zarr_format", 3}, {"node_type", "group"}};
}

Value::Map zarr_array_document(int format, const ArrayLayout& layout, const Compression& compression) {
  Coding coding;
  std::tie(coding.type, coding.fill) = type_and_fill(layout.sample, format);
  if (format == 2) {
    coding.compressor = compressor_2(compression);
  } else {
    coding.codecs = codecs_3(compression, layout.sample.size);
  }
  return document(format, layout.extent, layout.chunk, coding);
}

Value::Map zarr_text_document(int format, const Extent& extent) {
  Extent chunk = extent;
  for (std::size_t& length : chunk) length = std::max<std::size_t>(length, 1);
  Coding coding;
  coding.fill = "";
  Value::List codecs;
  if (format == 2) {
    coding.type = "|O";
    Value::Map filter;
    filter.push_back({"id", "vlen-utf8"});
    codecs.emplace_back(std::move(filter));
  } else {
    coding.type = "string";
    codecs.push_back(named("vlen-utf8", Value::Map()));
  }
  coding.codecs = std::move(codecs);
  return document(format, extent, chunk, coding);
}

}  // namespace sinoflow
