#include "formats/zarr/metadata.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "formats/arrays/samples.hpp"
#include "formats/zarr/data_type.hpp"
#include "formats/zarr/document.hpp"
#include "formats/zarr/fields.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats::zarr {
namespace {

constexpr std::array known_codecs{Filter::gzip,   Filter::zlib,    Filter::blosc,         Filter::zstd,
                                  Filter::crc32c, Filter::shuffle, Filter::numcodecs_lz4, Filter::delta};

Value parse_of_version(std::string_view text, int version) {
  Value document = parse_map(text);
  const Value& stated = field(document, "zarr_format");
  if (stated != Value(version))
    throw Error(fmt::format("'zarr_format' is {}, but must be {} in this file", shown(stated), version));
  return document;
}

/// What both versions say alike.
ArrayMetadata array_of(const Value& document, Extent extent, SampleType type) {
  ArrayMetadata array{
      .extent = std::move(extent), .type = type, .written_fill = field(document, "fill_value")};
  array.fill = fill_of(array.written_fill, type);
  array.order.resize(array.extent.size());
  std::iota(array.order.begin(), array.order.end(), 0);
  return array;
}

Extent chunk_field(const Value& map, std::string_view key, const Extent& extent) {
  Extent chunk = extent_field(map, key);
  bool fits = chunk.size() == extent.size();
  for (std::size_t axis = 0; fits && axis < chunk.size(); ++axis) {
    if (extent[axis] == 0) chunk[axis] = std::max<std::size_t>(chunk[axis], 1);
    fits = chunk[axis] > 0;
  }
  if (fits) return chunk;
  throw Error(fmt::format("'{}' is {}, but must have a length above 0 for each of {} axes", key,
                          shown(field(map, key)), extent.size()));
}

char separator_field(const Value& map, std::string_view key, char otherwise) {
  return choice_field(map, key, {".", "/"}, otherwise == '.' ? 0 : 1) == 0 ? '.' : '/';
}

bool is_text_codec(std::string_view name) { return name == "vlen-utf8" || name == "vlen-bytes"; }

/// Zarr 3 keeps a type as the user spelled it, so NumPy's "<u2", "u2" and "uint16" are all met.
SampleType numpy_type(const Value& name) {
  if (name.kind() != Value::Kind::text || name.text().size() > 3) return v3_type(name);
  return v2_type(name.text().size() == 2 ? Value("<" + name.text()) : name);
}

void read_delta(AppliedFilter& codec, const Value& settings) {
  const Value& astype = settings.at_or_null("astype");
  codec.values = numpy_type(field(settings, "dtype"));
  codec.differences = astype.is_null() ? codec.values : numpy_type(astype);
  const auto is_integer = [](SampleType type) {
    return type.kind == SampleType::Kind::unsigned_integer || type.kind == SampleType::Kind::signed_integer;
  };
  const auto is_float = [](SampleType type) { return type.kind == SampleType::Kind::real && type.size >= 4; };
  if ((is_integer(codec.differences) && is_integer(codec.values)) ||
      ((is_integer(codec.differences) || is_float(codec.differences)) && is_float(codec.values))) {
    return;
  }
  throw Error(fmt::format("its codec 'delta' stores {} as {}, which is not supported",
                          type_name(codec.values), type_name(codec.differences)),
              "Store it without that filter.");
}

void add_codec(ArrayMetadata& array, std::string_view name, const Value& settings) {
  constexpr std::string_view borrowed = "numcodecs.";
  const std::string_view own_name = name.substr(name.starts_with(borrowed) ? borrowed.size() : 0);
  const auto* const known =
      std::ranges::find(known_codecs, own_name, [](Filter codec) { return name_of(codec); });
  if (known == known_codecs.end()) {
    throw Error(fmt::format("its codec '{}' is not supported", name.substr(0, 80)),
                "Store it plain, or with gzip, zlib, Blosc, LZ4 or Zstandard.");
  }
  if (array.codecs.size() == most_codecs) throw Error(fmt::format("it has over {} codecs", most_codecs));
  AppliedFilter codec{*known};
  if (codec.kind == Filter::crc32c) choice_field(settings, "location", {"end"}, 0);
  if (codec.kind == Filter::shuffle)
    codec.element = settings.find("elementsize") != nullptr ? count_field(settings, "elementsize") : 4;
  if (codec.kind == Filter::delta) {
    // Each may make a chunk eight times as large.
    if (std::ranges::count(array.codecs, codec.kind, &AppliedFilter::kind) == 2)
      throw Error("it has over 2 deltas");
    read_delta(codec, settings);
  }
  array.codecs.push_back(codec);
}

void check_sizes(const ArrayMetadata& array) {
  if (!is_within(array.extent, 1, most_values)) throw Error("its shape has over 2^56 values");
  if (!is_within(array.chunk, array.type.size, largest_chunk))
    throw Error(fmt::format("its chunks are over {} GiB each", largest_chunk / 1_GiB));
  if (array.sharding && !is_within(array.sharding->chunks, 1, most_chunks_in_shard))
    throw Error(fmt::format("its shards have over {} chunks each", most_chunks_in_shard));
}

/// Zarr 3 names a codec, a grid or a key encoding alone, or together with its settings.
struct Extension {
  explicit Extension(const Value& value)
      : name(value.kind() == Value::Kind::text ? value.text() : text_field(value, "name")),
        settings(value.at_or_null("configuration")) {}

