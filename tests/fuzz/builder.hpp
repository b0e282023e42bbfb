#pragma once

// Builds a random program three ways at once: as expressions, as the host's model of them, and as text.

#include <fmt/core.h>

#include <deque>
#include <random>

#include "array.hpp"

namespace fuzz {

struct Value {
  std::string name;
  Array lazy;
  Cells cells;
  /// A fault lies somewhere below that may be reported, though no cell has it.
  bool tainted = false;

  int type() const { return lazy.type(); }
  const Element& element() const { return element_of(type()); }
  Index size() const { return std::ssize(cells); }
  bool clean() const { return !tainted && !any_fault(cells); }
  template <class T>
  const Expr<T>& as() const {
    return lazy.as<T>();
  }
};

std::vector<Array> arrays_of(const std::vector<Value>& values);
/// With commas between them.
std::string names_of(const std::vector<Value>& values);

/// Whether a step leaves discarded faults sure to be dropped.
enum class Flow { ElementWise, Across };

class Builder {
 public:
  Builder(Index length, bool executes) : length_(length), executes_(executes) {}

  /// Adds the step that `seed` stands for. No step draws on another's seed, so any can be left out.
  void add_step(std::uint64_t seed);
  /// Adds a last step of about `width` results or fields, and gives the values that it wants evaluated.
  std::vector<Value> add_wide_step(std::uint64_t seed, Index width);
  const std::deque<Value>& values() const { return values_; }
  const std::vector<Array>& inputs() const { return inputs_; }
  const std::string& listing() const { return listing_; }

  // For rules

  bool executes() const { return executes_; }
  Index length() const { return length_; }
  Index between(Index low, Index high);
  bool one_in(Index n) { return between(1, n) == 1; }
  int random_type(unsigned families);
  Cell random_cell(int type);
  /// Associative, and exact in any grouping.
  Combiner random_combiner(const Element& element, bool commutative = false);
  Cell random_init(int type, Combiner op);
  Sorter random_sorter(const Element& element);

  /// A recent value of one of `families`, or new data.
  const Value& pick(unsigned families);
  /// A value of this type and length, old or new.
  const Value& partner(int type, Index length);
  /// The same, with no fault below it.
  const Value& clean_partner(int type, Index length);
  /// Floats so small and whole that `float` adds them exactly in any grouping, though 16 bits cannot.
  const Value& addends(int type, Index length);
  const Value& fresh(int type, Index length);
  const Value& stored(int type, Cells cells);
  /// Stored ints in [low, high].
  const Value& stored_between(Index length, Index low, Index high);
  /// Ints that come in runs.
  const Value& keys(Index length);

  /// Rounds `cells` to the type of `lazy`.
  const Value& emit(const std::string& code, Array lazy, Cells cells, Flow flow);
  void note(const std::string& line) { listing_ += line + '\n'; }

 private:
  const Value& use(const Value& value);

  Index length_;
  bool executes_;
  std::mt19937_64 random_;
  std::deque<Value> values_;
  std::vector<Array> inputs_;
  std::vector<const Value*> used_;
  std::string listing_;
};

template <class Function>
Cells cells_from(Index n, Function f) {
  Cells cells;
  for (Index i = 0; i < n; ++i) cells.push_back(f(i));
  return cells;
}

inline Cell cell_of(Index value) { return {static_cast<Number>(value)}; }
inline Index index_of(const Cell& cell) { return static_cast<Index>(cell.first); }

/// Each adds one step, or nothing if its operands do not suit it.
using Rule = void (*)(Builder&);
std::vector<Rule> elementwise_rules();
std::vector<Rule> rearranging_rules();
std::vector<Rule> combining_rules();
std::vector<Rule> ordering_rules();
std::vector<Rule> keyed_rules();
std::vector<Rule> math_rules();
std::vector<Rule> masked_loop_rules();
std::vector<Rule> shaped_rules();
std::vector<Value> wide_step(Builder& b, Index width);

}  // namespace fuzz
