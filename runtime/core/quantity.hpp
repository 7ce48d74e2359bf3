#pragma once

#include <optional>
#include <string>

namespace sinoflow::inline runtime {

/// A stored value stands for `value * scale + offset`.
struct Packing {
  double scale = 1;
  double offset = 0;

  bool operator==(const Packing&) const = default;
};

/// What a volume's values measure, as far as a method has said so. It is saved with them.
struct Quantity {
  /// As in "1/cm", of the unpacked values. Empty where it is not known.
  std::string unit;
  std::optional<Packing> packing;

  bool operator==(const Quantity&) const = default;
};

}  // namespace sinoflow::inline runtime