  const std::string& name;
  const Value& settings;
};

bool is_big_endian(const Value& settings) { return choice_field(settings, "endian", {"little", "big"}) == 1; }

void transpose(ArrayMetadata& array, const Value& settings) {
  Extent order = extent_field(settings, "order");
  if (!std::ranges::is_permutation(order, array.order))
    throw Error(fmt::format("'order' is {}, but must name each axis once", shown(field(settings, "order"))));
  for (std::size_t& axis : order) axis = array.order[axis];
  array.order = std::move(order);
}

void read_codecs(ArrayMetadata& array, const Value::List& codecs);

void read_sharding(ArrayMetadata& array, const Value& settings) {
  Sharding sharding{.chunks = array.chunk,
                    .index_at_end = choice_field(settings, "index_location", {"start", "end"}, 1) == 1};
  array.chunk = chunk_field(settings, "chunk_shape", array.extent);
  for (std::size_t axis = 0; axis < array.chunk.size(); ++axis) {
    if (sharding.chunks[axis] % array.chunk[axis] != 0) throw Error("its chunks do not divide its shards");
    sharding.chunks[axis] /= array.chunk[axis];
  }
  const Value::List& index = list_field(settings, "index_codecs");
  sharding.index_has_checksum = index.size() == 2 && Extension(index[1]).name == "crc32c";
  if (index.size() != (sharding.index_has_checksum ? 2U : 1U) || Extension(index[0]).name != "bytes") {
    throw Error(fmt::format("'index_codecs' is {}, but only 'bytes' and then 'crc32c' are supported",
                            shown(field(settings, "index_codecs"))));
  }
  sharding.index_swapped = is_big_endian(Extension(index[0]).settings);
  array.sharding = std::move(sharding);
  read_codecs(array, list_field(settings, "codecs"));
}

void read_codecs(ArrayMetadata& array, const Value::List& codecs) {
  SampleType& type = array.type;
  const bool is_variable = type == variable_text;
  bool is_bytes = false;
  for (const Value& entry : codecs) {
    const Extension codec(entry);
    if (codec.name == "sharding_indexed") {
      if (array.sharding || codecs.size() > 1)
        throw Error("'sharding_indexed' is not supported within a shard, nor beside other codecs");
      read_sharding(array, codec.settings);
      return;
    }
    if (!is_bytes && codec.name == "transpose") {
      transpose(array, codec.settings);
    } else if (!is_bytes && !is_variable && codec.name == "numcodecs.delta") {
      add_codec(array, codec.name, codec.settings);
    } else if (!is_bytes && (is_variable ? is_text_codec(codec.name) : codec.name == "bytes")) {
      // zarr-python takes the differences of a transposed chunk in one order, and sums them in another.
      if (!array.codecs.empty() && !std::ranges::is_sorted(array.order))
        throw Error("'numcodecs.delta' is not supported beside 'transpose'", "Store it without one of them.");
      SampleType& stored = array.codecs.empty() ? type : array.codecs.back().differences;
      stored.swapped =
          stored.size > 1 && stored.kind != SampleType::Kind::text && is_big_endian(codec.settings);
      is_bytes = true;
    } else {
      add_codec(array, codec.name, codec.settings);
      if (!is_bytes) break;
    }
  }
  if (!is_bytes)
    throw Error(fmt::format("'codecs' must start with '{}'", is_variable ? "vlen-utf8" : "bytes"));
}

/// A member that we do not know may change the meaning of the rest, unless it says otherwise.
void refuse_unknown_members(const Value& document) {
  constexpr std::array known{"zarr_format", "node_type",       "attributes",          "shape",
                             "data_type",   "chunk_grid",      "chunk_key_encoding",  "fill_value",
                             "codecs",      "dimension_names", "storage_transformers"};
  for (const Value::Entry& entry : document.map()) {
    if (std::ranges::find(known, entry.key) == known.end() &&
        entry.value.at_or_null("must_understand") != Value(false)) {
      throw Error(fmt::format("its member '{}' is not supported", entry.key.substr(0, 80)));
    }
  }
  if (const Value::List& transformers = list_field(document, "storage_transformers"); !transformers.empty())
    throw Error(fmt::format("its storage transformer {} is not supported", shown(transformers.front())));
}

std::vector<std::string> axis_names(const Value& names, std::size_t rank) {
  std::vector<std::string> axes;
  for (const Value& name : names.kind() == Value::Kind::list ? names.list() : Value::List{}) {
    if (name.kind() == Value::Kind::text) axes.push_back(name.text());
  }
  return axes.size() == rank ? axes : std::vector<std::string>{};
}

ArrayMetadata v3_array(const Value& document) {
  refuse_unknown_members(document);
  const Extent extent = extent_field(document, "shape");
  ArrayMetadata array = array_of(document, extent, v3_type(field(document, "data_type")));
  array.axes = axis_names(document.at_or_null("dimension_names"), array.extent.size());

  const Extension grid(field(document, "chunk_grid"));
  if (grid.name != "regular")
    throw Error(fmt::format("its chunk grid {} is not supported", shown(grid.name)));
  array.chunk = chunk_field(grid.settings, "chunk_shape", array.extent);

  const Extension keys(field(document, "chunk_key_encoding"));
  array.prefixed_keys = keys.name == "default";
  if (!array.prefixed_keys && keys.name != "v2")
    throw Error(fmt::format("its chunk key encoding {} is not supported", shown(keys.name)));
  array.separator = separator_field(keys.settings, "separator", array.prefixed_keys ? '/' : '.');

  read_codecs(array, list_field(document, "codecs"));
  check_sizes(array);
  return array;
}

}  // namespace

