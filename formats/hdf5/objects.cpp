#include "formats/hdf5/objects.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/hdf5/library.hpp"
#include "formats/hdf5/reader.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/function_ref.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::inline formats::hdf5 {
namespace {

/// Fills memory with all values, in the type that it is given.
using Read = FunctionRef<herr_t(hid_t, void*)>;

/// The library takes no empty path.
const char* path_of(const std::string& path) { return path.empty() ? "/" : path.c_str(); }

std::string as_utf8(std::string_view text) {
  if (is_valid_utf8(text)) return std::string(text);
  std::string result;
  for (const unsigned char latin1 : text) append_utf8(result, latin1);
  return result;
}

std::vector<std::string> read_texts(hid_t type, std::size_t count, Read read, const Attempt& attempt) {
  std::vector<std::string> texts;
  if (count == 0) return texts;
  texts.reserve(count);
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> places(count);
    attempt(read(type, static_cast<void*>(places.data())));
    for (char* const place : places) {
      texts.push_back(place == nullptr ? "" : as_utf8(place));
      H5free_memory(place);
    }
    return texts;
  }
  const Bytes size = H5Tget_size(type);
  std::string letters(count * size, '\0');
  attempt(read(type, letters.data()));
  for (std::size_t index = 0; index < count; ++index) {
    std::string_view text = std::string_view(letters).substr(index * size, size);
    text = text.substr(0, text.find('\0'));
    if (H5Tget_strpad(type) == H5T_STR_SPACEPAD) text = text.substr(0, text.find_last_not_of(' ') + 1);
    texts.push_back(as_utf8(text));
  }
  return texts;
}

/// As h5py writes them.
bool is_boolean(hid_t type) {
  return H5Tget_nmembers(type) == 2 && H5Tget_member_index(type, "FALSE") >= 0 &&
         H5Tget_member_index(type, "TRUE") >= 0;
}

const char* name_of(H5T_class_t kind) {
  switch (kind) {
    case H5T_COMPOUND: return "a compound type";
    case H5T_REFERENCE: return "references";
    case H5T_VLEN: return "lists of variable length";
    case H5T_OPAQUE: return "an opaque type";
    case H5T_ARRAY: return "an array type";
    default: return "an unusual type";
  }
}

bool is_plain(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  return kind == H5T_STRING ||
         ((kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM) && H5Tget_size(type) <= 8);
}

Contents read_contents(hid_t type, hid_t space, Read read, const Attempt& attempt) {
  const H5T_class_t kind = H5Tget_class(type);
  const bool is_text = kind == H5T_STRING;
  if (!is_plain(type)) throw Error(fmt::format("it holds {}", name_of(kind)));

  Contents contents{.extent = extent_of_space(space, attempt)};
  if (!is_within(contents.extent, std::max<Bytes>(H5Tget_size(type), is_text ? 16 : 1), largest_whole_read))
    throw Error("it is over 4 MiB, which is the limit for its type");
  const std::size_t count = product(contents.extent);
  if (is_text) {
    contents.kind = Contents::Kind::texts;
    contents.texts = read_texts(type, count, read, attempt);
    return contents;
  }

  const Handle native = attempt.own(kind != H5T_FLOAT        ? H5Tget_native_type(type, H5T_DIR_ASCEND)
                                    : H5Tget_size(type) <= 4 ? H5Tcopy(H5T_NATIVE_FLOAT)
                                                             : H5Tcopy(H5T_NATIVE_DOUBLE));
  contents.sample = {kind == H5T_FLOAT                   ? SampleType::Kind::real
                     : H5Tget_sign(*native) == H5T_SGN_2 ? SampleType::Kind::signed_integer
                                                         : SampleType::Kind::unsigned_integer,
                     H5Tget_size(*native)};
  if (contents.sample.size != H5Tget_size(type)) contents.kind = Contents::Kind::widened;
  if (kind == H5T_ENUM)
    contents.kind = is_boolean(type) ? Contents::Kind::booleans : Contents::Kind::enumeration;
  contents.values.resize(count * contents.sample.size);
  if (count > 0) attempt(read(*native, contents.values.data()));
  return contents;
}

Handle open_attribute(const File& file, const std::string& path, const std::string& name,
                      const Attempt& attempt) {
  return attempt.own(H5Aopen_by_name(*file.handle(), path_of(path), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

Contents read_contents(hid_t attribute, const Attempt& attempt) {
  return read_contents(
      *attempt.own(H5Aget_type(attribute)), *attempt.own(H5Aget_space(attribute)),
      [&](hid_t type, void* memory) { return H5Aread(attribute, type, memory); }, attempt);
}

}  // namespace

Object object_at(const File& file, const std::string& path) {
  const Lock lock;
  const Handle object = open_object(*file.handle(), path);
  const Attempt attempt(fmt::format("cannot open '{}' in {}", path, file.path().string()));
  if (!object) {
    file.open(path);  // It knows which link is broken.
    attempt.fail();
  }
  const H5I_type_t kind = H5Iget_type(*object);
  if (kind != H5I_GROUP && kind != H5I_DATASET) throw Error("it is neither a group nor a dataset");
  return {kind == H5I_GROUP, identity_of(*object, attempt)};
}

std::vector<std::string> attribute_names(const File& file, const std::string& path) {
  const Lock lock;
  const Attempt attempt(fmt::format("cannot list the attributes of '{}' in {}", path, file.path().string()));
  std::vector<std::string> names;
  attempt(H5Aiterate_by_name(*file.handle(), path_of(path), H5_INDEX_NAME, H5_ITER_INC, nullptr,
                             keep_name<H5A_info_t>, &names, H5P_DEFAULT));

  return names;
}

Contents read_attribute(const File& file, const std::string& path, const std::string& name) {
  const Lock lock;
  const Attempt attempt("it cannot be read");
  return read_contents(*open_attribute(file, path, name, attempt), attempt);
}

Contents read_whole(const File& file, const std::string& path) {
  // Only the library can read texts of variable length, and it would pass over what is missing.
  const Dataset dataset = file.open(path);
  for (const VirtualMapping& mapping : dataset.mappings()) open_source(dataset, mapping);
  if (!dataset.is_virtual() && std::ranges::any_of(dataset.storage().segments, [&](const Segment& segment) {
        return segment.file != dataset.file();
      }))
    throw Error("it is in external storage, which is not supported for its type");

  const Lock lock;
  const Attempt attempt("it cannot be read");
  const Handle opened = open_object(*file.handle(), path);
  Contents contents = read_contents(
      *dataset.type(), *attempt.own(H5Dget_space(*opened)),
      [&](hid_t type, void* memory) { return H5Dread(*opened, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, memory); },
      attempt);
  require_resources();
  return contents;
}

std::optional<Contents> find_attribute(const File& file, const std::string& path, const std::string& name) {
  const Lock lock;
  const Attempt attempt(fmt::format("cannot read '{}@{}' in {}", path, name, file.path().string()));
  if (attempt(H5Aexists_by_name(*file.handle(), path_of(path), name.c_str(), H5P_DEFAULT)) == 0)
    return std::nullopt;
  const Handle attribute = open_attribute(file, path, name, attempt);
  if (!is_plain(*attempt.own(H5Aget_type(*attribute)))) return std::nullopt;
  return read_contents(*attribute, attempt);
}

}  // namespace sinoflow::inline formats::hdf5
