#pragma once

// The workloads on keys, written by hand once over a device's loops. They know what fusevec must find out:
// that Q1 has six groups, that right keys are distinct, and that each line item has an offer. `Device` has:
//   each(count, f)        calls `f(i)` in parallel
//   by_parts(count, f)    calls `f(part, first, end, step)` for each of `parts` shares of the positions
//   sorter(words, count)  gives what sorts them, and where it leaves them
//   claim(cell, value)    atomically replaces a zero, and says whether there was one
//   add(total, value)     adds atomically

#include <cmath>

#include "peers/formulas.hpp"
#include "peers/peer.hpp"

namespace bench {

using Word = unsigned long long;

template <class Device>
struct KeyPeers {
  /// Open addressing, with each key plus one beside its row.
  struct Table {
    struct Cell {
      Word key;
      Index row;
    };

    Table(Setup& setup, int keys)
        : bits(std::ilogb(2.0 * keys + 1) + 1), cells(setup.array<Cell>(1 << bits)) {}

    void clear(const Device& device) const {
      device.each(1 << bits, [own = cells] BENCH_ON_DEVICE(int i) { own[i].key = 0; });
    }
    BENCH_ON_DEVICE int home(Word key) const {
      return static_cast<int>(key * 0x9e3779b97f4a7c15ULL >> (64 - bits));
    }
    BENCH_ON_DEVICE void insert(Word key, Index row) const {
      int cell = home(key);
      while (!Device::claim(&cells[cell].key, key + 1)) cell = (cell + 1) & ((1 << bits) - 1);
      cells[cell].row = row;
    }
    BENCH_ON_DEVICE Index find(Word key) const {
      for (int cell = home(key); cells[cell].key != 0; cell = (cell + 1) & ((1 << bits) - 1)) {
        if (cells[cell].key == key + 1) return cells[cell].row;
      }
      return -1;
    }

    int bits;
    Cell* cells;
  };

  /// Finds the ten greatest of `word_of(i)`, which end at `greatest`.
  struct TopTen {
    TopTen(Setup& setup, const Device& device) : kept(setup.array<Word>(10 * device.parts)) {
      const auto [run, sorted] = device.sorter(setup, kept, 10 * device.parts);
      sort = run;
      greatest = sorted + 10 * device.parts - 1;
    }

    template <class WordOf>
    void find(const Device& device, int count, WordOf word_of) const {
      device.by_parts(count, [word_of, out = kept] BENCH_ON_DEVICE(int part, int first, int end, int step) {
        Word best[10] = {};
        for (int i = first; i < end; i += step) {
          const Word word = word_of(i);
          if (word <= best[0]) continue;
          int place = 0;
          for (; place < 9 && best[place + 1] < word; ++place) best[place] = best[place + 1];
          best[place] = word;
        }
        for (int k = 0; k < 10; ++k) out[10 * part + k] = best[k];
      });
      sort();
    }

    Word* kept;
    const Word* greatest;
    std::function<void()> sort;
  };

  static constexpr int row_bits = 28;
  static constexpr Word last_row = (Word{1} << row_bits) - 1;
  /// Greater for a greater value, and then for an earlier row.
  static BENCH_ON_DEVICE Word ranked(Index value, int row) {
    return Word(value) << row_bits | (last_row - row);
  }
  static BENCH_ON_DEVICE int row_of(Word word) { return static_cast<int>(last_row - (word & last_row)); }
  static BENCH_ON_DEVICE Word both(int first, int second) { return Word(first) << 32 | second; }

  static void search(const Device& device, const KeyInputs& in, Index* out) {
    constexpr int lanes = Device::searches_together;
    device.each((in.needles + lanes - 1) / lanes, [=] BENCH_ON_DEVICE(int group) {
      int low[lanes] = {}, needle[lanes];
      for (int k = 0; k < lanes; ++k) needle[k] = in.line_part[group * lanes + k];
      for (int count = in.offers; count > 1; count -= count / 2) {
        for (int k = 0; k < lanes; ++k)
          low[k] += count / 2 & -int(in.offer_part[low[k] + count / 2 - 1] < needle[k]);
      }
      for (int k = 0; k < lanes; ++k) out[group * lanes + k] = low[k] + (in.offer_part[low[k]] < needle[k]);
    });
  }

