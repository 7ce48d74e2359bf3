#include "stores/results/numbered_images.hpp"

#include "formats/storage/ownership.hpp"
#include "formats/tiff/encoder.hpp"
#include "runtime/core/error.hpp"
#include "runtime/host/small_files.hpp"

namespace sinoflow::stores {

std::vector<std::filesystem::path> NumberedImages::foreign_files(const std::filesystem::path& root) const {
  // A longer number, such as a date, is not that of a slice.
  constexpr std::size_t most_slices = 100'000;
  std::size_t end = 0;
  for (std::error_code ignored; std::filesystem::exists(root / image_name(end, extension()), ignored);) ++end;
  end = std::max(end, count());

  std::vector<std::filesystem::path> foreign;
  for_each_entry(root, [&](const std::filesystem::directory_entry& entry) {
    const std::string name = entry.path().filename();
    const std::size_t number = leading_number(name).value_or(0);
    if (name != image_name(number, extension()) || number >= std::max(end, most_slices)) {
      foreign.emplace_back(name);
    } else if (number >= end || !is_regular_file(entry.symlink_status()) ||
               is_other_tiff(start_of_file(entry))) {
      // Kept, it would pass for a slice of the new result.
      throw Error(fmt::format("{} is named like a slice, but is not of the earlier result's series",
                              entry.path().string()),
                  "Move it out of that folder, or use another run folder.");
    }
  });
  return foreign;
}

}  // namespace sinoflow::stores
