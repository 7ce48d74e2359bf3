#include "tests/support/array_storage.hpp"

namespace sinoflow::testing {
namespace {

struct Contents {
  ArrayStorage& storage;
  std::string name;
  Array array;
  Lease lease;
};

class Reader : public Source {
 public:
  explicit Reader(Contents contents) : contents_(std::move(contents)) {}
  ~Reader() override { contents_.storage.listener(contents_.name + " reader destroyed"); }

  void read(const Block& block) override {
    EXPECT_GE(block.slices.begin, released_) << contents_.name;
    contents_.array.copy_to(block);
  }

  void release_before(std::size_t slice) override { released_ = slice; }

 private:
  Contents contents_;
  std::size_t released_ = 0;
};

class Writer : public Store {
 public:
  Writer(Contents contents, Pattern pattern, bool is_result)
      : contents_(std::move(contents)), pattern_(pattern), is_result_(is_result) {
    contents_.storage.listener(contents_.name + " made");
  }

  void write(const ConstBlock& block) override {
    contents_.storage.listener(contents_.name + " written");
    if (!is_result_) contents_.lease.resize(contents_.array.bytes.size());
    EXPECT_EQ(block.pattern, pattern_);
    EXPECT_EQ(block.slices.begin, next_) << contents_.name;
    next_ = block.slices.end;
    contents_.array.copy_from(block);
  }

  void finish() override {
    EXPECT_EQ(next_, contents_.array.shape().slices(pattern_)) << contents_.name;
    if (is_result_) contents_.storage.results[contents_.name] = contents_.array;
    contents_.storage.listener(contents_.name + " finished");
  }

  std::unique_ptr<Source> into_source() && override { return std::make_unique<Reader>(std::move(contents_)); }

 private:
  Contents contents_;
  Pattern pattern_;
  bool is_result_;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Store> ArrayStorage::make_store(const BandLayout& layout, MemoryBudget& budget) {
  const std::string name = "store " + std::to_string(++stores_);
  return std::make_unique<Writer>(Contents{*this, name, Array(layout.volume), budget.lease(name, 0)},
                                  layout.written, false);
}

std::unique_ptr<Store> ArrayStorage::make_result(const std::string& file_name, const Volume& volume,
                                                 Pattern pattern, MemoryBudget& /*budget*/) {
  return std::make_unique<Writer>(Contents{*this, file_name, Array(volume)}, pattern, true);
}

}  // namespace sinoflow::testing
