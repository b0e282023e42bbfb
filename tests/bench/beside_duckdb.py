"""Runs fusevec and DuckDB on the same columns of TPC-H, compares their rows, and prints their times."""

import argparse
import math
import os
import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np

Rows = list[tuple[float, ...]]
Columns = dict[str, np.ndarray]

RUNS = 3  # In each round, after one that warms up.
KEY, CENTS, DAY = "{}::BIGINT", "({} * 100)::BIGINT", "({} - DATE '1970-01-01')::INTEGER"
CODE = "(dense_rank() OVER (ORDER BY {}) - 1)::UTINYINT"
TABLES = {
    "customer": {"c_custkey": KEY, "c_mktsegment": CODE},
    "orders": {
        "o_orderkey": KEY, "o_custkey": KEY, "o_totalprice": CENTS, "o_orderdate": DAY,
        "o_shippriority": "{}::INTEGER", "o_orderpriority": CODE,
    },
    "lineitem": {
        "l_orderkey": KEY, "l_quantity": KEY, "l_extendedprice": CENTS, "l_discount": CENTS, "l_tax": CENTS,
        "l_shipdate": DAY, "l_commitdate": DAY, "l_receiptdate": DAY,
        "l_returnflag": "ascii({})::UTINYINT", "l_linestatus": "ascii({})::UTINYINT",
        "l_partkey": KEY, "l_suppkey": KEY,
    },
    "partsupp": {"ps_partkey": KEY, "ps_suppkey": KEY},
}  # fmt: skip

QUERIES = {
    "Q1": """SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice),
               sum(l_extendedprice * (100 - l_discount)), sum(l_extendedprice * (100 - l_discount) * (100 + l_tax)),
               avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
             FROM lineitem WHERE l_shipdate <= 10471 GROUP BY 1, 2 ORDER BY 1, 2""",
    "Q3": """SELECT l_orderkey, sum(l_extendedprice * (100 - l_discount)) AS revenue, o_orderdate, o_shippriority
             FROM customer, orders, lineitem
             WHERE c_mktsegment = 1 AND c_custkey = o_custkey AND l_orderkey = o_orderkey
               AND o_orderdate < 9204 AND l_shipdate > 9204
             GROUP BY 1, 3, 4 ORDER BY revenue DESC, o_orderdate LIMIT 10""",
    "Q4": """SELECT o_orderpriority, count(*) FROM orders
             WHERE o_orderdate >= 8582 AND o_orderdate < 8674
               AND EXISTS (SELECT * FROM lineitem WHERE l_orderkey = o_orderkey AND l_commitdate < l_receiptdate)
             GROUP BY 1 ORDER BY 1""",
    "Q6": """SELECT sum(l_extendedprice * l_discount) FROM lineitem
             WHERE l_shipdate >= 8766 AND l_shipdate < 9131 AND l_discount BETWEEN 5 AND 7 AND l_quantity < 24""",
    "Q18": """SELECT c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity) FROM customer, orders, lineitem
              WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem GROUP BY 1 HAVING sum(l_quantity) > 300)
                AND c_custkey = o_custkey AND o_orderkey = l_orderkey
              GROUP BY 1, 2, 3, 4 ORDER BY o_totalprice DESC, o_orderdate LIMIT 100""",
    "Top10": "SELECT l_extendedprice FROM lineitem ORDER BY 1 DESC LIMIT 10",
    "Join": """SELECT sum(lineitem.rowid), sum(partsupp.rowid) FROM lineitem, partsupp
               WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey""",
}


@dataclass
class Outcome:
    rows: Rows
    cpu: float
    first: float = math.nan


