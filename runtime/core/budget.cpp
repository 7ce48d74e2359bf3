#include "runtime/core/budget.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace sinoflow::inline runtime {

Lease::Lease(Lease&& other) noexcept
    : budget_(other.budget_), owner_(std::move(other.owner_)), size_(std::exchange(other.size_, 0)) {}

Lease& Lease::operator=(Lease&& other) noexcept {
  Lease taken(std::move(other));
  std::swap(budget_, taken.budget_);
  std::swap(owner_, taken.owner_);
  std::swap(size_, taken.size_);
  return *this;
}

Lease::~Lease() {
  if (size_ > 0) budget_->give_back(owner_, size_);
}

void Lease::resize(Bytes size) {
  if (size > size_) budget_->take(owner_, size - size_);
  if (size < size_) budget_->give_back(owner_, size_ - size);
  size_ = size;
}

Lease MemoryBudget::lease(std::string owner, Bytes size) {
  Lease lease(*this, std::move(owner));
  lease.resize(size);
  return lease;
}

void MemoryBudget::set_overlap(Bytes size) {
  const std::lock_guard lock(mutex_);
  overlap_ = size;
}

Bytes MemoryBudget::leased() const {
  const std::lock_guard lock(mutex_);
  return leased_;
}

Bytes MemoryBudget::leased_by(const std::string& owner) const {
  const std::lock_guard lock(mutex_);
  const auto found = held_.find(owner);
  return found == held_.end() ? 0 : found->second;
}

Bytes MemoryBudget::take_peak() {
  const std::lock_guard lock(mutex_);
  return std::exchange(peak_, leased_);
}

BytesByOwner MemoryBudget::take_owner_peaks() {
  const std::lock_guard lock(mutex_);
  return std::exchange(owner_peaks_, held_);
}

void MemoryBudget::take(const std::string& owner, Bytes size) {
  const std::lock_guard lock(mutex_);
  if (size > limit_ + overlap_ - leased_) {
    std::string message = fmt::format("'{}' asked for {} bytes, but {} of the planned {} are held:", owner,
                                      size, leased_, limit_);
    for (const auto& [holder, held] : held_) message += fmt::format("\n    {}: {}", holder, held);
    throw std::logic_error(message);
  }
  held_[owner] += size;
  owner_peaks_[owner] = std::max(owner_peaks_[owner], held_[owner]);
  leased_ += size;
  peak_ = std::max(peak_, leased_ - std::min(leased_, overlap_));
}

void MemoryBudget::give_back(const std::string& owner, Bytes size) noexcept {
  const std::lock_guard lock(mutex_);
  const auto holder = held_.find(owner);
  holder->second -= size;
  if (holder->second == 0) held_.erase(holder);
  leased_ -= size;
}

}  // namespace sinoflow::inline runtime
