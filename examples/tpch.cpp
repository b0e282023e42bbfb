// Runs five queries of TPC-H, and prints their rows and times. tests/bench/run --tpch makes the real tables,
// and checks the rows against DuckDB's.

#include "tpch_queries.hpp"
#include "tpch_report.hpp"

namespace {

// Nothing checks a sum for overflow, and that of Q1's charges could pass 64 bits soon after this.
constexpr fv::Index most_lines = 200'000'000;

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
