#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace sinoflow::inline runtime {

/// Reductions over the ranks of a run. All ranks make the same calls in the same order, so the choice of
/// calls may not depend on the data. The defaults are those for a single rank.
class Reducer {
 public:
  virtual ~Reducer() = default;

  static Reducer& single_rank() {
    static Reducer stateless;
    return stateless;
  }

  /// Every rank's bytes, in the order of the ranks.
  virtual std::vector<std::string> all_gather(const std::string& own) { return {own}; }
  virtual void all_reduce_sum(std::span<std::uint64_t> /*counts*/) {}
  virtual void all_reduce_or(std::span<std::byte> /*bytes*/) {}

  /// For values that each come from one rank, and are 0 on the others. One rank has all of a sample's run.
  void all_reduce_disjoint(std::span<float> values) { all_reduce_or(std::as_writable_bytes(values)); }

  /// For a `Total` with a `merge` whose order does not matter.
  template <class Total>
  Total all_reduce(const Total& own) {
    static_assert(std::is_trivially_copyable_v<Total>);
    const std::vector<std::string> all = all_gather({reinterpret_cast<const char*>(&own), sizeof(own)});
    Total result;
    std::memcpy(&result, all.front().data(), sizeof(result));
    for (const std::string& bytes : std::span(all).subspan(1)) {
      Total other;
      std::memcpy(&other, bytes.data(), sizeof(other));
      result.merge(other);
    }
    return result;
  }
};

}  // namespace sinoflow::inline runtime
