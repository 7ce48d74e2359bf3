#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "runtime/core/function_ref.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow {

/// How a search came to its answer, for the report to draw.
struct Curve {
  struct Point {
    double x;
    double y;
  };

  std::string x_label;
  std::string y_label;
  /// By ascending x, and no more than a few thousand.
  std::vector<Point> points;
  double chosen_x = 0;
};

/// Takes what a method has to say. Only the thread that called the method may use it.
class Outlet {
 public:
  virtual ~Outlet() = default;

  /// One line. The runtime adds the method's name.
  virtual void warn(const std::string& message) = 0;
  virtual void publish(const std::string& side_output, const Value& value) = 0;
  virtual void illustrate(const Curve& /*curve*/) {}

  // A method may have been shown only a share of the volume. In `finish`, these three turn what it has found
  // in that share into what holds for the whole. Which of them it calls may not depend on the data.

  /// For a `Total` with a `merge` whose order does not matter.
  template <class Total>
  Total whole(const Total& share) {
    static_assert(std::is_trivially_copyable_v<Total>);
    Total all = share;
    visit_other_shares(std::as_bytes(std::span(&share, 1)), [&](const void* bytes) {
      Total other;
      std::memcpy(&other, bytes, sizeof(other));
      all.merge(other);
    });
    return all;
  }
  virtual void add_other_shares(std::span<std::uint64_t> /*counts*/) {}
  /// For values that come from one share each, and are 0 in the others. No share ends within a sample's run.
  virtual void fill_from_other_shares(std::span<float> /*values*/) {}

 protected:
  virtual void visit_other_shares(std::span<const std::byte> /*own*/,
                                  FunctionRef<void(const void*)> /*visit*/) {}
};

}  // namespace sinoflow
