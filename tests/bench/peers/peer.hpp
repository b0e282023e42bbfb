#pragma once

// What the scoreboard asks of fusevec's rivals. They see raw memory and nothing of the library.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "peers/matrices.hpp"

namespace bench {

using Index = std::int64_t;

/// The very memory that fusevec reads. data.hpp says what it holds.
struct Inputs {
  int n;
  const float *x, *y, *z, *w, *parameters;
  const std::uint32_t *bits, *left, *right;
  const int *small, *runs;
  const Index *even_offsets, *skewed_offsets;
  int segments, bodies;
};

/// Likewise for the workloads on keys.
struct KeyInputs {
  int customers, orders, lines, offers, needles;
  const Index *c_custkey, *o_orderkey, *o_custkey, *l_orderkey, *l_quantity, *l_extendedprice, *l_discount,
      *l_tax;
  const int *o_orderdate, *o_shippriority, *l_shipdate;
  const std::uint8_t *c_mktsegment, *l_returnflag, *l_linestatus;
  const int *offer_part, *offer_supplier, *line_part, *line_supplier;
  const std::int8_t *first_byte, *second_byte;
};

/// One result, in the device's memory.
struct Column {
  template <class T>
  Column(const T* elements, Index count, const Index* count_on_device = nullptr)
      : data(elements),
        size(count),
        counted(count_on_device),
        element_bytes(sizeof(T)),
        widen(
            [](const void* from, Index n, double* to) { std::copy_n(static_cast<const T*>(from), n, to); }) {}

  const void* data;
  Index size;
  const Index* counted;  ///< Where the size is instead, if it depends on the data.
  std::size_t element_bytes;
  void (*widen)(const void* from, Index n, double* to);
};

/// A workload that is ready to run, and where it leaves its results.
struct Entry {
  std::function<void()> run;
  std::vector<Column> results;
};

/// The inputs, and memory that lasts as long as an entry does, so that no peer is timed allocating.
class Setup : public Inputs {
 public:
  using Allocate = std::function<std::shared_ptr<void>(std::size_t bytes)>;

  Setup(const Inputs& inputs, void* native_stream, Allocate allocate)
      : Inputs(inputs), stream(native_stream), allocate_(std::move(allocate)) {}

  template <class T>
  T* array(std::size_t count) {
    return static_cast<T*>(memory_.emplace_back(allocate_(count * sizeof(T))).get());
  }

  void* stream;
  std::function<KeyInputs()> keyed;  ///< They are made at the first call.

 private:
  Allocate allocate_;
  std::vector<std::shared_ptr<void>> memory_;
};

struct Peer {
  std::string name;
  std::map<std::string, std::function<Entry(Setup&)>> workloads;
  /// How long its threads go on spinning after their work, which would slow whatever runs next.
  double spin_seconds = 0;
};

/// The peer, with `entry` for each matrix but those whose task is left out.
inline Peer with_matrices(Peer peer, Entry (*entry)(Setup& in, const Matrix& m),
                          const std::vector<Task>& left_out = {}) {
  const std::vector<Matrix> listed = matrices(0);
  for (std::size_t k = 0; k < listed.size(); ++k) {
    if (std::count(left_out.begin(), left_out.end(), listed[k].task) == 0)
      peer.workloads[listed[k].name] = [=](Setup& in) { return entry(in, matrices(in.n)[k]); };
  }
  return peer;
}

Entry cuda_matrix(Setup& in, const Matrix& m);
Entry openmp_matrix(Setup& in, const Matrix& m);
Entry eigen_matrix(Setup& in, const Matrix& m);

/// The peer, with the workloads on keys.
Peer with_cuda_keys(Peer peer);
Peer with_openmp_keys(Peer peer);

Peer cub_peer();
Peer cublas_peer();
Peer cuda_peer();
Peer thrust_peer();

Peer openblas_peer();
Peer openmp_peer();
Peer standard_peer();
Peer eigen_peer();
Peer vqsort_peer();

}  // namespace bench
