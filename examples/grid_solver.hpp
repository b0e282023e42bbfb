#pragma once

// Conjugate gradients for the five-point stencil, on a grid whose edge is held at zero. Each rank of the team
// has some of the rows, and the code is the same for one rank and for many.

#include <fusevec/mpi.hpp>

namespace grid {

namespace fv = fusevec;

class ConjugateGradient {
 public:
  /// `b` is this rank's rows of the right side.
  ConjugateGradient(const fv::mpi::Team& team, const fv::Expr<double>& b) : team_(team) {
    team_.together([&] { fv::assign(std::tie(x_, r_, p_), fv::zeros<double>(b.shape()), b, b); });
    rr_ = team_.sum(r_ * r_).get();
  }

  void step() {
    fv::Vector<double> q;
    fv::Scalar<double> own_pq, own_rr;
    team_.together(
        [&, product = laplacian()] { fv::assign(std::tie(q, own_pq), product, fv::sum(p_ * product)); });
    const double alpha = rr_ / team_.combine(own_pq).get();
    team_.together([&] { fv::assign(std::tie(r_, own_rr), with_square(r_ - alpha * q)); });
    const double rr = team_.combine(own_rr).get();
    team_.together([&] { fv::assign(std::tie(x_, p_), x_ + alpha * p_, r_ + rr / rr_ * p_); });
    rr_ = rr;
  }

  fv::Plan explain_product() const {
    const fv::Expr<double> q = laplacian();
    return fv::explain(q, fv::sum(p_ * q));
  }

  const fv::Vector<double>& solution() const { return x_; }
  /// The norm of `b - a * x`.
  double residual() const { return std::sqrt(rr_); }

 private:
  /// Rows come from the neighbouring ranks, and columns from this one.
  fv::Expr<double> laplacian() const {
    const auto above = team_.shift(p_, 1, 0), below = team_.shift(p_, -1, 0);
    return 4 * p_ - above - below - fv::shift(p_, 1, 0, fv::axis(1)) - fv::shift(p_, -1, 0, fv::axis(1));
  }

  static std::pair<fv::Expr<double>, fv::Val<double>> with_square(const fv::Expr<double>& r) {
    return {r, fv::sum(r * r)};
  }

  fv::mpi::Team team_;
  fv::Vector<double> x_, r_, p_;
  double rr_ = 0;
};

}  // namespace grid
