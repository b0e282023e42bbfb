#pragma once

// A table with a cell for each distinct key, which holds the first row that has it. Integer keys that lie
// close together have a cell each, by value. Others are hashed, and the kernels decide which as they run.

#include "ops/record.hpp"

namespace fusevec::ops {

class KeyTable {
 public:
  enum class Size : std::uint8_t {
    ByRows,
    ByKeys,  ///< For many rows, a pass before estimates how many keys there are, and the host waits for that.
  };
  /// Up to this many rows, a table by rows is small enough.
  static constexpr Index few_rows = Index{1} << 16;

  /// The arrays have one length. Only the rows where `mask` holds count, if there is one.
  KeyTable(Fields keys, const Ref& mask, Size size, std::string_view name);

  const Fields& keys() const { return keys_; }
  /// How many distinct keys there can be.
  Index most_keys() const { return most_keys_; }
  /// For each cell its row as an I64, or -1.
  Ref rows() const { return row_in(cells_); }

  /// The first row with each of `keys`, or -1. They are single values or arrays, of the table's types.
  Ref first_rows(const Fields& keys) const;
  /// Each walk over the table's own rows has its keys afresh.
  enum class Pass : std::uint8_t { Measure, Insert, Find, FindAgain };
  Fields keys_for(Pass pass) const;
  /// The cell of each of those rows, or an empty one.
  Ref own_cells(Pass pass) const;

  /// All that it refers to, to be replaced by what that evaluates to.
  std::vector<Ref*> parts();

 private:
  struct Home {
    Ref cell;  ///< Where the search for a key starts.
    Ref tag;   ///< Bits of its hash that a cell has above the row, so that other keys are seldom read.
  };
  struct Found {
    Ref cell, contents;
  };

  Length choose_homes(const Ref& mask, const Ref& row_bits, bool estimates, bool may_go_by_value);
  void insert_rows(const Length& cells, const Ref& mask);
  Ref measure_ranges(const Ref& mask);
  Home home_of(const Fields& key) const;
  Ref tag_mask() const;
  Ref row_in(const Ref& contents) const;
  Ref holds_hashed_key(const Ref& contents) const;
  Ref has_other_key(const Ref& contents, const Ref& in_doubt, const Ref& tag,
                    const std::function<Fields(const Ref&)>& key) const;
  Found find(const Fields& key) const;

  Fields keys_;
  std::string_view name_;
  Index most_keys_;
  Ref by_value_;         ///< A single bool; a Literal where the types decide.
  Fields lows_, spans_;  ///< Of each field's codes, as U64s. Empty if the keys are always hashed.
  Ref seed_, homes_;     ///< U64s. There are no homes if the types alone give each key a cell.
  Ref row_bits_, row_mask_;
  bool home_tells_key_ = false;  ///< A key that lies at its home is known by its tag alone.
  Ref cells_;
};

}  // namespace fusevec::ops