def generate(scale: float, folder: Path, scrambled: bool) -> dict[str, Columns]:
    generator = Path(duckdb.__file__).parent.parent / "bin" / "tpchgen-cli"
    command = [generator, "parquet", f"--scale-factor={scale}", f"--tables={','.join(TABLES)}", "--output-dir", folder]
    subprocess.run(command, check=True, capture_output=True)
    tables = {}
    for table, formulas in TABLES.items():
        selected = ", ".join(f"{formula.format(name)} AS {name}" for name, formula in formulas.items())
        query = f"SELECT {selected} FROM read_parquet(?, file_row_number = true) ORDER BY file_row_number"
        tables[table] = duckdb.execute(query, [str(folder / f"{table}.parquet")]).fetchnumpy()
        for name, column in tables[table].items():
            if scrambled and name.endswith("key"):
                column *= 0x5851F42D4C957F2D  # It is odd, so distinct keys stay so.
            np.save(folder / f"{name}.npy", column)
    return tables


def load_duckdb(tables: dict[str, Columns]) -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"threads": len(os.sched_getaffinity(0))})
    for table, columns in tables.items():
        database.register("given", columns)
        database.execute(f"CREATE TABLE {table} AS FROM given")
    return database


def run_duckdb(database: duckdb.DuckDBPyConnection) -> dict[str, Outcome]:
    outcomes = {}
    for name, query in QUERIES.items():
        rows, times = database.execute(query).fetchall(), []
        for _ in range(RUNS):
            start = time.process_time()
            database.execute(query).fetchall()
            times.append(1e3 * (time.process_time() - start))
        outcomes[name] = Outcome(rows, statistics.median(times))
    return outcomes


def run_fusevec(programs: list[str], folder: Path) -> dict[str, Outcome]:
    environment = os.environ | {"FUSEVEC_CACHE_DIR": str(folder / "kernels"), "FUSEVEC_DEVICE": "cpu"}
    text = "".join(subprocess.check_output([each, folder, str(RUNS)], text=True, env=environment) for each in programs)
    outcomes = {}
    for name, first, cpu, lines in re.findall(r"(\w+): \d+ rows in (\S+) ms.*with (\S+) ms.*\n((?: .*\n)*)", text):
        rows = [
            tuple(int(cell) if cell.lstrip("-").isdigit() else float(cell) for cell in line.split())
            for line in lines.splitlines()
        ]
        outcomes[name] = Outcome(rows, float(cpu), float(first))
    return outcomes


def agree(ours: Rows, theirs: Rows) -> bool:
    """Only a mean may differ, by its rounding."""
    return len(ours) == len(theirs) and all(
        math.isclose(a, b, rel_tol=1e-13) if isinstance(b, float) else a == b
        for own, other in zip(ours, theirs, strict=True)
        for a, b in zip(own, other, strict=True)
    )


def compare(query: str, rounds: list[tuple[Outcome, Outcome]]) -> str:
    for ours, theirs in rounds:
        if not agree(ours.rows, theirs.rows):
            raise SystemExit(f"{query} gives\n{ours.rows}\nand DuckDB gives\n{theirs.rows}")
    own = statistics.median(ours.cpu for ours, _ in rounds)
    other = statistics.median(theirs.cpu for _, theirs in rounds)
    return f"{rounds[0][0].first:.0f} | {own:.3g} | {other:.3g} | {own / other:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs=2, help="the example tpch, and tpch_operations")
    parser.add_argument("--scales", type=float, nargs="+", default=[0.1, 1])
    parser.add_argument("--rounds", type=int, default=7, choices=range(1, 1001), metavar="ROUNDS")
    parser.add_argument("--scrambled", action="store_true", help="spread the keys over 64 bits, so that all are hashed")
    options = parser.parse_args()
    print(f"| Scale | Query | First run, ms | CPU time, ms | DuckDB {duckdb.__version__} | Of DuckDB's |")
    print("| ---: | --- | ---: | ---: | ---: | ---: |")
    for scale in options.scales:
        with tempfile.TemporaryDirectory() as name:
            database = load_duckdb(generate(scale, Path(name), options.scrambled))
            # In turns, so that a change in the machine's speed meets both.
            rounds = [(run_fusevec(options.programs, Path(name)), run_duckdb(database)) for _ in range(options.rounds)]
        for query in QUERIES:
            print(
                f"| {scale:g} | {query} | {compare(query, [(ours[query], theirs[query]) for ours, theirs in rounds])} |"
            )


if __name__ == "__main__":
    main()
