#include "python/bindings/array_allowance.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <mutex>
#include <unordered_map>

#include "python/bindings/numpy_api.hpp"
#include "runtime/core/mapping.hpp"

namespace sinoflow::python {
namespace {

/// NumPy's allocator, as NEP 49 describes it. It may be called without the GIL, and throws nothing.
///
/// A method makes the same arrays for each block. So large ones are kept for reuse within the bound, which
/// spares the page faults. They are mapped, since a heap might not return them.
class BoundedAllocator {
 public:
  explicit BoundedAllocator(Bytes limit) : limit_(limit) {}

  void* allocate(Bytes size, bool is_zeroed) try {
    const std::scoped_lock lock(mutex_);
    wanted_ = std::max(wanted_, used_ + size);
    if (is_open_ && used_ + size > limit_) return nullptr;
    Piece piece = take(size, is_zeroed);
    std::byte* const address = piece.address();
    pieces_.emplace(address, std::move(piece));
    used_ += size;
    return address;
  } catch (const std::exception&) {
    return nullptr;
  }

  void* reallocate(void* old, Bytes size) {
    void* const fresh = allocate(size, false);
    if (fresh == nullptr || old == nullptr) return fresh;
    {
      const std::scoped_lock lock(mutex_);
      std::memcpy(fresh, old, std::min(size, pieces_.at(old).size));
    }
    release(old);
    return fresh;
  }

  void release(void* address) {
    const std::scoped_lock lock(mutex_);
    auto entry = pieces_.extract(address);
    if (entry.empty()) return;
    used_ -= entry.mapped().size;
    if (!is_open_ || entry.mapped().small) return;
    idle_bytes_ += entry.mapped().size;
    idle_.push_back(std::move(entry.mapped()));
  }

  /// The most that was in use or asked for at once.
  Bytes wanted() const {
    const std::scoped_lock lock(mutex_);
    return wanted_;
  }

  /// The arrays that are left belong to the user from now on.
  void close() {
    const std::scoped_lock lock(mutex_);
    is_open_ = false;
    idle_.clear();
    idle_bytes_ = 0;
  }

 private:
  struct Piece {
    std::byte* address() const { return small ? small.get() : large.bytes().data(); }

    Bytes size = 0;
    std::unique_ptr<std::byte[]> small;
    Mapping large;
  };

  Piece take(Bytes size, bool is_zeroed) {
    if (const auto found = std::ranges::find(idle_, size, &Piece::size); found != idle_.end()) {
      Piece piece = std::move(*found);
      idle_.erase(found);
      idle_bytes_ -= size;
      if (is_zeroed) std::memset(piece.address(), 0, size);
      return piece;
    }
    for (; !idle_.empty() && used_ + idle_bytes_ + size > limit_; idle_.pop_front())
      idle_bytes_ -= idle_.front().size;
    if (size < 128_KiB) return {.size = size, .small = std::make_unique<std::byte[]>(size)};
    return {.size = size, .large = Mapping(size, Pages::huge)};
  }

  mutable std::mutex mutex_;
  Bytes limit_;
  Bytes used_ = 0;
  Bytes wanted_ = 0;
  Bytes idle_bytes_ = 0;
  bool is_open_ = true;
  std::unordered_map<void*, Piece> pieces_;
  std::deque<Piece> idle_;
};

/// Each array that it has allocated keeps it, through a capsule.
struct Handler {
  explicit Handler(Bytes limit) : allocator(limit) {}

  static BoundedAllocator& of(void* context) { return *static_cast<BoundedAllocator*>(context); }

  BoundedAllocator allocator;
  PyDataMem_Handler table{
      "sinoflow",
      1,
      {&allocator, [](void* context, std::size_t size) { return of(context).allocate(size, false); },
       [](void* context, std::size_t count, std::size_t item) {
         return of(context).allocate(count * item, true);
       },
       [](void* context, void* old, std::size_t size) { return of(context).reallocate(old, size); },
       [](void* context, void* address, std::size_t /*size*/) { of(context).release(address); }}};
};

class ArrayAllowance {
 public:
  explicit ArrayAllowance(Bytes limit) {
    import_numpy();
    auto handler = std::make_unique<Handler>(limit);
    capsule_ = nb::steal(PyCapsule_New(&handler->table, "mem_handler", [](PyObject* capsule) {
      delete static_cast<Handler*>(PyCapsule_GetContext(capsule));
    }));
    if (!capsule_.is_valid()) throw nb::python_error();
    allocator_ = &handler->allocator;
    PyCapsule_SetContext(capsule_.ptr(), handler.release());
  }
  ArrayAllowance(const ArrayAllowance&) = delete;
  ArrayAllowance& operator=(const ArrayAllowance&) = delete;
  ~ArrayAllowance() { allocator_->close(); }

  void enter() { outer_ = set_handler(capsule_); }
  void leave() { set_handler(std::exchange(outer_, {})); }
  BoundedAllocator& allocator() const { return *allocator_; }

 private:
  static nb::object set_handler(nb::handle capsule) {
    nb::object old = nb::steal(PyDataMem_SetHandler(capsule.ptr()));
    if (!old.is_valid()) throw nb::python_error();
    return old;
  }

  nb::object capsule_;
  nb::object outer_;
  /// The capsule owns it.
  BoundedAllocator* allocator_ = nullptr;
};

}  // namespace

void bind_array_allowance(nb::module_& module) {
  nb::class_<ArrayAllowance>(module, "ArrayAllowance")
      .def(nb::init<Bytes>())
      .def("__enter__", &ArrayAllowance::enter)
      .def("__exit__", [](ArrayAllowance& self, const nb::args& /*exception*/) { self.leave(); })
      .def("close", [](const ArrayAllowance& self) { self.allocator().close(); })
      .def_prop_ro("wanted", [](const ArrayAllowance& self) { return self.allocator().wanted(); });
}

}  // namespace sinoflow::python
