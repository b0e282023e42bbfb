#include <gtest/gtest.h>

#include <fusevec/eigen.hpp>
#include <fusevec/fusevec.hpp>

namespace {

namespace fv = fusevec;
using Ints = std::vector<int>;

const Eigen::MatrixXi by_columns{{1, 2, 3}, {4, 5, 6}};
const Eigen::Matrix<int, 2, 3, Eigen::RowMajor> by_rows = by_columns;

TEST(Eigen, BothStorageOrdersGiveTheSameArray) {
  for (const fv::Vector<int>& v : {fv::from_eigen(by_columns), fv::from_eigen(by_rows)}) {
    EXPECT_EQ(v.shape(), (fv::Shape{2, 3}));
    EXPECT_EQ(v.to_host(), (Ints{1, 2, 3, 4, 5, 6}));
    EXPECT_EQ(fv::to_eigen(v), by_rows);
  }
}

TEST(Eigen, TakesBlocksExpressionsAndVectors) {
  EXPECT_EQ(fv::from_eigen(by_columns.rightCols(2).transpose().array() * 2).to_host(), (Ints{4, 10, 6, 12}));
  EXPECT_EQ(fv::from_eigen(by_columns.row(1)).shape(), fv::Shape{3});
  EXPECT_EQ(fv::to_eigen(fv::from_eigen(by_rows.col(1))), by_columns.col(1));
  EXPECT_EQ(fv::to_eigen(fv::from_eigen(Eigen::MatrixXf(0, 4))).cols(), 4);
  EXPECT_EQ(fv::from_eigen(by_rows, fv::Device::simulator()).device(), fv::Device::simulator());
}

TEST(Eigen, RefusesATensor) { EXPECT_THROW(fv::to_eigen(fv::zeros<int>({2, 3, 4})), fv::ShapeError); }

TEST(Eigen, ItsStridesCanBeBorrowed) {
  const auto block = by_columns.rightCols(2);
  const auto lent =
      fv::borrow(block.data(), {2, 2}, {block.rowStride(), block.colStride()}, fv::Device::cpu());
  EXPECT_EQ(fv::to_eigen(lent), block);
}

}  // namespace
