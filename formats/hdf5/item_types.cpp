#include "formats/hdf5/item_types.hpp"

#include <array>
#include <bit>
#include <stdexcept>

namespace sinoflow::hdf5 {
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
      if (!is_a_word || H5Tget_precision(type) != 8 * size) return std::nullopt;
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

}  // namespace sinoflow::hdf5