  template <class Packed, class T>
  static void pack(const Device& device, int n, const T* first, const T* second, Packed* words) {
    constexpr int bits = 8 * sizeof(T);
    constexpr auto lowest = -(Index{1} << (bits - 1));
    device.each(n, [=] BENCH_ON_DEVICE(int i) {
      words[i] = Packed(first[i] - lowest) << bits | Packed(second[i] - lowest);
    });
  }
  template <class Packed, class T>
  static void unpack(const Device& device, int n, const Packed* words, T* first, T* second) {
    constexpr int bits = 8 * sizeof(T);
    constexpr Packed sign = Packed{1} << (bits - 1);
    device.each(n, [=] BENCH_ON_DEVICE(int i) {
      first[i] = T(words[i] >> bits ^ sign), second[i] = T(words[i] ^ sign);
    });
  }
  template <class Packed, class T>
  static Entry sort_two(Setup& setup, int n, const T* first, const T* second) {
    const Device device(setup);
    auto* words = setup.array<Packed>(n);
    auto *firsts = setup.array<T>(n), *seconds = setup.array<T>(n);
    return {[=, sorter = device.sorter(setup, words, n)] {
              pack(device, n, first, second, words);
              sorter.first();
              unpack(device, n, sorter.second, firsts, seconds);
            },
            {{firsts, n}, {seconds, n}}};
  }

  static void top_10(const Device& device, const KeyInputs& in, const TopTen& top, Index* out) {
    top.find(device, in.lines, [=] BENCH_ON_DEVICE(int i) { return ranked(in.l_extendedprice[i], i); });
    device.each(10, [=, greatest = top.greatest] BENCH_ON_DEVICE(int k) {
      out[10 + k] = row_of(greatest[-k]);
      out[k] = in.l_extendedprice[out[10 + k]];
    });
  }

  static constexpr int q1_groups = 6, q1_sums = 6, q1_columns = 10;
  static void q1(const Device& device, const KeyInputs& in, Word* sums, double* out) {
    device.each(q1_groups * q1_sums, [=] BENCH_ON_DEVICE(int i) { sums[i] = 0; });
    device.by_parts(in.lines, [=] BENCH_ON_DEVICE(int, int first, int end, int step) {
      Index own[q1_groups + 1][q1_sums] = {};
      for (int i = first; i < end; i += step) {
        Index* bin = own[in.l_shipdate[i] <= 10471 ? 2 * in.l_returnflag[i] + in.l_linestatus[i] : q1_groups];
        const Index price = in.l_extendedprice[i], discounted = price * (100 - in.l_discount[i]);
        bin[0] += in.l_quantity[i], bin[1] += price, bin[2] += discounted,
            bin[3] += discounted * (100 + in.l_tax[i]);
        bin[4] += in.l_discount[i], ++bin[5];
      }
      for (int k = 0; k < q1_groups * q1_sums; ++k) Device::add(sums + k, own[k / q1_sums][k % q1_sums]);
    });
    device.each(q1_groups, [=] BENCH_ON_DEVICE(int group) {
      const auto sum = [&](int k) { return static_cast<double>(sums[group * q1_sums + k]); };
      const int flag = group / 2, status = group % 2;
      const double row[] = {double(flag), double(status),  sum(0),          sum(1),          sum(2),
                            sum(3),       sum(0) / sum(5), sum(1) / sum(5), sum(4) / sum(5), sum(5)};
      for (int k = 0; k < q1_columns; ++k) out[k * q1_groups + group] = row[k];
    });
  }

