#include "formats/storage/folder_writer.hpp"

#include "runtime/core/hash.hpp"
#include "runtime/core/io_pool.hpp"

namespace sinoflow::inline formats {
namespace {

namespace fs = std::filesystem;

// Complete files stay open on their way to the disk, within these bounds.
constexpr Bytes most_cached = 4_MiB;
constexpr std::size_t most_open_files = 64;

}  // namespace

FolderWriter::FolderWriter(fs::path folder, fs::path shown, StreamedFile::Existing existing)
    : folder_(std::move(folder)), shown_(std::move(shown)), existing_(existing), early_sync_(folder_) {}

std::unique_ptr<StreamedFile> FolderWriter::create(const std::string& file_name) const {
  const fs::path path = folder_ / file_name;
  if (file_name.find('/') != std::string::npos) {
    const io::Wait wait;
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    check_written(error, shown_ / file_name);
  }
  auto file = std::make_unique<StreamedFile>(path, shown_ / file_name, existing_);
  if (keeps_checksums_) file->start_checksum(stable_hash(file_name));
  return file;
}

void FolderWriter::add(std::unique_ptr<StreamedFile> file) {
  const io::Wait wait;
  file->start_flush();
  early_sync_.note_written(file->size());
  std::unique_lock lock(mutex_);
  if (keeps_checksums_) checksums_[file->name()] = file->checksum();
  cached_ += file->cached();
  flushing_.push_back(std::move(file));
  while (cached_ > most_cached || flushing_.size() > most_open_files) {
    const std::unique_ptr<StreamedFile> oldest = std::move(flushing_.front());
    flushing_.pop_front();
    cached_ -= oldest->cached();
    lock.unlock();  // Other threads need not wait for the disk too.
    oldest->close();
    lock.lock();
  }
}

void FolderWriter::write(const std::string& file_name, std::span<const std::byte> contents) {
  std::unique_ptr<StreamedFile> file = create(file_name);
  file->append(contents);
  add(std::move(file));
}

std::optional<std::uint64_t> FolderWriter::take_checksum(const std::string& file_name) {
  const std::lock_guard lock(mutex_);
  const auto taken = checksums_.extract(shown_ / file_name);
  return taken ? std::optional(taken.mapped()) : std::nullopt;
}

std::error_code FolderWriter::link(const std::string& name, const fs::path& target) const {
  std::error_code failure;
  fs::create_directory_symlink(target, folder_ / name, failure);
  return failure;
}

void FolderWriter::close() {
  io::for_each(flushing_.size(), [this](std::size_t index) { flushing_[index]->close(); });
  flushing_.clear();
  cached_ = 0;
}

}  // namespace sinoflow::inline formats
