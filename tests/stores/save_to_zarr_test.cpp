// The values and the metadata are checked with zarr-python, in tests/interop.
#include "formats/objects/folder_store.hpp"
#include "formats/storage/draft_folder.hpp"
#include "formats/zarr/writer.hpp"
#include "runtime/method/exporter.hpp"
#include "tests/stores/through_store.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/hostile_parameters.hpp"
#include "tests/support/method_rig.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class SaveToZarr : public ::testing::Test {
 protected:
  const Exporter& plan(const Volume& volume, const Arguments& arguments) {
    method_ = Registry::global().find({"sinoflow.io", "save_to_zarr"})->make();
    Parameters parameters;
    method_->declare(parameters);
    for (const auto& [name, value] : arguments) parameters.assign(name, value);
    method_->check();
    method_->plan(volume);
    return dynamic_cast<const Exporter&>(*method_);
  }

  std::string refusal(const Arguments& arguments) {
    return error_of([&] { plan(large_, arguments); });
  }

  const Volume large_{{2560, 2160, 2560}, DType::f32};
  const Array data_ = Array::random({7, 21, 33}, DType::f32, -1, 1, 5);
  TemporaryFolder folder_;
  Workers workers_{3};
  std::shared_ptr<Method> method_;
};

TEST_F(SaveToZarr, TakesNoMoreMemoryOrDiskThanItDeclared) {
  for (const char* codec : {"none", "gzip", "zstd", "blosc-lz4", "blosc-zstd"}) {
    const Exporter& exporter =
        plan(data_.volume, {{"codec", codec}, {"chunks", Value::List{3, 16, 32}}, {"resolution_levels", 3}});
    const IoPool pool({workers_.count()});
    MemoryBudget budget(exporter.describe().staging.total(io::limits()));
    write_product({"volume.zarr", data_.volume, Pattern::projection, {method_, &exporter}}, data_,
                  {folder_.path()}, budget, workers_);
    EXPECT_EQ(budget.take_peak(), budget.limit());
    Bytes used = 0;
    for (const auto& entry : fs::recursive_directory_iterator(folder_ / "volume.zarr"))
      used += entry.is_directory() ? io_alignment : round_up(entry.file_size(), io_alignment);
    EXPECT_LE(used, exporter.describe().disk);
    EXPECT_THAT(names_in(folder_.path()), ElementsAre("volume.zarr"));
  }
}

TEST_F(SaveToZarr, LeavesMostOfTwoGibibytesToTheRestOfALargeRun) {
  EXPECT_LT(plan(large_, {{"axis", 1}, {"resolution_levels", 5}}).describe().staging.total({32}), 400_MiB);
}

TEST_F(SaveToZarr, RefusesWhatItCannotWrite) {
  for (const char* name : {"../up", "/tmp/x", "a/b", "..", ""})
    EXPECT_THAT(refusal({{"name", name}}), HasSubstr("no plain name within the run folder"));
  EXPECT_THAT(refusal({{"name", "two\nlines"}}), HasSubstr("on one line"));
  EXPECT_THAT(refusal({{"chunks", Value::List{64, 64}}}), HasSubstr("needs 3"));
  EXPECT_THAT(refusal({{"chunks", Value::List{0, 64, 64}}}), HasSubstr("at least 1"));
  EXPECT_THAT(refusal({{"chunks", Value::List{1, 2, 2}}}), HasSubstr("Use larger chunks"));
  EXPECT_THAT(refusal({{"chunks", Value::List(3, 100000)}}), HasSubstr("more than 1 GiB"));
  EXPECT_THAT(refusal({{"codec", "none"}, {"level", 3}}), HasSubstr("has no meaning"));
}

TEST(ZarrWriting, KeepsEveryNodeWithinTheStoreAndOffItsMetadata) {
  const TemporaryFolder parent;
  DraftFolder folder(parent.path(), "a.zarr");
  FolderStore store(folder.files());
  ZarrWriter writer(store, 3);
  for (const char* path : {"..", "/a/../..", "a/.", "a/zarr.json", ".zattrs"})
    EXPECT_THAT(error_of([&] { writer.add_group(path); }), HasSubstr("Zarr allows no group or array"));
}

TEST(EveryExporter, RefusesHostileParametersOrPlansForThem) {
  ASSERT_THAT(Registry::global().entries(), ::testing::Not(IsEmpty()));
  for (const MethodEntry& entry : Registry::global().entries()) try_hostile_parameters(entry);
}

}  // namespace
}  // namespace sinoflow::testing
