#include "mpi/by_hand.hpp"

#include <hwy/contrib/sort/vqsort.h>
#include <mpi.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace bench::by_hand {
namespace {

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

double summed(double own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return own;
}

std::vector<int> starts_of(const std::vector<int>& counts) {
  std::vector<int> starts(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
  return starts;
}

/// Sends `counts[peer]` words to each rank in turn, and gives where those from each begin.
std::vector<int> route(const std::vector<std::uint32_t>& from, const std::vector<int>& counts,
                       std::vector<std::uint32_t>& to) {
  std::vector<int> arriving(counts.size());
  MPI_Alltoall(counts.data(), 1, MPI_INT, arriving.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::vector<int> starts = starts_of(arriving);
  to.resize(starts.back());
  MPI_Alltoallv(from.data(), counts.data(), starts_of(counts).data(), MPI_UINT32_T, to.data(),
                arriving.data(), starts.data(), MPI_UINT32_T, MPI_COMM_WORLD);
  return starts;
}

void merge_without_branches(const std::uint32_t* a, const std::uint32_t* b, const std::uint32_t* end,
                            std::uint32_t* out) {
  const std::uint32_t* const middle = b;
  while (a != middle && b != end) {
    const bool second = *b < *a;
    *out++ = std::min(*a, *b);
    a += static_cast<int>(!second);
    b += static_cast<int>(second);
  }
  std::copy(b, end, std::copy(a, middle, out));
}

}  // namespace

double dot(std::span<const double> x, std::span<const double> y) {
  double total = 0;
#pragma omp simd reduction(+ : total) simdlen(16)
  for (std::size_t i = 0; i < x.size(); ++i) total += x[i] * y[i];
  return summed(total);
}

void inclusive_scan(std::span<const std::int64_t> x, std::span<std::int64_t> out) {
  const std::int64_t own = std::reduce(x.begin(), x.end());
  std::int64_t carry = 0;
  MPI_Exscan(&own, &carry, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  std::inclusive_scan(x.begin(), x.end(), out.begin(), std::plus<>{}, world_rank() == 0 ? 0 : carry);
}

ConjugateGradient::ConjugateGradient(std::vector<double> b, int width)
    : width_(width),
      rows_(static_cast<int>(b.size()) / width),
      x_(b.size()),
      r_(std::move(b)),
      q_(r_.size()),
      p_(std::size_t{rows_ + 2U} * (width + 2)),
      rr_(dot(r_, r_)) {
  for (std::ptrdiff_t row = 0; row < rows_; ++row)
    std::copy_n(&r_[row * width], width, &p_[(row + 1) * (width + 2) + 1]);
}

void ConjugateGradient::step() {
  const std::ptrdiff_t pitch = width_ + 2;
  const auto p_row = [&](std::ptrdiff_t row) { return &p_[(row + 1) * pitch + 1]; };
  const int rank = world_rank(), above = rank == 0 ? MPI_PROC_NULL : rank - 1,
            below = rank + 1 == world_size() ? MPI_PROC_NULL : rank + 1;
  MPI_Sendrecv(p_row(0), width_, MPI_DOUBLE, above, 0, p_row(rows_), width_, MPI_DOUBLE, below, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(p_row(rows_ - 1), width_, MPI_DOUBLE, below, 0, p_row(-1), width_, MPI_DOUBLE, above, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);

  double pq = 0, rr = 0;
  for (std::ptrdiff_t row = 0; row < rows_; ++row) {
    const double* p = p_row(row);
    double* q = &q_[row * width_];
#pragma omp simd reduction(+ : pq)
    for (int k = 0; k < width_; ++k) {
      q[k] = 4 * p[k] - p[k - pitch] - p[k + pitch] - p[k - 1] - p[k + 1];
      pq += p[k] * q[k];
    }
  }
  const double alpha = rr_ / summed(pq);
#pragma omp simd reduction(+ : rr)
  for (std::size_t i = 0; i < r_.size(); ++i) {
    r_[i] -= alpha * q_[i];
    rr += r_[i] * r_[i];
  }
  rr = summed(rr);
  const double beta = rr / std::exchange(rr_, rr);
  for (std::ptrdiff_t row = 0; row < rows_; ++row) {
    double *p = p_row(row), *x = &x_[row * width_];
    const double* r = &r_[row * width_];
#pragma omp simd
    for (int k = 0; k < width_; ++k) {
      x[k] += alpha * p[k];
      p[k] = r[k] + beta * p[k];
    }
  }
}

const std::vector<std::uint32_t>& Sort::operator()(std::span<const std::uint32_t> keys) {
  constexpr int samples_each = 256;
  const int ranks = world_size();
  own_.assign(keys.begin(), keys.end());
  hwy::Sorter()(own_.data(), own_.size(), hwy::SortAscending());

  std::vector<std::uint32_t> samples(samples_each), all(samples.size() * ranks);
  for (std::size_t k = 0; k < samples.size(); ++k) samples[k] = own_[k * own_.size() / samples_each];
  MPI_Allgather(samples.data(), samples_each, MPI_UINT32_T, all.data(), samples_each, MPI_UINT32_T,
                MPI_COMM_WORLD);
  std::ranges::sort(all);
  std::vector<int> counts(ranks, static_cast<int>(own_.size()));
  for (int peer = 1; peer < ranks; ++peer)
    counts[peer - 1] =
        static_cast<int>(std::ranges::lower_bound(own_, all[peer * samples.size()]) - own_.begin());
  std::adjacent_difference(counts.begin(), counts.end(), counts.begin());

  const std::vector<int> starts = route(own_, counts, arrived_);
  spare_.resize(arrived_.size());
  const auto at = [&](int run) { return arrived_.data() + starts[std::min(run, ranks)]; };
  for (int step = 1; step < ranks; step *= 2) {
    for (int run = 0; run < ranks; run += 2 * step)
      merge_without_branches(at(run), at(run + step), at(run + 2 * step), spare_.data() + starts[run]);
    arrived_.swap(spare_);
  }
  return arrived_;
}

const std::vector<std::uint32_t>& Shuffle::operator()(std::span<const std::uint32_t> keys,
                                                      std::span<const std::uint32_t> values) {
  const std::uint64_t ranks = world_size();
  const auto owner = [=](std::uint32_t key) { return std::uint64_t{key * 0x9e37'79b9U} * ranks >> 32; };
  std::vector<int> counts(ranks);
  for (const std::uint32_t key : keys) ++counts[owner(key)];
  std::vector<int> next = starts_of(counts);
  keys_out_.resize(keys.size());
  values_out_.resize(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const int place = next[owner(keys[i])]++;
    keys_out_[place] = keys[i];
    values_out_[place] = values[i];
  }
  route(keys_out_, counts, keys_in_);
  route(values_out_, counts, values_in_);
  return values_in_;
}

}  // namespace bench::by_hand
