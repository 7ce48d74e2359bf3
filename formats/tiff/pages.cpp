#include "formats/tiff/pages.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/storage/inputs.hpp"
#include "formats/tiff/directory.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/io_pool.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::inline formats::tiff {
namespace {

/// Gathers the pages of one file after another. Each kind of guess is reported once, for its first file.
class Collector {
 public:
  explicit Collector(Pages& stack) : stack_(stack) {}

  void read_file(File& file, std::uint32_t index) {
    const std::string path = stack_.folder + stack_.files[index];
    note_input(path);
    const std::size_t before = stack_.pages.size();
    Description declared;
    std::uint32_t number = 0;
    do {
      try {
        if (number == 0) declared = read_description(file);
        read_page(file, index, number);
      } catch (const Error& error) {
        throw Error(fmt::format("page {} of {} {}", number, path, error.what()));
      }
      ++number;
    } while (file.next_directory());
    if (index == 0) stack_.imagej_text = declared.imagej_text;
    const std::size_t found = stack_.pages.size() - before;
    if (found == 0) throw Error(path + " holds only pages that are marked as thumbnails or masks");
    if (declared.frames > found) add_undescribed_frames(file, found, declared.frames);
    if (stack_.pages.size() > before + 1) stack_.channels = std::max(stack_.channels, declared.channels);
  }

 private:
  void read_page(const File& file, std::uint32_t index, std::uint32_t number) {
    if (number >= 2 * most_pages || stack_.pages.size() == most_pages) {
      throw Error(fmt::format("is past the limit of {} frames", most_pages));
    }
    if (is_auxiliary(file)) {
      warn(warned_of_thumbnails_,
           fmt::format("page {} of {} is marked as a thumbnail or a mask; all such pages are passed over",
                       number, file.input().path().string()));
      return;
    }
    Directory directory = read_directory(file);
    require_like_first(directory);
    if (file.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC).value_or(1) != PHOTOMETRIC_MINISBLACK) {
      warn(warned_of_colours_,
           file.input().path().string() +
               " is meant to be shown inverted or through a colour table; its values are used as stored");
    }
    directory.page.file = index;
    directory.page.number = number;
    stack_.pages.push_back(directory.page);
  }

  void require_like_first(const Directory& directory) {
    if (stack_.pages.empty()) {
      stack_.rows = directory.rows;
      stack_.columns = directory.columns;
      stack_.sample = directory.sample;
    }
    if (directory.rows == stack_.rows && directory.columns == stack_.columns &&
        directory.sample == stack_.sample) {
      return;
    }
    throw Error(fmt::format("is {} x {} pixels of {}, but {} is {} x {} of {}", directory.rows,
                            directory.columns, type_name(directory.sample), stack_.name_of(stack_.pages[0]),
                            stack_.rows, stack_.columns, type_name(stack_.sample)),
                "All frames must have one size and type. Move other images out of the scan.");
  }

  void add_undescribed_frames(const File& file, std::size_t found, std::size_t declared) {
    Page page = stack_.pages.back();
    const std::string claim = fmt::format("{} says that it holds {} frames, but has {}", stack_.path_of(page),
                                          declared, counted(found, "page"));
    const Bytes frame_bytes = stack_.rows * stack_.columns * stack_.sample.size;
    if (found > 1 && stack_.files.size() == 1) {
      throw Error(
          claim,
          "Copy the file again. If it was cut on purpose, save it anew, with its true number of frames.");
    }
    // Tools that split a stack copy its description.
    if (found > 1 || page.run == 0 || file.size() - page.run < 2 * frame_bytes) {
      warn(warned_of_counts_, claim + "; the pages are used");
      return;
    }
    if (declared - 1 > most_pages - stack_.pages.size()) {
      throw Error(fmt::format("{}, and the limit is {} frames", claim, most_pages));
    }
    const std::size_t stored = (file.size() - page.run) / frame_bytes;
    for (std::size_t frame = 1; frame < declared; ++frame) {
      ++page.number;
      page.complete = frame < stored;
      page.run = page.complete ? page.run + frame_bytes : 0;
      stack_.pages.push_back(page);
    }
  }

  void warn(bool& warned, std::string warning) {
    if (!warned) stack_.warnings.push_back(std::move(warning));
    warned = true;
  }

  Pages& stack_;
  bool warned_of_thumbnails_ = false;
  bool warned_of_colours_ = false;
  bool warned_of_counts_ = false;
};

}  // namespace

std::string Pages::name_of(const Page& page) const {
  return fmt::format("page {} of {}", page.number, path_of(page));
}

void Pages::require(const Page& page) const {
  if (page.complete) return;
  throw Error(name_of(page) + " is truncated, or some of its pixels were never written",
              "Copy the file again, or leave the frame out with the loader's 'preview'.");
}

Bytes Pages::table_bytes() const {
  constexpr Bytes noted_input_bytes = 256;
  Bytes size = pages.capacity() * sizeof(Page) + files.capacity() * sizeof(std::string);
  for (const std::string& file : files) size += folder.size() + 2 * file.size() + noted_input_bytes;
  return size;
}

Pages read_pages(std::vector<std::string> files, std::string name, std::string folder) {
  Pages stack{.name = std::move(name), .folder = std::move(folder), .files = std::move(files)};
  stack.pages.reserve(stack.files.size());
  Collector collector(stack);
  // Opening a file reads its first directory, so several are opened side by side.
  std::vector<std::optional<File>> opened(io::limits().streams());
  for (std::size_t first = 0; first < stack.files.size(); first += opened.size()) {
    const std::size_t count = std::min(opened.size(), stack.files.size() - first);
    io::for_each(
        count, [&](std::size_t index) { opened[index].emplace(stack.folder + stack.files[first + index]); });
    for (std::size_t index = 0; index < count; ++index)
      collector.read_file(opened[index].value(), static_cast<std::uint32_t>(first + index));
  }
  stack.pages.shrink_to_fit();
  return stack;
}

}  // namespace sinoflow::inline formats::tiff
