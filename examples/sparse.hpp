#pragma once

// A small sparse linear algebra library on top of fusevec.
// Its functions take and give lazy arrays, so they fuse with each other and with their callers.

#include <fusevec/fusevec.hpp>

namespace sparse {

namespace fv = fusevec;

/// A square matrix in compressed sparse rows.
template <class T>
struct Matrix {
  fv::Vector<fv::Index> offsets;  ///< Row r has the entries from offsets[r] up to offsets[r + 1].
  fv::Vector<int> columns;
  fv::Vector<T> values;

  fv::Index rows() const { return offsets.size() - 1; }
};

/// An n by n matrix from its entries, in any order. Repeated entries add up.
template <class T>
Matrix<T> from_entries(fv::Index n, const fv::Expr<int>& rows, const fv::Expr<int>& columns,
                       const fv::Expr<T>& values) {
  const auto [sorted_rows, entries] = fv::sort_by_key(rows, fv::zip(columns, values));
  Matrix<T> matrix;
  fv::assign(std::tie(matrix.offsets, matrix.columns, matrix.values),
             fv::concat(0, fv::cumsum(fv::bincount(sorted_rows, n))), fv::get<0>(entries),
             fv::get<1>(entries));
  return matrix;
}

/// The products are never stored, and neither is `x` if it is cheap.
template <class T>
fv::Expr<T> operator*(const Matrix<T>& a, const fv::Expr<T>& x) {
  return fv::reduce_segments(a.values * x[a.columns], a.offsets, T{0}, std::plus<>{});
}

/// Solves `a * x = b` for a symmetric positive definite `a`, starting from zero.
template <class T>
class ConjugateGradient {
 public:
  ConjugateGradient(Matrix<T> a, const fv::Expr<T>& b) : a_(std::move(a)) {
    fv::assign(std::tie(x_, r_, p_, rr_), fv::zeros<T>(a_.rows()), b, b, fv::dot(b, b));
  }

  /// Queues one step and does not wait: every number that it needs stays on the device.
  void step() { fv::assign(std::tie(x_, r_, p_, rr_), next()); }
  fv::Plan explain_step() const { return fv::explain(next()); }

  const fv::Vector<T>& solution() const { return x_; }
  /// The norm of `b - a * x`. It waits.
  T residual() const { return std::sqrt(rr_.get()); }

 private:
  // Zero once the residual is, so that further steps change nothing.
  static fv::Val<T> ratio(const fv::Val<T>& a, const fv::Val<T>& b) { return fv::where(b == 0, 0, a / b); }

  auto next() const {
    const fv::Expr<T> q = a_ * p_;
    const fv::Val<T> alpha = ratio(rr_, fv::dot(p_, q));
    const fv::Expr<T> r = r_ - alpha * q;
    const fv::Val<T> rr = fv::dot(r, r);
    return std::tuple(x_ + alpha * p_, r, r + ratio(rr, rr_) * p_, rr);
  }

  Matrix<T> a_;
  fv::Vector<T> x_, r_, p_;
  fv::Scalar<T> rr_;
};

/// The PageRank of a directed graph, by power iteration. A page with no links counts as linking to all.
template <class T>
class PageRank {
 public:
  PageRank(fv::Index pages, const fv::Expr<int>& from, const fv::Expr<int>& to, T damping)
      : damping_(damping) {
    const fv::Vector<fv::Index> degree = fv::bincount(from, pages);
    links_ = from_entries<T>(pages, to, from, 1 / fv::cast<T>(degree[from]));
    fv::assign(std::tie(dangling_, rank_), degree == 0, fv::full(pages, T{1} / static_cast<T>(pages)));
  }

  /// Queues one step, and gives the sum of the changes in rank.
  fv::Scalar<T> step() {
    fv::Scalar<T> change;
    fv::assign(std::tie(rank_, change), next());
    return change;
  }
  fv::Plan explain_step() const { return fv::explain(next()); }

  const fv::Vector<T>& ranks() const { return rank_; }

 private:
  auto next() const {
    const fv::Val<T> spread = 1 - damping_ + damping_ * fv::sum(fv::filter(rank_, dangling_));
    const fv::Expr<T> rank = damping_ * (links_ * rank_) + spread / rank_.size();
    return std::pair(rank, fv::sum(fv::abs(rank - rank_)));
  }

  T damping_;
  Matrix<T> links_;
  fv::Vector<bool> dangling_;
  fv::Vector<T> rank_;
};

}  // namespace sparse
