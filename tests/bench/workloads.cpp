#include "workloads.hpp"

#include <cmath>
#include <tuple>

#include "layers.hpp"
#include "peers/formulas.hpp"
#include "tpch_queries.hpp"

namespace bench {
namespace {

template <class T>
void add(Outcome& outcome, const fv::Vector<T>& result) {
  const Index size = result.size();
  outcome.owners.emplace_back(result);
  outcome.columns.emplace_back(result.data(), size);
}

template <class T>
void add(Outcome& outcome, const fv::Scalar<T>& result) {
  add(outcome, fv::Vector<T>{result.get()});
}

// `build` gives an expression, or a pair or tuple of them.
template <class Build>
Workload define(const char* name, double bytes, Tolerance tolerance, Build build) {
  const auto outcome = [=](const Data& data) {
    Outcome all;
    const auto results = fv::evaluate(build(data));
    if constexpr (requires { std::tuple_size<decltype(build(data))>::value; }) {
      std::apply([&](const auto&... result) { (add(all, result), ...); }, results);
    } else {
      add(all, results);
    }
    return all;
  };
  return {name,      bytes,
          tolerance, [=](const Data& data) { fv::evaluate(build(data)); },
          outcome,   [=](const Data& data) { return fv::explain(build(data)); }};
}

auto black_scholes(const Data& d) {
  const auto cdf = [](const fv::Expr<float>& value) { return 0.5f + 0.5f * fv::erf(value * root_half); };
  const auto spot = 5 + 25 * d.x, strike = 1 + 99 * d.y, years = 0.25f + 9.75f * d.z;
  const auto deviation = volatility * fv::sqrt(years), present = strike * fv::exp(-rate * years);
  const auto d1 = (fv::log(spot / strike) + drift * years) / deviation;
  const auto call = spot * cdf(d1) - present * cdf(d1 - deviation);
  return std::pair{call, call - spot + present};
}

auto stats(const Data& d) {
  const auto difference = d.x - d.y;
  return std::tuple{fv::sum(difference), fv::sum(fv::square(difference)), fv::min(difference),
                    fv::max(difference)};
}

auto softmax(const Data& d) {
  const auto weights = fv::exp(d.x - fv::max(d.x));
  return weights / fv::sum(weights);
}

auto histogram(float scale) {
  return [=](const Data& d) { return fv::bincount(fv::cast<int>(d.x * d.y * scale), bins); };
}

auto rows(Index wanted_width) {
  return [=](const Data& d) {
    const Index width = std::min(wanted_width, d.n);
    return fv::reduce_segments(fv::slice(d.x, 0, d.n / width * width), width, 0.0f, std::plus<>{});
  };
}

auto nbody(const Data& d) {
  const auto x = fv::slice(d.x, 0, d.bodies), y = fv::slice(d.y, 0, d.bodies);
  const auto z = fv::slice(d.z, 0, d.bodies), mass = fv::slice(d.w, 0, d.bodies);
  const auto [ax, ay, az] = fv::unzip(fv::map(x, y, z, [&](auto px, auto py, auto pz) {
    return fv::fold(0, d.bodies, std::tuple{0.0f, 0.0f, 0.0f}, [&](auto total, auto j) {
      const auto dx = x[j] - px, dy = y[j] - py, dz = z[j] - pz;
      const auto squared = dx * dx + dy * dy + dz * dz + softening;
      const auto factor = mass[j] / (squared * fv::sqrt(squared));
      const auto [sx, sy, sz] = total;
      return std::tuple{sx + dx * factor, sy + dy * factor, sz + dz * factor};
    });
  }));
  const auto count = static_cast<float>(d.bodies);
  return std::tuple{ax / count, ay / count, az / count};
}

// The points inside the circle: four times their share is pi.
auto pi(const Data& d) {
  fv::Rng rng(7);
  const auto x = rng.uniform<float>(d.n), y = rng.uniform<float>(d.n);
  return fv::count(x * x + y * y < 1);
}

fv::Expr<float> layer_norm(const fv::Expr<float>& x, const fv::Axis& axis) {
  return (x - fv::mean(x, axis, fv::keepdims)) *
         fv::rsqrt(fv::variance(x, axis, fv::keepdims) + norm_epsilon);
}

fv::Expr<float> stencil(const fv::Expr<float>& u) {
  const auto in = fv::range(1, -1), low = fv::range(0, -2), high = fv::range(2, fv::none);
  return fv::update(u, fv::at(in, in), (u(low, in) + u(high, in) + u(in, low) + u(in, high)) * 0.25f);
}

Workload on_matrix(const Matrix& m, Index n) {
  const auto of = [&](double bytes, Tolerance tolerance, auto build) {
    return define(m.name.c_str(), bytes * m.count() / static_cast<double>(n), tolerance, [=](const Data& d) {
      return build(fv::reshape(fv::slice(d.x, 0, m.count()), {m.rows, m.width}), fv::slice(d.y, 0, m.width));
    });
  };
  using X = const fv::Expr<float>&;
  const Tolerance exact, rounded{1e-4}, centred{1e-4, 1e-3};
  switch (m.task) {
    case Task::Bias: return of(8, exact, [](X x, X y) { return x + y; });
    case Task::Softmax: return of(8, rounded, [](X x, X) { return fv::softmax(x, fv::axis(1)); });
    case Task::LayerNorm: return of(8, centred, [](X x, X y) { return layer_norm(x, fv::axis(1)) * y; });
    case Task::ColumnSums: return of(4, rounded, [](X x, X) { return fv::sum(x, fv::axis(0)); });
    case Task::Standardise: return of(12, centred, [](X x, X) { return layer_norm(x, fv::axis(0)); });
    case Task::Stencil: return of(8, rounded, [](X x, X) { return stencil(x); });
    case Task::Transpose: return of(8, exact, [](X x, X) { return fv::transpose(x); });
    case Task::RowArgmax: return of(4, exact, [](X x, X) { return fv::argmax(x, fv::axis(1)); });
    case Task::RowSort: break;
  }
  return of(0, exact, [](X x, X) { return fv::sort(x, fv::axis(1)); });
}

fv::Expr<float> matrix_in(const fv::Expr<float>& x, Index rows, Index columns, Index first = 0) {
  return fv::reshape(fv::slice(x, first, first + rows * columns), {rows, columns});
}

fv::Expr<float> logistic_step(const fv::Expr<float>& samples, const fv::Expr<float>& labels,
                              const fv::Expr<float>& weights) {
  const auto loss = [&](const auto& own) {
    const auto score = fv::matmul(samples, own);
    return fv::mean(fv::log1p(fv::exp(score)) - labels * score);
  };
  return weights - learning_rate * fv::grad(loss, weights);
}

fv::Expr<float> gpt2_block(const Data& d) {
  const ModelSizes size(d.n);
  const Index width = size.width;
  Index used = 0;
  const auto affine = [&](Index rows, Index columns) {
    return layers::Block::Affine{
        matrix_in(d.parameters, rows, columns, std::exchange(used, used + rows * columns)),
        fv::slice(d.y, 0, columns)};
  };
  const layers::Block::Affine norm{fv::slice(d.y, 0, width), fv::slice(d.y, 0, width)};
  const layers::Block block{norm,      affine(width, 3 * width), affine(width, width),
                            norm,      affine(width, 4 * width), affine(4 * width, width),
                            size.heads};
  const auto x = matrix_in(d.x, size.tokens, width), all = block.queries_keys_values(x);
  return block.finish(
      x, layers::causal_attention(block.part(all, 0), block.part(all, 1), block.part(all, 2), 0));
}

std::vector<Workload> with_products(Index n) {
  const ModelSizes size(n);
  const double bytes = 4.0 * size.samples * size.features / static_cast<double>(n);
  const auto samples = [=](const Data& d) { return matrix_in(d.x, size.samples, size.features); };
  const Tolerance summed{1e-4};
  return {define("matmul", 0, summed,
                 [=](const Data& d) {
                   return fv::matmul(matrix_in(d.x, size.tokens, size.width),
                                     matrix_in(d.y, size.width, 3 * size.width));
                 }),
          define("matrix_vector", bytes, summed,
                 [=](const Data& d) { return fv::matmul(samples(d), fv::slice(d.y, 0, size.features)); }),
          define("vector_matrix", bytes, {1e-3},
                 [=](const Data& d) { return fv::matmul(fv::slice(d.y, 0, size.samples), samples(d)); }),
          define("logistic", 2 * bytes, {1e-4, 1e-5},
                 [=](const Data& d) {
                   return logistic_step(samples(d), fv::slice(d.y, 0, size.samples),
                                        fv::slice(d.parameters, 0, size.features));
                 }),
          define("gpt2_block", 0, {1e-4, 1e-3}, gpt2_block)};
}

std::vector<Workload> on_keys() {
  const auto keyed = [](const char* name, auto build) {
    return define(name, 0, {1e-13}, [=](const Data& d) { return build(d.keyed()); });
  };
  using K = const KeyedData&;
  return {
      keyed("search", [](K k) { return fv::lower_bound(k.offer_part, fv::head(k.line_part, k.needles)); }),
      keyed("sort_two_bytes", [](K k) { return fv::unzip(fv::sort(fv::zip(k.first_byte, k.second_byte))); }),
      keyed("sort_two_ints", [](K k) { return fv::unzip(fv::sort(fv::zip(k.line_part, k.line_supplier))); }),
      keyed("top_10", [](K k) { return fv::top_k(k.tables.l_extendedprice, 10); }),
      keyed("tpch_q1", [](K k) { return fv::unzip(tpch::q1(k.tables)); }),
      keyed("tpch_q3", [](K k) { return fv::unzip(tpch::q3(k.tables)); }),
      keyed("join", [](K k) {
        return fv::inner_join(fv::zip(k.line_part, k.line_supplier), fv::zip(k.offer_part, k.offer_supplier));
      })};
}

}  // namespace

std::vector<Workload> workloads(Index n) {
  // Peers group their sums otherwise, have their own math functions and draw other random numbers.
  const Tolerance exact, rounded{1e-5}, summed{1e-4};
  const Tolerance cancelling{1e-4, 1e-5 * std::sqrt(n)}, five_sigma{0, 3 * std::sqrt(n)};
  std::vector<Workload> all{
      define("triad", 12, rounded, [](const Data& d) { return 2.5f * d.x + d.y; }),
      define("black_scholes", 20, {0, 2e-4}, black_scholes),
      define("sum", 4, summed, [](const Data& d) { return fv::sum(d.x); }),
      define("stats", 8, cancelling, stats),
      define("softmax", 12, summed, softmax),
      define("query", 16, summed,
             [](const Data& d) {
               return fv::sum(fv::filter(d.w * d.y, d.x < 0.5f && d.y > 0.2f && d.z < 0.7f));
             }),
      define("scan", 8, summed, [](const Data& d) { return fv::inclusive_scan(d.x); }),
      define("drawdown", 4, exact,
             [](const Data& d) { return fv::max(fv::inclusive_scan(d.x, fv::maximum) - d.x); }),
      define("filter", 10, exact, [](const Data& d) { return fv::filter(d.x * d.y, d.x > 0.5f); }),
      define("histogram", 8, exact, histogram(even_scale)),
      define("histogram_hot", 8, exact, histogram(hot_scale)),
      define("reduce_by_key", 12 + 8.0 / 37, rounded,
             [](const Data& d) { return fv::reduce_by_key(d.runs, d.x * d.y); }),
      define("segments_even", 4 + 12.0 / 128, rounded,
             [](const Data& d) { return fv::reduce_segments(d.x, d.even_offsets, 0.0f, std::plus<>{}); }),
      define("segments_skewed", 4 + 12.0 / 128, summed,
             [](const Data& d) { return fv::reduce_segments(d.x, d.skewed_offsets, 0.0f, std::plus<>{}); }),
      define("rows_3", 4 + 4.0 / 3, rounded, rows(3)),
      define("rows_1000", 4, summed, rows(1000)),
      define("rows_10m", 4, summed, rows(10'000'000)),
      define("sort", 0, exact, [](const Data& d) { return fv::sort(d.bits); }),
      define("sort_pairs", 0, exact, [](const Data& d) { return fv::sort_by_key(d.small, d.x); }),
      define("sort_comparator", 0, exact,
             [](const Data& d) {
               return fv::sort(d.bits,
                               [](auto a, auto b) { return (a & compared_bits) < (b & compared_bits); });
             }),
      define("merge", 8, exact, [](const Data& d) { return fv::merge(d.left, d.right); }),
      define("nbody", 0, {1e-4, 1e-4}, nbody),
      define("pi", 0, five_sigma, pi),
  };
  for (const Matrix& matrix : matrices(n)) all.push_back(on_matrix(matrix, n));
  for (Workload& workload : with_products(n)) all.push_back(std::move(workload));
  for (Workload& workload : on_keys()) all.push_back(std::move(workload));
  return all;
}

std::vector<std::string> sources_of(const fv::Plan& plan) {
  std::vector<std::string> sources;
  for (std::size_t i = 0; i < plan.kernel_count(); ++i) {
    const std::string parts = plan.source(i);
    for (std::size_t begin = 0, end = 0; end != std::string::npos; begin = end) {
      end = parts.find("// Part ", begin + 1);
      sources.push_back(parts.substr(begin, end - begin));
    }
  }
  return sources;
}

}  // namespace bench
