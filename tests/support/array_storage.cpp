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
  Writer(Contents contents, Pattern pattern, Array* draft)
      : contents_(std::move(contents)), pattern_(pattern), draft_(draft) {
    contents_.storage.listener(contents_.name + " made");
  }

  void write(const ConstBlock& block) override {
    contents_.storage.listener(contents_.name + " written");
    if (draft_ == nullptr) contents_.lease.resize(contents_.array.bytes.size());
    EXPECT_EQ(block.pattern, pattern_);
    EXPECT_EQ(block.slices.begin, next_) << contents_.name;
    next_ = block.slices.end;
    contents_.array.copy_from(block);
  }

  void finish() override {
    EXPECT_EQ(next_, contents_.array.shape().slices(pattern_)) << contents_.name;
    if (draft_ != nullptr) *draft_ = contents_.array;
    contents_.storage.listener(contents_.name + " finished");
  }

  std::unique_ptr<Source> into_source() && override { return std::make_unique<Reader>(std::move(contents_)); }

 private:
  Contents contents_;
  Pattern pattern_;
  /// Null for a store.
  Array* draft_;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Store> ArrayStorage::make_store(const BandLayout& layout, MemoryBudget& budget) {
  const std::string name = "store " + std::to_string(++stores_);
  return std::make_unique<Writer>(Contents{*this, name, Array(layout.volume), budget.lease(name, 0)},
                                  layout.written, nullptr);
}

std::unique_ptr<Sink> ArrayStorage::open(const Product& product, MemoryBudget& /*budget*/,
                                         Workers& /*workers*/) {
  return std::make_unique<Writer>(Contents{*this, product.name, Array(product.volume)}, product.pattern,
                                  &drafts_[product.name]);
}

void ArrayStorage::publish(const Product& product, MemoryBudget& /*budget*/) {
  results[product.name] = drafts_.at(product.name);
}

std::unique_ptr<Source> ArrayStorage::read_draft(const Product& product, MemoryBudget& /*budget*/) {
  return std::make_unique<Reader>(Contents{*this, product.name, drafts_.at(product.name)});
}

std::unique_ptr<Source> ArrayStorage::read(const Product& product, MemoryBudget& /*budget*/) {
  return std::make_unique<Reader>(Contents{*this, product.name, results.at(product.name)});
}

}  // namespace sinoflow::testing
