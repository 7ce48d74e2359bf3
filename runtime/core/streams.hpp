#pragma once

#include <memory>
#include <optional>

#include "runtime/core/block.hpp"

namespace sinoflow::inline runtime {

/// Where a section's slices come from. One thread at a time calls it.
class Source {
 public:
  virtual ~Source() = default;

  /// Fills `block`, which may be any run of slices that has not been released.
  virtual void read(const Block& block) = 0;

  /// The slices before `slice` will not be read again.
  virtual void release_before(std::size_t /*slice*/) {}

  /// All slices, where they lie in memory as `read` would give them. A pass can then do without a copy.
  virtual std::optional<ConstBlock> lend(Pattern /*pattern*/) { return std::nullopt; }
};

/// Where slices go. One thread at a time calls it, with each slice once and in order. Slices that another
/// rank or an earlier attempt has written are left out.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void write(const ConstBlock& block) = 0;

  /// After the last slice.
  virtual void finish() = 0;

  /// The place of all slices, where that is memory. Filling it stands for `write`.
  virtual std::optional<Block> lend() { return std::nullopt; }
};

/// A sink that the next section reads. It takes its slices in any order.
class Store : public Sink {
 public:
  /// After `finish`. Moves the contents into a source, and leaves the store empty.
  virtual std::unique_ptr<Source> into_source() && = 0;
};

}  // namespace sinoflow::inline runtime
