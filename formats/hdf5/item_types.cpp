#include "formats/hdf5/item_types.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <vector>

namespace sinoflow::inline formats::hdf5 {
namespace {

using ItemKind = SampleType::Kind;

Handle number_type(SampleType sample, const Attempt& attempt) {
  const std::array types =
      sample.kind == ItemKind::real
          ? std::array{H5T_NATIVE_FLOAT, H5T_NATIVE_FLOAT, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE}
      : sample.kind == ItemKind::signed_integer
          ? std::array{H5T_NATIVE_INT8, H5T_NATIVE_INT16, H5T_NATIVE_INT32, H5T_NATIVE_INT64}
          : std::array{H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_UINT32, H5T_NATIVE_UINT64};
  Handle type = attempt.own(H5Tcopy(types.at(std::countr_zero(sample.size))));
  if (!sample.is_ordinary()) {
    // IEEE's float16: a sign, 5 bits of exponent and 10 of fraction.
    attempt(H5Tset_fields(*type, 15, 10, 5, 0, 10));
    attempt(H5Tset_size(*type, 2));
    attempt(H5Tset_ebias(*type, 15));
  }
  if (sample.swapped)
    attempt(H5Tset_order(*type, std::endian::native == std::endian::big ? H5T_ORDER_LE : H5T_ORDER_BE));
  return type;
}

Handle boolean_type(const Attempt& attempt) {
  Handle type = attempt.own(H5Tenum_create(H5T_NATIVE_INT8));
  constexpr std::int8_t no = 0;
  constexpr std::int8_t yes = 1;
  attempt(H5Tenum_insert(*type, "FALSE", &no));
  attempt(H5Tenum_insert(*type, "TRUE", &yes));
  return type;
}

Handle complex_type(SampleType sample, const Attempt& attempt) {
  const Handle part = number_type({ItemKind::real, sample.word(), sample.swapped}, attempt);
  Handle type = attempt.own(H5Tcreate(H5T_COMPOUND, sample.size));
  attempt(H5Tinsert(*type, "r", 0, *part));
  attempt(H5Tinsert(*type, "i", sample.word(), *part));
  return type;
}

Handle padded_text_type(Bytes size, const Attempt& attempt) {
  Handle type = attempt.own(H5Tcopy(H5T_C_S1));
  attempt(H5Tset_size(*type, size));
  attempt(H5Tset_strpad(*type, H5T_STR_NULLPAD));
  attempt(H5Tset_cset(*type, H5T_CSET_UTF8));
  return type;
}

/// Moves the used bits of each integer to the bottom, and extends their sign. The library does this bit by
/// bit.
template <class Integer>
void drop_padding(std::byte* items, std::size_t count, std::size_t offset, std::size_t precision) {
  constexpr std::size_t bits = 8 * sizeof(Integer);
  for (std::byte* item = items; item < items + count * sizeof(Integer); item += sizeof(Integer)) {
    std::make_unsigned_t<Integer> stored = 0;
    std::memcpy(&stored, item, sizeof stored);
    const auto value = static_cast<Integer>(static_cast<Integer>(stored << (bits - offset - precision)) >>
                                            (bits - precision));
    std::memcpy(item, &value, sizeof value);
  }
}

}  // namespace

Handle type_of(SampleType sample, const Attempt& attempt) {
  switch (sample.kind) {
    case ItemKind::boolean: return boolean_type(attempt);
    case ItemKind::complex: return complex_type(sample, attempt);
    case ItemKind::text: return padded_text_type(sample.size, attempt);
    case ItemKind::wide_text: throw std::logic_error("HDF5 has no wide text");
    default: return number_type(sample, attempt);
  }
}

std::optional<SampleType> sample_of(hid_t type, const Attempt& attempt) {
  const Bytes size = H5Tget_size(type);
  const auto in_either_order = [&](ItemKind kind) -> std::optional<SampleType> {
    for (const SampleType sample : {SampleType{kind, size, false}, SampleType{kind, size, true}}) {
      if (H5Tequal(type, *type_of(sample, attempt)) > 0)
        return SampleType{kind, size, sample.swapped && size > 1};
    }
    return std::nullopt;
  };
  const bool is_a_word = std::has_single_bit(size) && size <= 8;
  switch (H5Tget_class(type)) {
    case H5T_INTEGER:
      if (!is_a_word) return std::nullopt;
      return SampleType{
          H5Tget_sign(type) == H5T_SGN_2 ? ItemKind::signed_integer : ItemKind::unsigned_integer, size,
          size > 1 && H5Tget_order(type) != H5Tget_order(H5T_NATIVE_INT)};
    case H5T_FLOAT: return is_a_word && size > 1 ? in_either_order(ItemKind::real) : std::nullopt;
    case H5T_COMPOUND: return size == 8 || size == 16 ? in_either_order(ItemKind::complex) : std::nullopt;
    case H5T_STRING:
      return H5Tis_variable_str(type) > 0 ? std::nullopt : std::optional(SampleType{ItemKind::text, size});
    case H5T_ENUM:
      if (H5Tequal(type, *boolean_type(attempt)) > 0) return SampleType{ItemKind::boolean, 1};
      return sample_of(*attempt.own(H5Tget_super(type)), attempt);
    default: return std::nullopt;
  }
}

bool has_padding(hid_t type) {
  return H5Tget_class(type) == H5T_INTEGER && H5Tget_precision(type) != 8 * H5Tget_size(type);
}

std::optional<SampleType> read_as(hid_t type, Items items, const Attempt& attempt) {
  std::optional<SampleType> sample = sample_of(type, attempt);
  const Bytes size = H5Tget_size(type);
  // Files differ in how they divide the bits of a float, and the N-bit filter invites that.
  if (H5Tget_class(type) == H5T_FLOAT && size <= 8 && (!sample || items == Items::as_numbers))
    return SampleType{ItemKind::real, size <= 4 ? 4U : 8U};
  if (H5Tget_class(type) == H5T_INTEGER && size <= 8 && !sample)
    return SampleType{H5Tget_sign(type) == H5T_SGN_2 ? ItemKind::signed_integer : ItemKind::unsigned_integer,
                      std::bit_ceil(size)};
  if (!sample) return sample;
  sample->swapped = false;
  if (items == Items::as_stored || sample->is_ordinary()) return sample;
  return sample->kind == ItemKind::boolean ? std::optional(SampleType{ItemKind::signed_integer, 1})
                                           : std::nullopt;
}

void convert_items(hid_t type, SampleType into, std::size_t count, std::byte* items, const Attempt& attempt) {
  std::optional<Lock> lock(std::in_place);
  const std::optional<SampleType> stored = sample_of(type, attempt);
  if (stored && stored->kind == into.kind && stored->size == into.size && has_padding(type)) {
    const std::size_t offset = attempt(H5Tget_offset(type));
    const std::size_t precision = H5Tget_precision(type);
    lock.reset();
    if (offset + precision > 8 * into.size || precision == 0) attempt.fail();
    if (stored->swapped) swap_bytes({items, count * into.size}, into);
    return with_sample(into, [&]<class T>(T /*zero*/) {
      if constexpr (std::is_integral_v<T>) drop_padding<T>(items, count, offset, precision);
    });
  }
  const Handle from = attempt.own(H5Tget_class(type) == H5T_ENUM ? H5Tget_super(type) : H5Tcopy(type));
  const Handle to =
      type_of(into.kind == ItemKind::boolean ? SampleType{ItemKind::signed_integer, 1} : into, attempt);
  // The library does not convert between character sets.
  if (into.kind == ItemKind::text) attempt(H5Tset_cset(*to, H5Tget_cset(type)));
  std::vector<std::byte> background(into.kind == ItemKind::complex ? count * into.size : 0);
  attempt(H5Tconvert(*from, *to, count, items, background.data(), H5P_DEFAULT));
}

}  // namespace sinoflow::inline formats::hdf5
