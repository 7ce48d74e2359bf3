#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

namespace sinoflow::inline runtime {

/// A queue between threads. It needs no bound of its own: what circulates in it is a fixed set of buffers.
template <class T>
class Channel {
 public:
  void push(T item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
    changed_.notify_one();
  }

  /// Waits for an item. Gives none once the channel is closed and empty, or cancelled.
  std::optional<T> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return state_ != State::open || !items_.empty(); });
    if (state_ == State::cancelled || items_.empty()) return std::nullopt;
    std::optional<T> item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

  /// No more will come, but what is here is still delivered.
  void close() { advance_to(State::closed); }
  /// Nothing more is delivered.
  void cancel() { advance_to(State::cancelled); }

 private:
  enum class State { open, closed, cancelled };

  void advance_to(State state) {
    const std::lock_guard lock(mutex_);
    if (state > state_) state_ = state;
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<T> items_;
  State state_ = State::open;
};

}  // namespace sinoflow::inline runtime
