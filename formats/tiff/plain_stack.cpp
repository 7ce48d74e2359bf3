#include "formats/tiff/plain_stack.hpp"

#include <limits>

#include "formats/tiff/header_writer.hpp"

namespace sinoflow::inline formats::tiff {
namespace {

constexpr Bytes first_directory = 1_KiB;
constexpr Bytes directory_slot = 320;

}  // namespace

Bytes PlainStack::offset_of(std::size_t page) const {
  return round_up(first_directory + pages_ * directory_slot, io_alignment) + page * page_.bytes();
}

void PlainStack::write_directories(std::ostream& file) const {
  const auto append = [&](std::span<const std::byte> bytes) {
    file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  };
  StripPage page{page_.height, page_.width, SampleType::of(page_.dtype), COMPRESSION_NONE, 0, page_.bytes()};
  HeaderWriter start(offset_of(pages_) > std::numeric_limits<std::uint32_t>::max());
  start.put_header(first_directory);
  start.put_labels(labels_, page);
  append(start.padded_to(first_directory));
  for (std::size_t index = 0; index < pages_; ++index) {
    HeaderWriter directory = start;
    directory.skip_to(first_directory);
    page.offset = offset_of(index);
    directory.put_directory(page, index + 1 < pages_ ? first_directory + (index + 1) * directory_slot : 0);
    append(directory.padded_to(first_directory + directory_slot).last(directory_slot));
    page.description = {};
  }
}

}  // namespace sinoflow::inline formats::tiff
