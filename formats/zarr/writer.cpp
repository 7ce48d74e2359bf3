#include "formats/zarr/writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "formats/zarr/metadata.hpp"
#include "formats/zarr/shards.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/json.hpp"

namespace sinoflow::inline formats {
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

/// A ".zarray" or a "zarr.json", without attributes. In Zarr 2, `codecs` are the filters, and it alone has a
/// `compressor`.
Value::Map array_document(int format, const Extent& extent, const Extent& chunk, const Value& type,
                          const Value& fill, const Value& codecs, const Value& compressor) {
  if (format == 2) {
    return {{"zarr_format", 2},  {"shape", list_of(extent)}, {"chunks", list_of(chunk)},
            {"dtype", type},     {"fill_value", fill},       {"order", "C"},
            {"filters", codecs}, {"compressor", compressor}, {"dimension_separator", "/"}};
  }
  return {{"zarr_format", 3},
          {"node_type", "array"},
          {"shape", list_of(extent)},
          {"data_type", type},
          {"chunk_grid", named("regular", {{"chunk_shape", list_of(chunk)}})},
          {"chunk_key_encoding", named("default", {{"separator", "/"}})},
          {"fill_value", fill},
          {"codecs", codecs}};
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

/// Empty for the root, and otherwise ending in a slash.
std::string prefix_of(const std::string& path) {
  std::string prefix;
  for (const std::filesystem::path& part : std::filesystem::path(path).relative_path()) {
    const std::string& name = part.native();
    if (name.empty()) continue;
    if (name.find_first_not_of('.') == std::string::npos ||
        std::ranges::find(zarr::document_names, name) != zarr::document_names.end()) {
      throw Error(fmt::format("cannot write '{}': Zarr allows no group or array called '{}'", path, name),
                  "Rename it, or write HDF5.");
    }
    prefix += name + "/";
  }
  return prefix;
}

/// With the words that Zarr has for fill values in the place of numbers that JSON lacks.
Value finite(const Value& value) {
  if (value.kind() == Value::Kind::real && !std::isfinite(value.real()))
    return std::isnan(value.real()) ? "NaN" : value.real() > 0 ? "Infinity" : "-Infinity";
  if (value.kind() == Value::Kind::list) {
    Value::List items;
    for (const Value& item : value.list()) items.push_back(finite(item));
    return items;
  }
  if (value.kind() == Value::Kind::map) {
    Value::Map entries;
    for (const Value::Entry& entry : value.map()) entries.push_back({entry.key, finite(entry.value)});
    return entries;
  }
  return value;
}

/// `name_in_2` is the document's name in Zarr 2, where attributes have a file of their own.
void write_node(ObjectStore& store, int format, const std::string& prefix, const char* name_in_2,
                Value::Map document, const Value::Map& attributes) {
  if (format != 2) {
    document.push_back({"attributes", finite(attributes)});
  } else if (!attributes.empty()) {
    store.put_text(prefix + ".zattrs", to_json(finite(attributes)));
  }
  store.put_text(prefix + (format == 2 ? name_in_2 : "zarr.json"), to_json(std::move(document)));
}

/// The number of texts, and then each after its length; all counts in four bytes, the lowest first.
std::string as_vlen_utf8(const std::vector<std::string>& texts) {
  std::string coded;
  const auto add_count = [&](std::size_t count) {
    for (unsigned shift = 0; shift < 32; shift += 8) coded += static_cast<char>((count >> shift) & 0xFFU);
  };
  add_count(texts.size());
  for (const std::string& text : texts) {
    add_count(text.size());
    coded += text;
  }
  return coded;
}

class ChunkWriter : public ChunkSink {
 public:
  ChunkWriter(ObjectStore& store, int format, std::string prefix, ArrayLayout layout, Extent inner,
              Compression compression)
      : store_(store),
        format_(format),
        prefix_(std::move(prefix)),
        layout_(std::move(layout)),
        inner_(std::move(inner)),
        compression_(compression) {}

  void write(const Extent& index, std::span<const std::byte> values, std::span<std::byte> scratch) override {
    if (!inner_.empty()) {
      values = zarr::encode_shard(layout_, inner_, compression_, index, values, scratch);
    } else if (compression_.codec != Compression::Codec::none) {
      values = scratch.first(compress(compression_, values, layout_.sample.size, scratch));
    }
    store_.put(prefix_ + zarr_chunk_key(format_, index), values);
  }

 private:
  ObjectStore& store_;
  int format_;
  std::string prefix_;
  ArrayLayout layout_;
  Extent inner_;
  Compression compression_;
};

Value::List in_shards(const Value::List& codecs, const Extent& inner) {
  Value::List index_codecs(1, named("bytes", {{"endian", "little"}}));
  index_codecs.emplace_back(Value::Map(1, Value::Entry{"name", "crc32c"}));
  Value::List outer;
  outer.push_back(named("sharding_indexed", {{"chunk_shape", list_of(inner)},
                                             {"codecs", codecs},
                                             {"index_codecs", index_codecs},
                                             {"index_location", "end"}}));
  return outer;
}

}  // namespace

void require_zarr_path(const std::string& path) { prefix_of(path); }

std::string zarr_chunk_key(int format, const Extent& index) {
  std::string key = format == 2 ? "" : "c";
  for (const std::size_t position : index) key += fmt::format("{}{}", key.empty() ? "" : "/", position);
  return key.empty() ? "0" : key;
}

void ZarrWriter::add_group(const std::string& path, const Value::Map& attributes) {
  Value::Map document;
  document.push_back({"zarr_format", format_});
  if (format_ == 3) document.push_back({"node_type", "group"});
  write_node(store_, format_, prefix_of(path), ".zgroup", std::move(document), attributes);
}

std::unique_ptr<ChunkSink> ZarrWriter::add_array(const std::string& path, const ArrayLayout& layout,
                                                 const Compression& compression, const Value::Map& attributes,
                                                 const std::vector<std::string>& axes,
                                                 const std::optional<Value>& fill, const Extent& inner) {
  const std::string prefix = prefix_of(path);
  const auto [type, zero] = type_and_fill(layout.sample, format_);
  const Value::List codecs = codecs_3(compression, layout.sample.size);
  Value::Map document =
      array_document(format_, layout.extent, layout.chunk, type, fill ? finite(*fill) : zero,
                     format_ == 2 ? Value() : Value(inner.empty() ? codecs : in_shards(codecs, inner)),
                     compressor_2(compression));
  Value::Map all_attributes = attributes;
  if (!axes.empty()) {
    // Zarr 2 has no place for them but the attribute that xarray reads.
    (format_ == 2 ? all_attributes : document)
        .push_back(
            {format_ == 2 ? "_ARRAY_DIMENSIONS" : "dimension_names", Value::List(axes.begin(), axes.end())});
  }
  write_node(store_, format_, prefix, ".zarray", std::move(document), all_attributes);
  return chunks_of(path, layout, compression, inner);
}

std::unique_ptr<ChunkSink> ZarrWriter::chunks_of(const std::string& path, const ArrayLayout& layout,
                                                 const Compression& compression, const Extent& inner) {
  return std::make_unique<ChunkWriter>(store_, format_, prefix_of(path), layout, inner, compression);
}

void ZarrWriter::add_text_array(const std::string& path, const Extent& extent,
                                const std::vector<std::string>& texts, const Value::Map& attributes) {
  const std::string prefix = prefix_of(path);
  Extent chunk = extent;
  std::ranges::replace(chunk, std::size_t{0}, std::size_t{1});
  const Value codec =
      format_ == 2 ? Value(Value::Map(1, Value::Entry{"id", "vlen-utf8"})) : named("vlen-utf8", Value::Map());
  write_node(store_, format_, prefix, ".zarray",
             array_document(format_, extent, chunk, format_ == 2 ? "|O" : "string", "", Value::List(1, codec),
                            Value()),
             attributes);
  if (!texts.empty())
    store_.put_text(prefix + zarr_chunk_key(format_, Extent(extent.size(), 0)), as_vlen_utf8(texts));
}

}  // namespace sinoflow::inline formats
