#include "runtime/core/mapping.hpp"

#include <fmt/format.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <map>
#include <mutex>
#include <system_error>

#include "runtime/core/error.hpp"

namespace sinoflow::inline runtime {

namespace {

/// For each address of `keep_mapped`, the mapping that has ended round it, if any.
struct KeptAddresses {
  std::mutex mutex;
  std::multimap<const void*, std::shared_ptr<void>> ended;
};

KeptAddresses& kept_addresses() {
  // Never destroyed: a caller's arrays may outlive the static objects.
  static auto* const kept = new KeptAddresses;
  return *kept;
}

/// False where no address in it is kept.
bool hand_to_keepers(std::byte* start, Bytes size) {
  KeptAddresses& kept = kept_addresses();
  const std::scoped_lock lock(kept.mutex);
  auto keeper = kept.ended.lower_bound(start);
  const auto end = kept.ended.lower_bound(start + size);
  if (keeper == end) return false;
  madvise(start, size, MADV_DONTNEED);
  const std::shared_ptr<void> addresses(start, [size](void* unused) { munmap(unused, size); });
  for (; keeper != end; ++keeper) keeper->second = addresses;
  return true;
}

}  // namespace

std::shared_ptr<const void> keep_mapped(const void* address) {
  KeptAddresses& kept = kept_addresses();
  const std::scoped_lock lock(kept.mutex);
  return {address, [&kept, entry = kept.ended.emplace(address, nullptr)](const void* /*address*/) {
            const std::scoped_lock erasing(kept.mutex);
            kept.ended.erase(entry);
          }};
}

Bytes page_size() {
  static const auto size = static_cast<Bytes>(sysconf(_SC_PAGESIZE));
  return size;
}

// A huge page stands for one page of page-table entries.
Bytes huge_page_size() { return page_size() * (page_size() / sizeof(void*)); }

Mapping::Mapping(Bytes wanted, Pages pages) {
  const Bytes size = round_up(wanted, page_size());
  if (size == 0) return;
  const bool huge = pages == Pages::huge && size >= huge_page_size();
  const Bytes slack = huge ? huge_page_size() : 0;
  void* const mapped =
      mmap(nullptr, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) {
    throw Error(fmt::format("the system refused {} bytes of memory: {}", size,
                            std::generic_category().message(errno)),
                "Lower --max-memory, or lift the limit on address space (ulimit -v).");
  }
  auto* const start = static_cast<std::byte*>(mapped);
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  const Bytes lead = huge ? round_up(address, slack) - address : 0;
  if (lead > 0) munmap(start, lead);
  if (slack > lead) munmap(start + lead + size, slack - lead);
  start_ = {start + lead, Unmap{wanted}};
  ASAN_POISON_MEMORY_REGION(start_.get() + wanted, size - wanted);
  // Opting out matters too: some systems use huge pages unasked, and a touched byte would then cost one.
  madvise(start_.get(), size, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

void Mapping::Unmap::operator()(std::byte* start) const {
  ASAN_UNPOISON_MEMORY_REGION(start + size, round_up(size, page_size()) - size);
  if (!hand_to_keepers(start, size)) munmap(start, size);
}

void Mapping::discard(Bytes offset, Bytes size) {
  if (madvise(start_.get() + offset, size, MADV_DONTNEED) != 0) {
    throw std::system_error(errno, std::generic_category(), "returning memory to the system");
  }
}

}  // namespace sinoflow::inline runtime
