#pragma once

#include <cstdint>

#include "runtime/core/geometry.hpp"

namespace sinoflow {

/// One item of an array, as a file stores it.
struct SampleType {
  /// Texts are padded with zeros: `text` holds bytes, and `wide_text` UTF-32.
  enum class Kind : std::uint8_t {
    unsigned_integer,
    signed_integer,
    real,
    boolean,
    complex,
    text,
    wide_text
  };

  Kind kind = Kind::unsigned_integer;
  Bytes size = 2;
  /// True where the byte order is not this machine's.
  bool swapped = false;

  static SampleType of(DType dtype) {
    return {dtype == DType::f32 ? Kind::real : Kind::unsigned_integer, size_of(dtype)};
  }

  bool is_numeric() const { return kind <= Kind::boolean; }
  bool is_text() const { return kind >= Kind::text; }
  /// An integer, a float32 or a float64. Other items are only ever copied, and only met by who asks for them.
  bool is_ordinary() const { return kind < Kind::real || (kind == Kind::real && size >= 4); }
  /// The bytes that a change of the byte order reverses together.
  Bytes word() const {
    return kind == Kind::text ? 1 : kind == Kind::wide_text ? 4 : kind == Kind::complex ? size / 2 : size;
  }

  /// What an ordinary one is loaded as: uint16 where that holds every value, and otherwise float32.
  DType loaded() const { return kind == Kind::unsigned_integer && size <= 2 ? DType::u16 : DType::f32; }
  bool needs_conversion() const {
    return swapped || size != size_of(loaded()) || (size == 4 && kind != Kind::real);
  }
  bool operator==(const SampleType&) const = default;
};

}  // namespace sinoflow
