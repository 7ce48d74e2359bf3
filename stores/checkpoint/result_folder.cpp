#include "stores/checkpoint/result_folder.hpp"

#include <utility>

namespace sinoflow::stores {
namespace {

/// Tells the writer what has been written, and at the end adds the checksums of all ranks to `total`.
class RecordedSink : public Sink {
 public:
  RecordedSink(ResultFiles files, CheckpointWriter& writer, Communicator& communicator, std::uint64_t& total,
               MemoryBudget& budget, Workers& workers)
      : files_(std::make_shared<ResultFiles>(std::move(files))),
        sink_(files_->open(budget, workers)),
        writer_(writer),
        communicator_(communicator),
        total_(total) {
    // On every rank, since the state of any may be the only one that is stored.
    if (!files_->product().exporter && files_->can_be_continued())
      writer.note_header(files_->draft_path().filename(), files_->draft_header());
  }

  void write(const ConstBlock& block) override {
    std::uint64_t sum = 0;
    if (files_->has_own_files()) {
      sink_->write(block);
    } else {
      io::both([&] { sink_->write(block); }, [&] { sum = ResultFiles::checksum_of(block); });
    }
    unnoted_ = unnoted_.hull(block.slices);
    const Range whole = files_->whole_granules(unnoted_);
    unnoted_.begin = whole.end;
    if (whole.empty()) return;
    if (files_->has_own_files()) sum = files_->take_checksum(*sink_, whole);
    checksum_ += sum;
    if (files_->can_be_continued()) writer_.note_written(files_, whole, sum);
  }

  void finish() override {
    sink_->finish();
    writer_.flush();
    communicator_.all_reduce_sum({&checksum_, 1});
    total_ += checksum_;
  }

 private:
  std::shared_ptr<ResultFiles> files_;
  std::unique_ptr<Sink> sink_;
  CheckpointWriter& writer_;
  Communicator& communicator_;
  std::uint64_t& total_;
  Range unnoted_;
  std::uint64_t checksum_ = 0;
};

}  // namespace

ResultFiles ResultFolder::files_of(const Product& product) const {
  const bool needs_relay = communicator_.size() > 1 && !product.exporter && !setting_.format.can_be_shared();
  return {product, setting_, needs_relay || (relayed_.contains(product.name) && relayed_.at(product.name))};
}

void ResultFolder::create(const Product& product) {
  files_of(product).create(checksums_.contains(product.name));
}

std::unique_ptr<Sink> ResultFolder::open(const Product& product, MemoryBudget& budget, Workers& workers) {
  return std::make_unique<RecordedSink>(files_of(product), writer_, communicator_, checksums_[product.name],
                                        budget, workers);
}

void ResultFolder::publish(const Product& product, MemoryBudget& budget) {
  const ResultFiles files = files_of(product);
  const std::uint64_t stamp = files.complete(budget);
  if (!product.exporter) writer_.note_header(files.completed_path().filename(), files.completed_header());
  writer_.note_whole(files, stamp, checksums_[product.name]);
  files.publish();
}

std::unique_ptr<Source> ResultFolder::read_draft(const Product& product, MemoryBudget& budget) {
  // It then leases for one stream, which is all that a resumed plan has room for.
  const IoPool::Membership none(nullptr);
  return files_of(product).read_draft(budget);
}

std::unique_ptr<Source> ResultFolder::read(const Product& product, MemoryBudget& budget) {
  return files_of(product).read_published(budget);
}

}  // namespace sinoflow::stores
