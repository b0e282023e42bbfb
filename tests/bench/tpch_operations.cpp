// A top 10 and a join on two columns, on TPC-H's tables, for beside_duckdb.py.

#include "tpch_report.hpp"

namespace {

void run_operations(example::Arguments& arguments) {
  const std::filesystem::path folder = arguments.text("FOLDER");
  const fv::Index runs = arguments.number("RUNS", 1, 0, 1000);
  arguments.finish();
  const auto column = [&](const std::string& name) {
    return fv::load_npy<tpch::Whole>(folder / (name + ".npy"));
  };
  const auto lines = fv::zip(column("l_partkey"), column("l_suppkey"));
  const auto offers = fv::zip(column("ps_partkey"), column("ps_suppkey"));

  const auto top_10 = [](const tpch::Tables& t) { return fv::zip(fv::top_k(t.l_extendedprice, 10).first); };
  const auto join = [&](const tpch::Tables&) {
    const auto [line, offer] = fv::inner_join(lines, offers);
    return fv::zip(fv::sum(line), fv::sum(offer));
  };
  const tpch::Tables tables = tpch::load(folder);
  report("Top10", top_10, tables, arguments, runs);
  report("Join", join, tables, arguments, runs);
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "tpch_operations", "FOLDER [RUNS]", run_operations);
}
