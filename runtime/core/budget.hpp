#pragma once

#include <map>
#include <mutex>
#include <string>

#include "runtime/core/bytes.hpp"

namespace sinoflow::inline runtime {

/// The owners under which the planner counts memory, and under which a run leases it. The others are named
/// after a method: its tables and its scratch.
namespace owners {
inline constexpr const char* blocks = "blocks";
inline constexpr const char* counters = "counters";
inline constexpr const char* exchange = "exchange";
inline constexpr const char* io_staging = "I/O staging";
inline constexpr const char* references = "darks and flats";
inline constexpr const char* scratch = "scratch";
inline constexpr const char* stores = "stores";
}  // namespace owners

using BytesByOwner = std::map<std::string, Bytes>;

class MemoryBudget;

/// A named share of a budget, returned on destruction.
class Lease {
 public:
  Lease() = default;
  Lease(Lease&& other) noexcept;
  Lease& operator=(Lease&& other) noexcept;
  ~Lease();

  Bytes size() const { return size_; }
  /// Growing throws where the budget has no room.
  void resize(Bytes size);

 private:
  friend class MemoryBudget;
  Lease(MemoryBudget& budget, std::string owner) : budget_(&budget), owner_(std::move(owner)) {}

  MemoryBudget* budget_ = nullptr;
  std::string owner_;
  Bytes size_ = 0;
};

/// Counts who holds how much of one limit. It must outlive its leases, and any thread may use it.
///
/// A lease never waits. The plan has made room for each, so one that does not fit is a bug, and throws
/// std::logic_error with the list of holders.
class MemoryBudget {
 public:
  explicit MemoryBudget(Bytes limit) : limit_(limit) {}

  Lease lease(std::string owner, Bytes size);

  /// From now on so much of what is leased does not count, since it is not resident until as much else has
  /// been returned.
  void set_overlap(Bytes size);

  Bytes limit() const { return limit_; }
  Bytes leased() const;
  Bytes leased_by(const std::string& owner) const;
  /// The most that was leased at once since the last call.
  Bytes take_peak();
  /// The same for each owner by itself.
  BytesByOwner take_owner_peaks();

 private:
  friend class Lease;
  void take(const std::string& owner, Bytes size);
  void give_back(const std::string& owner, Bytes size) noexcept;

  const Bytes limit_;
  mutable std::mutex mutex_;
  BytesByOwner held_;
  BytesByOwner owner_peaks_;
  Bytes leased_ = 0;
  Bytes overlap_ = 0;
  Bytes peak_ = 0;
};

}  // namespace sinoflow::inline runtime
