#include "engine/job/kept_references.hpp"

#include <algorithm>
#include <fstream>

#include "formats/storage/input_file.hpp"

namespace sinoflow::engine {

class KeptReferences::Served : public Scan {
 public:
  Served(std::shared_ptr<const Scan> scan, KeptReferences& kept) : scan_(std::move(scan)), kept_(kept) {}

  const ScanLayout& layout() const override { return scan_->layout(); }
  const std::vector<std::string>& warnings() const override { return scan_->warnings(); }
  std::unique_ptr<Source> open(MemoryBudget& budget, Workers& workers) const override {
    return scan_->open(budget, workers);
  }
  std::unique_ptr<Scan> part(const std::vector<std::size_t>& views,
                             const std::vector<std::size_t>& rows) const override {
    return scan_->part(views, rows);
  }
  void require_unchanged() const override { scan_->require_unchanged(); }

  void average_references(Averaging averaging, std::span<float> dark, std::span<float> flats,
                          MemoryBudget& budget, Workers& workers) const override {
    auto& files = kept_.files_;
    if (const auto found = std::ranges::find(files, averaging, &std::pair<Averaging, TemporaryFile>::first);
        found != files.end()) {
      const InputFile file(found->second.path());
      file.read(0, std::as_writable_bytes(dark));
      return file.read(dark.size_bytes(), std::as_writable_bytes(flats));
    }
    scan_->average_references(averaging, dark, flats, budget, workers);
    files.emplace_back(std::piecewise_construct, std::tuple(averaging),
                       std::tuple(kept_.folder_, TemporaryFile::Use::scratch));
    std::ofstream file(files.back().second.path(), std::ios::binary);
    for (const std::span<const float> images : {dark, flats})
      file.write(reinterpret_cast<const char*>(images.data()),
                 static_cast<std::streamsize>(images.size_bytes()));
    if (!file.flush()) files.pop_back();  // The next run averages them again.
  }

 private:
  std::shared_ptr<const Scan> scan_;
  KeptReferences& kept_;
};

std::shared_ptr<const Scan> KeptReferences::serve(std::shared_ptr<const Scan> scan) {
  return std::make_shared<Served>(std::move(scan), *this);
}

}  // namespace sinoflow::engine
