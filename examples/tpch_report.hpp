#pragma once

// Runs a query again and again, and prints its times and rows.

#include <algorithm>
#include <ctime>
#include <iomanip>

#include "example.hpp"
#include "tpch_tables.hpp"

namespace tpch {

template <class... Ts>
void print(const std::tuple<Ts...>& row) {
  std::apply([](const auto&... cells) { ((std::cout << ' ' << +cells), ...); }, row);
  std::cout << '\n';
}

template <class T>
std::vector<T> rows_of(const fv::Expr<T>& rows) {
  return rows.to_host();
}
template <class T>
std::vector<T> rows_of(const fv::Val<T>& row) {
  return {row.get()};
}

inline double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

template <class Query>
void report(const char* name, Query query, const Tables& tables, const example::Arguments& arguments,
            fv::Index runs) {
  const example::Timer first;
  const auto rows = rows_of(query(tables));
  std::cout << std::setprecision(4) << name << ": " << rows.size() << " rows in " << first.milliseconds()
            << " ms";
  std::vector<double> walls, cpus;
  for (fv::Index run = 0; run < runs; ++run) {
    const example::Timer wall;
    const std::clock_t start = std::clock();
    if (rows_of(query(tables)) != rows) throw std::runtime_error("a second run gave other rows");
    cpus.push_back(1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    walls.push_back(wall.milliseconds());
  }
  if (runs != 0)
    std::cout << "; again in " << median(walls) << " ms, with " << median(cpus) << " ms of CPU time";
  std::cout << '\n' << std::setprecision(15);
  for (const auto& row : rows) print(row);
  if (arguments.plan) std::cout << fv::explain(query(tables));
}

}  // namespace tpch
