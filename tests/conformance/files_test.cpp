// Arrays through files, on each device. tests/numpy holds the formats to NumPy's, and tests/unit has bad
// files.

#include "support/files.hpp"
#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

class Files : public testing::Test {
 protected:
  const fusevec::support::TemporaryFolder folder;
  const std::filesystem::path path = folder.path() / "x.npy";
};

TEST_F(Files, KeepShapesAndSingleValues) {
  for (const fv::Shape& shape : {fv::Shape{}, fv::Shape{0, 3}, fv::Shape{5}, fv::Shape{2, 1, 3}}) {
    const std::vector<int> values =
        table(shape.element_count(), [](Index i) { return static_cast<int>(i - 2); });
    fv::save_npy(path, fv::Vector<int>(values, shape));
    EXPECT_EQ(fv::load_npy<int>(path).shape(), shape);
    EXPECT_EQ(fv::load_npy<int>(path).to_host(), values);
  }
  fv::save_npy(path, fv::Scalar(2.5));
  EXPECT_EQ(fv::load_npy<double>(path)().get(), 2.5);
}

TEST_F(Files, TakeSeveralPiecesAndNoSecondCopy) {
  const std::vector<Index> values = table(2'500'001, [](Index i) { return i * i; });
  fv::save_npy(path, fv::Vector<Index>(values));
  const Meter meter;
  const fv::Vector<Index> loaded = fv::load_npy<Index>(path);
  EXPECT_EQ(meter.bytes_live(), 8 * std::ssize(values));
  EXPECT_EQ(loaded.to_host(), values);
}

TEST_F(Files, AFaultLeavesTheOldFileWholeAndNoOther) {
  const fv::Vector<int> x{1, 2, 3};
  fv::save_npy(path, fv::filter(x, x > 1));
  EXPECT_ERROR(fv::IndexError, fv::save_npy(path, x[x]), "3");
  EXPECT_EQ(fv::load_npy<int>(path).to_host(), (std::vector{2, 3}));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