Node parse_node(std::string_view text) {
  const Value document = parse_of_version(text, 3);
  Node node{.attributes = document.at_or_null("attributes")};
  if (node.attributes.is_null()) node.attributes = Value::Map{};
  if (node.attributes.kind() != Value::Kind::map) throw Error("'attributes' is not a JSON object");
  if (choice_field(document, "node_type", {"group", "array"}) == 1) node.array = v3_array(document);
  return node;
}

ArrayMetadata parse_v2_array(std::string_view text) {
  const Value document = parse_of_version(text, 2);
  const Extent extent = extent_field(document, "shape");
  ArrayMetadata array = array_of(document, extent, v2_type(field(document, "dtype")));
  array.chunk = chunk_field(document, "chunks", extent);
  if (choice_field(document, "order", {"C", "F"}) == 1) std::ranges::reverse(array.order);
  array.separator = separator_field(document, "dimension_separator", '.');

  std::span<const Value> filters = list_field(document, "filters");
  if (array.type == variable_text) {
    if (filters.empty() || !is_text_codec(text_field(filters.front(), "id")))
      throw Error("it holds objects that are not text, which is not supported");
    filters = filters.subspan(1);
  }
  for (const Value& filter : filters) add_codec(array, text_field(filter, "id"), filter);
  if (const Value& compressor = field(document, "compressor"); !compressor.is_null())
    add_codec(array, text_field(compressor, "id"), compressor);
  check_sizes(array);
  return array;
}

void parse_v2_group(std::string_view text) { parse_of_version(text, 2); }

Value parse_map(std::string_view text) {
  Value document = parse_document(text);
  if (document.kind() != Value::Kind::map) throw Error("it is not a JSON object");
  return document;
}

}  // namespace sinoflow::inline formats::zarr
