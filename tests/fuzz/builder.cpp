#include "builder.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace fuzz {
namespace {

const std::vector<Rule>& all_rules() {
  static const std::vector<Rule> rules = [] {
    std::vector<Rule> all;
    // Element-wise steps count twice, since fusion is about what lies between the others.
    for (const auto& group :
         {elementwise_rules(), elementwise_rules(), rearranging_rules(), combining_rules(), ordering_rules(),
          keyed_rules(), math_rules(), masked_loop_rules(), shaped_rules()}) {
      all.insert(all.end(), group.begin(), group.end());
    }
    return all;
  }();
  return rules;
}

}  // namespace

std::vector<Array> arrays_of(const std::vector<Value>& values) {
  std::vector<Array> arrays(values.size());
  std::transform(values.begin(), values.end(), arrays.begin(), [](const Value& value) { return value.lazy; });
  return arrays;
}

std::string names_of(const std::vector<Value>& values) {
  std::string names;
  for (const Value& value : values) names += (names.empty() ? "" : ", ") + value.name;
  return names;
}

void Builder::add_step(std::uint64_t seed) {
  random_.seed(seed);
  used_.clear();
  all_rules()[between(0, std::ssize(all_rules()) - 1)](*this);
}

std::vector<Value> Builder::add_wide_step(std::uint64_t seed, Index width) {
  random_.seed(seed);
  used_.clear();
  return wide_step(*this, width);
}

// Not a std:: distribution, whose results differ between standard libraries.
Index Builder::between(Index low, Index high) {
  return low + static_cast<Index>(random_() % static_cast<std::uint64_t>(high - low + 1));
}

int Builder::random_type(unsigned families) {
  while (true) {
    const auto type = static_cast<int>(between(0, Types::count - 1));
    if (element_of(type).in(families)) return type;
  }
}

Cell Builder::random_cell(int type) {
  const Element& element = element_of(type);
  const auto number = [&]() -> Number {
    if (element.family == Record) return static_cast<Number>(between(-3, 3));
    if (element.round == nullptr) {
      if (one_in(16)) return wrapped(element, (__int128{1} << (element.bits - 1)) - between(0, 1));
      return wrapped(element, one_in(8) ? static_cast<Index>(random_()) : between(-4, 20));
    }
    constexpr std::array<Number, 6> edges{NAN, HUGE_VAL, -HUGE_VAL, -0.0, 0x1p-20, 3e9};
    const bool edge = one_in(std::max(length_, Index{8}));
    return element.round(edge ? edges[between(0, 5)] : static_cast<Number>(between(-300, 300)) / 10);
  };
  return {number(), element.in(Complex | Record) ? number() : 0};
}

Combiner Builder::random_combiner(const Element& element, bool commutative) {
  std::vector<Combiner> choices;
  if (!commutative) choices = {Combiner::Earlier, Combiner::Later};
  if (element.in(ordered)) choices.push_back(Combiner::Maximum);
  if (element.in(integers))
    choices.insert(choices.end(), {Combiner::Add, Combiner::Xor, Combiner::AddAndOne});
  return choices[between(0, std::ssize(choices) - 1)];
}

Cell Builder::random_init(int type, Combiner op) {
  return op == Combiner::FloatSum ? cell_of(between(-9, 9)) : random_cell(type);
}

Sorter Builder::random_sorter(const Element& element) {
  return static_cast<Sorter>(between(0, element.in(integers) ? 2 : 1));
}

const Value& Builder::use(const Value& value) {
  used_.push_back(&value);
  return value;
}

const Value& Builder::pick(unsigned families) {
  // Most steps build on the one before, or few would reach the result.
  for (auto value = values_.rbegin(); value != values_.rend(); ++value) {
    if (value->element().in(families) && value->size() <= 4 * length_ + 64 && !one_in(6)) return use(*value);
  }
  return partner(random_type(families), length_);
}

const Value& Builder::partner(int type, Index length) {
  for (auto value = values_.rbegin(); value != values_.rend(); ++value) {
    if (value->type() == type && value->size() == length && one_in(2)) return use(*value);
  }
  return fresh(type, length);
}

const Value& Builder::clean_partner(int type, Index length) {
  for (auto value = values_.rbegin(); value != values_.rend(); ++value) {
    if (value->type() == type && value->size() == length && value->clean() && one_in(2)) return use(*value);
  }
  return fresh(type, length);
}

const Value& Builder::addends(int type, Index length) {
  const Value& x = clean_partner(type_number<int>, length);
  return emit(fmt::format("cast<{}>(({} & 31) - 4)", element_of(type).name, x.name),
              with_type<Float>(type, [&]<class T>() { return fv::cast<T>((x.as<int>() & 31) - 4); }),
              cells_from(length, [&](Index i) { return cell_of((index_of(x.cells[i]) & 31) - 4); }),
              Flow::ElementWise);
}

const Value& Builder::fresh(int type, Index length) {
  return stored(type, cells_from(length, [&](Index) { return random_cell(type); }));
}

const Value& Builder::stored(int type, Cells cells) {
  constexpr std::size_t most_listed = 24;
  const Index skipped = one_in(4) ? between(1, 5) : 0;
  std::string elements;
  for (std::size_t i = 0; i < std::min(cells.size(), most_listed); ++i) {
    elements += (i == 0 ? "" : ", ") + text(element_of(type), cells[i]);
  }
  const std::string name = fmt::format("v{}", values_.size());
  note(fmt::format("Vector<{}> {}{{{}{}}};  // {} elements, stored from offset {}", element_of(type).name,
                   name, elements, cells.size() > most_listed ? ", ..." : "", cells.size(), skipped));
  Array lazy = upload(type, cells, skipped);
  inputs_.push_back(lazy);
  return use(values_.emplace_back(Value{name, std::move(lazy), std::move(cells)}));
}

const Value& Builder::stored_between(Index length, Index low, Index high) {
  return stored(type_number<int>, cells_from(length, [&](Index) { return cell_of(between(low, high)); }));
}

const Value& Builder::keys(Index length) {
  if (one_in(3)) return partner(type_number<int>, length);
  const Index run = one_in(2) ? 3 : length / 2 + 1;
  Index key = 0;
  return stored(type_number<int>,
                cells_from(length, [&](Index) { return cell_of(key += one_in(run) ? 1 : 0); }));
}

const Value& Builder::emit(const std::string& code, Array lazy, Cells cells, Flow flow) {
  const bool tainted = std::any_of(used_.begin(), used_.end(), [flow](const Value* operand) {
    return flow == Flow::Across ? !operand->clean() : operand->tainted;
  });
  const std::string name = fmt::format("v{}", values_.size());
  note(fmt::format("auto {} = {};", name, code));
  if (const Element& element = element_of(lazy.type()); element.in(Float)) {
    for (Cell& cell : cells) cell.first = element.round(cell.first);
  }
  return use(values_.emplace_back(Value{name, std::move(lazy), std::move(cells), tainted}));
}

}  // namespace fuzz
