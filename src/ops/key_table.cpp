#include "ops/key_table.hpp"

#include <algorithm>
#include <bit>
#include <random>

#include "graph/derivative.hpp"
#include "graph/draft.hpp"
#include "graph/trace.hpp"
#include "ops/elementwise.hpp"
#include "ops/key_codes.hpp"
#include "ops/writes.hpp"

namespace fusevec::ops {
namespace {

// For each key that is expected.
constexpr Index homes_per_key = 3, cells_by_value_per_key = 4;
// A table that stays within a cache is sparser, so that a search seldom meets another key.
constexpr Index cached_cells = Index{1} << 20, cached_cells_per_key = 16;
// After the last home, so that no search need wrap round. At this load, no run of full cells is so long.
constexpr Index spare_cells = 512;
constexpr std::size_t most_fields_by_value = 4;
// Below it, a table has fewer than 2^32 homes.
constexpr Index rows_of_short_table = most_u32_positions / 8;

Ref u64(std::uint64_t value) { return make_literal(Type::U64, value); }

/// That the number of rows takes, as an I64.
Ref bits_for_rows(const Length& rows) {
  if (!rows.device) return integer_argument(std::bit_width(static_cast<std::uint64_t>(rows.bound)));
  return integer_literal(64) - convert(operation(Op::CountlZero, length_value(rows)), Type::I64);
}

Ref cells_for(const Ref& keys, Index per_key) {
  return larger(keys * integer_literal(per_key),
                smaller(keys * integer_literal(cached_cells_per_key), integer_literal(cached_cells)));
}

// No result depends on it, and no input can then be made to collide. Its name keeps it out of plans.
Ref process_seed() {
  static const std::uint64_t seed = std::uint64_t{std::random_device()()} << 32 | std::random_device()();
  Draft named = draft_copy(node(make_argument(Type::U64, seed)));
  named->name = std::make_shared<const std::string>("seed");
  return Ref(named.release());
}

/// HyperLogLog, whose error has a deviation of 3%. A quarter is added, and few keys count as about 900.
Ref estimate_keys(const Ref& hash, const Ref& mask, const Length& rows, std::string_view name) {
  constexpr int register_bits = 10, registers = 1 << register_bits;
  const Writes writes{rows,
                      {.bound = registers},
                      convert(shifted_right(hash, 64 - register_bits), Type::I64),
                      mask,
                      length_value(rows)};
  const Ref zeros =
      convert(operation(Op::CountlZero, shifted_left(hash, register_bits) | u64(1)), Type::I32) +
      integer_literal(1, Type::I32);
  const Ref most_zeros = convert(writes.into_zeros(zeros, ScatterOp::Maximum), Type::U64);
  const Ref total =
      reduce_by(Op::Add, f64(1) / convert(operation(Op::ShiftLeft, u64(1), most_zeros), Type::F64), name);
  return convert(f64(1.25 * 0.72 * registers * registers) / total, Type::I64);
}

}  // namespace

KeyTable::KeyTable(Fields keys, const Ref& mask, Size size, std::string_view name)
    : keys_(for_fields(std::move(keys), without_derivative)),
      name_(name),
      by_value_(bool_literal(false)),
      seed_(process_seed()) {
  const Length rows = length_of(keys_.front());
  const Ref wanted = make_broadcast(mask ? mask : bool_literal(true), rows, name);
  int bits = 0;
  for (const Ref& field : keys_) bits += code_bits(type_of(field));
  const bool all_integers =
      std::ranges::none_of(keys_, [](const Ref& field) { return is_float(type_of(field)); });
  const Index values = Index{1} << std::min(bits, 48);
  most_keys_ = std::min(rows.bound, values);

  const Ref row_bits = bits_for_rows(rows);
  Length cells{.bound = values + 1};
  if (all_integers && (bits <= 8 || (bits <= 16 && rows.bound >= values / cells_by_value_per_key))) {
    by_value_ = bool_literal(true);
  } else {
    const bool estimates = size == Size::ByKeys && rows.bound > few_rows;
    // The hash of one word is one to one. With enough homes, a home gives the bits of it that a tag lacks.
    home_tells_key_ = bits <= 64 && !estimates && rows.bound < rows_of_short_table;
    cells = choose_homes(wanted, row_bits, estimates, all_integers && keys_.size() <= most_fields_by_value);
  }
  const bool narrow = counter_type(rows) == Type::I32 && !(home_tells_key_ && bits > 32);
  row_bits_ = convert(row_bits, narrow ? Type::U32 : Type::U64);
  insert_rows(cells, wanted);
}

/// Gives the length of the table.
Length KeyTable::choose_homes(const Ref& mask, const Ref& row_bits, bool estimates, bool may_go_by_value) {
  const Length rows = length_of(keys_.front());
  Ref expected = length_value(rows);
  if (estimates) {
    const Ref hash = hash_of(PackedKeys(keys_for(Pass::Measure)).words(), seed_);
    expected = smaller(expected, estimate_keys(hash, mask, rows, name_));
  }
  Ref homes = cells_for(expected, homes_per_key) + integer_literal(1);
  if (home_tells_key_) homes = larger(homes, operation(Op::ShiftLeft, integer_literal(2), row_bits));
  if (may_go_by_value) {
    const Ref room = cells_for(expected, cells_by_value_per_key) + integer_literal(spare_cells);
    const Ref combinations = measure_ranges(mask);
    by_value_ = at_most(combinations, convert(room, Type::F64));
    homes = choose(by_value_, convert(combinations, Type::I64), homes);
  }
  homes_ = convert(homes, Type::U64);

  const Index per_key = home_tells_key_ || may_go_by_value ? cells_by_value_per_key : homes_per_key;
  const Index most_homes = host_integer(cells_for(integer_literal(rows.bound), per_key)).value_or(max_length);
  const Index bound = std::min(most_homes + 2 * spare_cells, max_length);
  if (!estimates && !rows.device) return {.bound = bound};
  return bounded_length(homes + integer_literal(spare_cells),
                        std::max(bound, estimates ? loose_bound + 1 : 0), true);
}

void KeyTable::insert_rows(const Length& cells, const Ref& mask) {
  const Length rows = length_of(keys_.front());
  const Type type = type_of(row_bits_);
  row_mask_ = operation(Op::ShiftLeft, make_literal(type, 1), row_bits_) - make_literal(type, 1);
  const Home home = home_of(keys_for(Pass::Insert));
  const Ref contents = home.tag | (convert(make_position(rows), type) + make_literal(type, 1));
  const Trace trace;
  const Ref own = trace.parameter(type), other = trace.parameter(type);
  const auto own_key = [&](const Ref& when) { return read(keys_, row_in(own), when, AtMostOnce); };
  const Ref same = negation(has_other_key(other, holds_hashed_key(other), own & tag_mask(), own_key));
  cells_ = make_insert(trace, cells, home.cell, contents, mask, own, other, same);
}

/// Gives how many keys the ranges have room for, as an F64.
Ref KeyTable::measure_ranges(const Ref& mask) {
  Ref combinations = f64(1);
  for (const Ref& field : keys_for(Pass::Measure)) {
    const auto extreme = [&](Op op) {
      const Ref code = code_of(field), none = integer_literal(op == Op::Minimum ? -1 : 0, type_of(code));
      return convert(reduce_by(op, choose(mask, code, none), name_), Type::U64);
    };
    lows_.push_back(extreme(Op::Minimum));
    const Ref width = larger(extreme(Op::Maximum), lows_.back()) - lows_.back();
    spans_.push_back(width + u64(1));
    combinations = combinations * (convert(width, Type::F64) + f64(1));
  }
  return combinations;
}

KeyTable::Home KeyTable::home_of(const Fields& key) const {
  const Fields words = PackedKeys(key).words();
  const Ref no_tag = zero_literal(type_of(row_mask_));
  if (!homes_) return {convert(words.front(), Type::I64), no_tag};
  const bool narrow = home_tells_key_ && type_of(row_mask_) == Type::U32;
  const Ref hash = hash_of(words, narrow ? convert(seed_, Type::U32) : seed_);
  const Ref high_half = narrow ? convert(hash, Type::U64) : shifted_right(hash, 32);
  // A product of halves runs in the CPU's vectors.
  const Ref scaled = length_of(keys_.front()).bound < rows_of_short_table
                         ? shifted_right(high_half * homes_, 32)
                         : operation(Op::MultiplyHigh, hash, homes_);
  Home hashed{convert(scaled, Type::I64),
              operation(Op::ShiftLeft, convert(hash, type_of(row_mask_)), row_bits_) & tag_mask()};
  if (lows_.empty()) return hashed;

  Ref cell, inside;
  for (std::size_t k = 0; k < key.size(); ++k) {
    const Ref offset = convert(code_of(key[k]), Type::U64) - lows_[k];
    cell = cell ? cell * spans_[k] + offset : offset;
    inside = inside ? inside & below(offset, spans_[k]) : below(offset, spans_[k]);
  }
  return {choose(by_value_, convert(choose(inside, cell, homes_), Type::I64), hashed.cell),
          choose(by_value_, no_tag, hashed.tag)};
}

/// `insert` sets the top bit of a cell that is not its key's home.
Ref KeyTable::tag_mask() const { return flipped(row_mask_ | top_bit_of(type_of(row_mask_))); }

Ref KeyTable::row_in(const Ref& contents) const {
  return convert(contents & row_mask_, Type::I64) - integer_literal(1);
}

Ref KeyTable::holds_hashed_key(const Ref& contents) const {
  return and_then(negation(by_value_), differs(contents, zero_literal(type_of(contents))));
}

/// Whether a cell that is `in_doubt` is for another key. `key` need only give that where its argument holds.
Ref KeyTable::has_other_key(const Ref& contents, const Ref& in_doubt, const Ref& tag,
                            const std::function<Fields(const Ref&)>& key) const {
  if (!homes_) return bool_literal(false);
  const Ref may_match = in_doubt & equals(contents & tag_mask(), tag);
  const Fields held = read(keys_, row_in(contents), may_match, AtMostOnce);
  return and_then(in_doubt, negation(may_match & same_words(PackedKeys(key(may_match)).words(),
                                                            PackedKeys(held).words())));
}

KeyTable::Found KeyTable::find(const Fields& key) const {
  const Home home = home_of(key);
  const Ref always = bool_literal(true);
  Found first{home.cell, make_read(cells_, home.cell, always)};
  if (!homes_) return first;
  const Trace trace;
  const Ref cell = trace.parameter(Type::I64), contents = trace.parameter(type_of(cells_)),
            at_home = trace.parameter(Type::Bool), next = cell + integer_literal(1);
  Ref in_doubt = holds_hashed_key(contents);
  if (home_tells_key_) {
    const Ref is_own = at_home & equals(contents & flipped(row_mask_), home.tag);
    in_doubt = and_then(in_doubt, negation(is_own));
  }
  const Ref goes_on = has_other_key(contents, in_doubt, home.tag, [&](const Ref&) { return key; });
  const Fields last =
      make_loop(trace, {first.cell, first.contents, always}, {cell, contents, at_home}, goes_on,
                {next, make_read(cells_, next, always), bool_literal(false)}, name_, Brief);
  return {last[0], last[1]};
}

Ref KeyTable::first_rows(const Fields& keys) const {
  const Ref rows = at_each(
                       for_fields(keys, without_derivative),
                       [&](const Fields& key) { return Fields{row_in(find(key).contents)}; }, name_)
                       .front();
  return within(rows, {-1, length_of(keys_.front()).bound - 1});
}

Fields KeyTable::keys_for(Pass pass) const {
  return for_fields(keys_, [pass](Ref key) { return make_afresh(std::move(key), static_cast<int>(pass)); });
}

Ref KeyTable::own_cells(Pass pass) const {
  return at_each(
             keys_for(pass), [&](const Fields& key) { return Fields{find(key).cell}; }, name_)
      .front();
}

std::vector<Ref*> KeyTable::parts() {
  std::vector<Ref*> all{&by_value_, &homes_, &row_bits_, &row_mask_, &cells_};
  for (Fields* fields : {&keys_, &lows_, &spans_}) {
    for (Ref& field : *fields) all.push_back(&field);
  }
  return all;
}

}  // namespace fusevec::ops
