#pragma once

#include <array>
#include <optional>

#include "kernels/projectors/slice_geometry.hpp"
#include "runtime/method/parameters.hpp"

namespace sinoflow::methods {

/// The parameter `region`.
class SliceRegion {
 public:
  void declare(Parameters& parameters);

  /// Throws ParameterError where it reaches past the slice.
  SliceGeometry of(const SliceGeometry& slice) const;

 private:
  struct Span {
    std::optional<std::size_t> start;
    std::optional<std::size_t> stop;
  };

  static bool store(const Value& value, Span& span);
  static Range resolve(const char* axis, const Span& span, std::size_t length);

  Span x_;
  Span y_;
};

}  // namespace sinoflow::methods
