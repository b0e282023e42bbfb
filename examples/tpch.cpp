// Runs five queries of TPC-H, and prints their rows and times. tests/bench/run --tpch makes the real tables,
// and checks the rows against DuckDB's.

#include <algorithm>
#include <ctime>
#include <iomanip>

#include "example.hpp"
#include "tpch_queries.hpp"

namespace {

// Nothing checks a sum for overflow, and that of Q1's charges could pass 64 bits soon after this.
constexpr fv::Index most_lines = 200'000'000;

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

double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

template <class Query>
void report(const char* name, Query query, const tpch::Tables& tables, const example::Arguments& arguments,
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

void run_queries(example::Arguments& arguments) {
  const std::string source = arguments.text("FOLDER or ORDERS", "150000");
  const fv::Index runs = arguments.number("RUNS", 1, 0, 1000);
  arguments.finish();

  const bool is_count =
      !source.empty() && source.size() < 9 && source.find_first_not_of("0123456789") == std::string::npos;
  const auto store = [](auto& column, const auto& elements) { column = elements; };
  const tpch::Tables tables = is_count ? tpch::made_up(std::stoi(source), store) : tpch::load(source);
  if (tables.l_orderkey.size() > most_lines)
    throw std::runtime_error("more than 200,000,000 line items could overflow a sum");
  report("Q1", tpch::q1, tables, arguments, runs);
  report("Q3", tpch::q3, tables, arguments, runs);
  report("Q4", tpch::q4, tables, arguments, runs);
  report("Q6", tpch::q6, tables, arguments, runs);
  report("Q18", tpch::q18, tables, arguments, runs);
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "tpch", "[FOLDER | ORDERS] [RUNS]", run_queries);
}
