#include "probes.hpp"

#include <complex>
#include <cstdint>

namespace cost {
namespace {

namespace fv = fusevec;
using bench::Data;
using Probes = std::vector<Probe>;

template <class T>
fv::Vector<T> blank(const Data& d) {
  return fv::Vector<T>::uninitialized(d.n);
}

template <class T>
fv::Expr<T> stencil(const fv::Vector<T>& x) {
  return fv::shift(x, 1, 0) + x + fv::shift(x, -1, 0);
}

Probes stencils(const Data& d) {
  return {
      {"shift", fv::explain(fv::shift(d.x, -1, 0))},
      {"stencil", fv::explain(stencil(d.x))},
      {"stencil_dot", fv::explain(fv::dot(stencil(d.x), d.y))},
      {"stencil_scan", fv::explain(fv::inclusive_scan(stencil(d.x)))},
      {"stencil_uint8", fv::explain(stencil(blank<std::uint8_t>(d)))},
      {"stencil_half", fv::explain(stencil(blank<fv::half>(d)))},
      {"stencil_double", fv::explain(stencil(blank<double>(d)))},
  };
}

Probes gathers_and_scatters(const Data& d) {
  const auto kept = d.z > 0.5F;
  const auto few = fv::zeros<float>(16);
  const auto product = fv::reduce_segments(d.x * d.y[d.small], d.even_offsets, 0.0f, std::plus<>{});
  return {
      {"gather", fv::explain(d.x[d.small])},
      {"gather_twice", fv::explain(d.x[d.runs[d.small]])},
      {"gather_sum", fv::explain(fv::sum(d.x[d.small]))},
      {"gather_scan", fv::explain(fv::inclusive_scan(d.x[d.small]))},
      {"gather_by_scan", fv::explain(d.x[fv::inclusive_scan(d.small)])},
      {"scatter_by_scan", fv::explain(fv::scatter(d.x, fv::exclusive_scan(fv::cast<int>(kept)), d.y, kept))},
      {"scatter", fv::explain(fv::scatter(d.x, d.small, d.y))},
      {"scatter_add", fv::explain(fv::scatter_reduce(d.x, d.small, d.y))},
      {"scatter_add_few", fv::explain(fv::scatter_reduce(few, d.small, d.y))},
      {"scatter_max_few", fv::explain(fv::scatter_reduce(few, d.small, d.y, fv::maximum))},
      {"histogram_edges", fv::explain(fv::histogram(d.x, 100, 0.0, 1.0))},
      {"sparse_product", fv::explain(product)},
  };
}

Probes narrow_elements(const Data& d) {
  const auto a = blank<std::uint8_t>(d), b = blank<std::uint8_t>(d);
  const auto h = blank<fv::half>(d);
  const auto brain = blank<fv::bfloat16>(d);
  return {
      {"uint8_add", fv::explain(a + b)},
      {"uint8_negate", fv::explain(~a)},
      {"uint8_to_float", fv::explain(fv::cast<float>(a))},
      {"uint8_sum", fv::explain(fv::sum(a))},
      {"uint8_scan", fv::explain(fv::inclusive_scan(a))},
      {"uint8_cumsum", fv::explain(fv::cumsum(a))},
      {"uint8_filter", fv::explain(fv::filter(a, a > 9))},
      {"int16_scan", fv::explain(fv::inclusive_scan(blank<std::int16_t>(d)))},
      {"half_triad", fv::explain(h * 2.5f + blank<fv::half>(d))},
      {"half_sum", fv::explain(fv::sum(h))},
      {"bfloat16_triad", fv::explain(brain * 2.5f + blank<fv::bfloat16>(d))},
  };
}

constexpr auto affine = [](auto f, auto g) {
  const auto [a, b] = f;
  const auto [c, e] = g;
  return std::tuple{a * c, b * c + e};
};

Probes wide_states(const Data& d) {
  return {
      {"variance", fv::explain(fv::variance(d.x))},
      {"argmax", fv::explain(fv::argmax(d.x))},
      {"double_scan", fv::explain(fv::inclusive_scan(blank<double>(d)))},
      {"affine_scan", fv::explain(fv::inclusive_scan(fv::zip(d.x, d.y), affine))},
      {"scan_by_key", fv::explain(fv::inclusive_scan_by_key(d.runs, d.x))},
      {"run_lengths", fv::explain(fv::run_lengths(d.runs))},
  };
}

Probes other_operators(const Data& d) {
  const auto maps = fv::zip(d.x, d.y);
  const auto identity = std::tuple{1.0F, 0.0F};
  const auto of_smaller_key = [&](auto a, auto b) { return fv::where(d.x[b] < d.x[a], b, a); };
  return {
      {"affine_reduce", fv::explain(fv::reduce(maps, identity, affine))},
      {"affine_segments", fv::explain(fv::reduce_segments(maps, d.even_offsets, identity, affine))},
      {"gathering_reduce", fv::explain(fv::reduce(d.small, 0, of_smaller_key))},
      {"double_merge", fv::explain(fv::merge(blank<double>(d), blank<double>(d)))},
  };
}

Probes along_axes(const Data& d) {
  const auto narrow = fv::reshape(d.x, {-1, 64}), wide = fv::reshape(d.x, {-1, 1024});
  const auto iterated = [](auto v) { return fv::fold(0, 8, v, [&](auto a, auto) { return a * v + 1; }); };
  return {
      {"packed_columns", fv::explain(fv::sum(narrow, fv::axis(0)))},
      {"column_scan", fv::explain(fv::inclusive_scan(narrow, fv::axis(0)))},
      {"row_scan", fv::explain(fv::inclusive_scan(wide, fv::axis(1)))},
      {"row_loops", fv::explain(fv::sum(fv::map(wide, iterated), fv::axis(1)))},
      {"total_of_rows", fv::explain(fv::sum(fv::max(wide, fv::axis(1))))},
      {"take_rows", fv::explain(fv::take(wide, fv::slice(d.small, 0, 1 << 16), fv::axis(0)))},
      {"double_transpose", fv::explain(fv::transpose(fv::reshape(blank<double>(d), {-1, 4096})))},
  };
}

template <class T>
Probes functions(const Data& d, const std::string& type) {
  const auto x = blank<T>(d), y = blank<T>(d);
  const auto z = blank<std::complex<T>>(d);
  return {
      {type + "_sine", fv::explain(fv::sin(x))},
      {type + "_circular", fv::explain(fv::sum(fv::sin(x) + fv::cos(x) + fv::tan(y)))},
      {type + "_inverses", fv::explain(fv::asin(x) + fv::acos(x) + fv::atan2(x, y) + fv::asinh(x))},
      {type + "_powers", fv::explain(fv::pow(x, y) + fv::cbrt(x) + fv::log1p(x) + fv::sinh(y))},
      {type + "_special", fv::explain(fv::tgamma(x) + fv::lgamma(y) + fv::erfc(x) + fv::remainder(x, y))},
      {type + "_complex", fv::explain(fv::exp(z) / fv::shift(z, -1, 1))},
  };
}

// More values than a thread has registers for, unless it takes fewer elements at a time.
Probes many_results(const Data& d) {
  std::vector<fv::Expr<double>> arrays;
  std::vector<fv::Val<double>> sums;
  for (int i = 0; i < 48; ++i) {
    arrays.push_back(fv::cast<double>(d.x) * i);
    sums.push_back(fv::sum(arrays.back()));
  }
  const auto explain = [](const auto& all) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) { return fv::explain(all[I]...); }
    (std::make_index_sequence<48>{});
  };
  return {{"many_stores", explain(arrays)}, {"many_sums", explain(sums)}};
}

}  // namespace

Probes probes(const Data& data) {
  Probes all;
  for (const Probes& some :
       {stencils(data), gathers_and_scatters(data), narrow_elements(data), wide_states(data),
        other_operators(data), along_axes(data), functions<float>(data, "float"),
        functions<double>(data, "double"), many_results(data)}) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

}  // namespace cost