  static void q3(const Device& device, const KeyInputs& in, Table builders, Table orders, Word* revenue,
                 const TopTen& top, Index* out) {
    builders.clear(device);
    orders.clear(device);
    device.each(in.customers, [=] BENCH_ON_DEVICE(int i) {
      if (in.c_mktsegment[i] == 1) builders.insert(in.c_custkey[i], i);
    });
    device.each(in.orders, [=] BENCH_ON_DEVICE(int i) {
      revenue[i] = 0;
      if (in.o_orderdate[i] < 9204 && builders.find(in.o_custkey[i]) >= 0) orders.insert(in.o_orderkey[i], i);
    });
    device.each(in.lines, [=] BENCH_ON_DEVICE(int i) {
      const Index order = in.l_shipdate[i] > 9204 ? orders.find(in.l_orderkey[i]) : -1;
      if (order >= 0) Device::add(revenue + order, in.l_extendedprice[i] * (100 - in.l_discount[i]));
    });
    top.find(device, in.orders, [=] BENCH_ON_DEVICE(int i) { return ranked(revenue[i], i); });
    device.each(10, [=, greatest = top.greatest] BENCH_ON_DEVICE(int k) {
      const int order = row_of(greatest[-k]);
      out[k] = in.o_orderkey[order], out[10 + k] = revenue[order];
      out[20 + k] = in.o_orderdate[order], out[30 + k] = in.o_shippriority[order];
      if (revenue[order] != 0 && (k == 9 || greatest[-k - 1] >> row_bits == 0)) out[40] = k + 1;
      if (k == 0 && revenue[order] == 0) out[40] = 0;
    });
  }

  static void join(const Device& device, const KeyInputs& in, Table offers, Index* lefts, Index* rights) {
    offers.clear(device);
    device.each(in.offers, [=] BENCH_ON_DEVICE(int i) {
      offers.insert(both(in.offer_part[i], in.offer_supplier[i]), i);
    });
    device.each(in.lines, [=] BENCH_ON_DEVICE(int i) {
      lefts[i] = i, rights[i] = offers.find(both(in.line_part[i], in.line_supplier[i]));
    });
  }

  static Peer added_to(Peer peer) {
    const auto add = [&](const char* name, auto prepare) {
      peer.workloads[name] = [=](Setup& setup) -> Entry {
        return prepare(setup, Device(setup), setup.keyed());
      };
    };
    add("search", [](Setup& setup, Device device, KeyInputs in) {
      auto* out = setup.array<Index>(in.needles + Device::searches_together);
      return Entry{[=] { search(device, in, out); }, {{out, in.needles}}};
    });
    add("sort_two_bytes", [](Setup& setup, Device, KeyInputs in) {
      return sort_two<std::uint16_t>(setup, in.lines, in.first_byte, in.second_byte);
    });
    add("sort_two_ints", [](Setup& setup, Device, KeyInputs in) {
      return sort_two<Word>(setup, in.lines, in.line_part, in.line_supplier);
    });
    add("top_10", [](Setup& setup, Device device, KeyInputs in) {
      auto* out = setup.array<Index>(20);
      return Entry{[=, top = TopTen(setup, device)] { top_10(device, in, top, out); },
                   {{out, 10}, {out + 10, 10}}};
    });
    add("tpch_q1", [](Setup& setup, Device device, KeyInputs in) {
      auto* out = setup.array<double>(q1_columns * q1_groups);
      Entry entry{[=, sums = setup.array<Word>(q1_groups * q1_sums)] { q1(device, in, sums, out); }, {}};
      for (int k = 0; k < q1_columns; ++k) entry.results.emplace_back(out + k * q1_groups, q1_groups);
      return entry;
    });
    add("tpch_q3", [](Setup& setup, Device device, KeyInputs in) {
      auto* out = setup.array<Index>(41);
      auto* revenue = setup.array<Word>(in.orders);
      const Table builders(setup, in.customers / 2), orders(setup, in.orders / 4);
      Entry entry{[=, top = TopTen(setup, device)] { q3(device, in, builders, orders, revenue, top, out); },
                  {}};
      for (int k = 0; k < 4; ++k) entry.results.emplace_back(out + 10 * k, 0, out + 40);
      return entry;
    });
    add("join", [](Setup& setup, Device device, KeyInputs in) {
      auto *lefts = setup.array<Index>(in.lines), *rights = setup.array<Index>(in.lines);
      return Entry{[=, offers = Table(setup, in.offers)] { join(device, in, offers, lefts, rights); },
                   {{lefts, in.lines}, {rights, in.lines}}};
    });
    return peer;
  }
};

}  // namespace bench
