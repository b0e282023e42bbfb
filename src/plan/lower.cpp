#include "plan/lower.hpp"

#include <algorithm>

#include "plan/geometry.hpp"
#include "plan/halves.hpp"

namespace fusevec::plan {
namespace {

using graph::ScatterOp;

int field_of(const Term& term, std::size_t k) { return k < term.fields.size() ? term.fields[k] : none; }

/// Sorts and merges write all their results, wanted or not.
int result_slot(const Layout& layout, const Term& term, std::size_t k) {
  const int field = field_of(term, k);
  if (field != none) return layout.slots.of(field);
  return layout.slots.add(layout.program[term.operands[k]].shape.type, term.walked, term.kind());
}

/// Gives each unit of a group its sink.
class Sinks {
 public:
  Sinks(const Layout& layout, const Group& group, int number, Kernel& kernel, Step& step)
      : layout_(layout),
        program_(layout.program),
        group_(group),
        kernel_(kernel),
        step_(step),
        builder_(kernel),
        values_(layout, number, kernel, builder_) {}

  void run() {
    kernel_.length = builder_.constant(Type::I64, 0);
    if (group_.domain != none) {
      const Value length = values_.at_position(program_.domains[group_.domain].length);
      kernel_.length = length.value;
      report(kernel_.final_faults, length.fault);
    }
    for (const int unit : group_.units) {
      if (is_filter(program_[unit]) && layout_.slots.asked(unit) != none) {
        filters_.try_emplace(program_[unit].operands[1], static_cast<int>(filters_.size()));
      }
    }
    kernel_.filters.resize(filters_.size());
    for (const int unit : group_.units) add(unit);
    choose_skeleton();
  }

 private:
  void add(int unit) {
    const Term& term = program_[unit];
    switch (term.kind()) {
      case Kind::Reduce: return add_monoid(term, kernel_.total, {Code::Total});
      case Kind::Scan:
        return add_monoid(term, kernel_.state, {Code::Inclusive, Code::Exclusive, Code::ScanTotal});
      case Kind::ReduceSegments: return add_segments(term);
      case Kind::Count: return add_count(unit);
      case Kind::Compact: return add_compact(unit);
      case Kind::Scatter: return add_scatter(unit);
      case Kind::MergeSort:
      case Kind::Merge: return add_merge(term);
      default: return store(unit);
    }
  }

  static void report(std::vector<Fault>& faults, Fault fault) {
    if (fault && std::find(faults.begin(), faults.end(), fault) == faults.end()) faults.push_back(fault);
  }

  /// The term's value, whose faults count where `mask` holds.
  int consume(int term, int mask = none) {
    const Value value = values_.at_position(term, mask);
    report(kernel_.faults, mask == none ? value.fault : builder_.select(mask, value.fault, {}));
    return value.value;
  }

  int consume_inner(int term) {
    const Value value = values_.at_inner(term);
    kernel_.segments.fault = builder_.first(kernel_.segments.fault, value.fault);
    return value.value;
  }

  int write(int slot, bool scattered, Step::Start start = Step::Start::Fresh, int from = none) {
    step_.writes.push_back({slot, start, from});
    return values_.address(slot, true, scattered);
  }

  void store(int term) {
    const Value value = values_.at_position(term);
    const int slot = layout_.slots.asked(term);
    if (slot == none) return;
    const bool single = program_[term].domain == none;
    std::vector<Store>& stores = single ? kernel_.final_stores : kernel_.stores;
    stores.push_back({write(slot, single), value.value});
    if (const auto [code, number] = layout_.slots.asked_faults(term); code != none) {
      const Fault fault = builder_.spell_out(value.fault);
      stores.insert(stores.end(), {{write(code, single), fault.code}, {write(number, single), fault.value}});
      if (layout_.marks[term].discardable) return;
    }
    report(single ? kernel_.final_faults : kernel_.faults, value.fault);
  }

  std::vector<int> operator_arguments(std::span<const int> fields, std::size_t first) {
    std::vector<int> arguments;
    for (const Code side : {Code::Left, Code::Right}) {
      for (std::size_t k = 0; k < fields.size(); ++k) {
        arguments.push_back(builder_.add({side, program_[fields[k]].shape.type, first + k}));
      }
    }
    return arguments;
  }

  void add_monoid(const Term& term, Monoid& monoid, std::initializer_list<Code> results) {
    const std::size_t count = term.shape.fields, first = monoid.fields.size();
    const std::span<const int> operands = term.operands;
    const std::vector<Value> combined =
        values_.apply(term.shape.detail, operands.subspan(2 * count, 2 * count),
                      operator_arguments(operands.first(count), first), operands.subspan(4 * count, count));
    monoid.commutes &= (term.shape.flags & graph::Commutative) != 0;
    for (std::size_t k = 0; k < count; ++k) {
      const int item =
          term.kind() == Kind::ReduceSegments ? consume_inner(operands[k]) : consume(operands[k]);
      monoid.fields.push_back({item, values_.at_position(operands[count + k]).value, combined[k].value});
      report(monoid.faults, combined[k].fault);
    }
    for (std::size_t k = 0; k < term.fields.size(); ++k) {
      const int field = term.fields[k];
      if (field == none || !layout_.marks[field].live) continue;
      values_.define(
          field, builder_.add({results.begin()[k / count], program_[field].shape.type, first + k % count}));
      store(field);
    }
  }

  void add_segments(const Term& term) {
    const Value elements = values_.at_position(term.operands.back());
    report(kernel_.final_faults, elements.fault);
    kernel_.segments.elements = elements.value;
    kernel_.segments.offset = values_.at_inner(term.operands[term.operands.size() - 2]).value;
    kernel_.segments.domain = program_[term.operands[0]].domain;
    add_monoid(term, kernel_.state, {Code::Inclusive});
  }

  void add_count(int unit) {
    const int mask = program_[unit].operands[0];
    if (const auto filter = filters_.find(mask); filter != filters_.end()) {
      values_.define(
          unit, builder_.add({Code::FilterCount, Type::I64, static_cast<std::uint64_t>(filter->second)}));
    } else {
      const std::uint64_t field = kernel_.total.fields.size();
      const int sum = builder_.operation(Op::Add, {builder_.add({Code::Left, Type::I64, field}),
                                                   builder_.add({Code::Right, Type::I64, field})});
      kernel_.total.fields.push_back(
          {builder_.operation(Op::Cast, Type::I64, {consume(mask)}), builder_.constant(Type::I64, 0), sum});
      values_.define(unit, builder_.add({Code::Total, Type::I64, field}));
    }
    store(unit);
  }

  void add_compact(int unit) {
    const Term& term = program_[unit];
    if (layout_.slots.asked(unit) == none) return;
    const int mask = consume(term.operands[1]), value = consume(term.operands[0], mask);
    const int binding = write(layout_.slots.of(unit), true);
    if (is_filter(term)) {
      Filter& filter = kernel_.filters[filters_.at(term.operands[1])];
      filter.mask = mask;
      filter.stores.push_back({binding, value});
    } else {
      kernel_.scatters.push_back({binding, ScatterOp::Assign, consume(term.operands[2], mask), value, mask});
    }
  }

  void add_scatter(int unit) {
    const Term& term = program_[unit];
    const int base = term.operands[0], slot = layout_.slots.of(unit), mask = consume(term.operands[3]);
    const Step::Start blank =
        program_[base].kind() == Kind::Undefined ? Step::Start::Fresh : Step::Start::Zeroed;
    const int binding = is_blank(program_, program_[base])
                            ? write(slot, true, blank)
                            : write(slot, true, Step::Start::Copied, values_.slot_of(base));
    kernel_.scatters.push_back({binding, static_cast<ScatterOp>(term.shape.detail),
                                consume(term.operands[1], mask), consume(term.operands[2], mask), mask,
                                term.shape.type, none, none, term.domain});
  }

  void add_merge(const Term& term) {
    const bool sorts = term.kind() == Kind::MergeSort;
    const std::size_t count = term.shape.fields, arrays = sorts ? count : 2 * count;
    const std::span<const int> operands = term.operands;
    Merging& merging = kernel_.merging;
    for (std::size_t k = 0; k < count; ++k) {
      const int result = result_slot(layout_, term, k);
      merging.merged.push_back(write(result, true));
      // Rounds of a sort go back and forth between two slots. Its bindings name the spare, and launches swap
      // them.
      const int first = sorts ? layout_.slots.add(layout_.slots[result].type, term.walked, term.kind())
                              : values_.slot_of(operands[k]);
      if (sorts) step_.writes.push_back({first});
      if (sorts) step_.reads.push_back(values_.slot_of(operands[k]));
      merging.first.push_back(values_.address(first, false, true));
      merging.second.push_back(sorts ? merging.first[k]
                                     : values_.address(values_.slot_of(operands[count + k]), false, true));
    }
    const Value less = values_.apply(term.shape.detail, operands.subspan(arrays, 2 * count),
                                     operator_arguments(operands.first(count), 0),
                                     operands.subspan(arrays + 2 * count, 1))[0];
    merging.less = less.value;
    merging.fault = less.fault;
    merging.first_length = sorts ? kernel_.length : values_.at_position(operands[operands.size() - 2]).value;
    if (sorts) merging.run = builder_.bind({Binding::Source::Run});
    if (sorts) step_.action = Step::Action::MergeSort;
  }

  void choose_skeleton() {
    if (kernel_.merging.less != none) {
      kernel_.skeleton = Skeleton::Merge;
    } else if (kernel_.segments.offset != none) {
      kernel_.skeleton = Skeleton::Segments;
    } else if (!kernel_.state.fields.empty() || !kernel_.filters.empty()) {
      kernel_.skeleton = Skeleton::Scan;
    } else if (!kernel_.total.fields.empty() || kernel_.has_combining_scatter()) {
      kernel_.skeleton = Skeleton::Reduce;
      for (int k = 0; k < static_cast<int>(kernel_.scatters.size()); ++k) {
        Scatter& scatter = kernel_.scatters[k];
        if (!scatter.combines()) continue;
        scatter.bin_count = builder_.bind({Binding::Source::BinCount, k, Type::I32});
        scatter.bin_offset = builder_.bind({Binding::Source::BinOffset, k, Type::I32});
        builder_.bind({Binding::Source::BinBytes});
      }
    }
  }

  const Layout& layout_;
  const Program& program_;
  const Group& group_;
  Kernel& kernel_;
  Step& step_;
  Builder builder_;
  Values values_;
  std::map<int, int> filters_;  // by the term of the mask
};

Step lower_radix_sort(const Layout& layout, const Term& term) {
  Step step{.action = Step::Action::RadixSort, .domain = term.walked};
  for (std::size_t k = 0; k < term.operands.size(); ++k) {
    const int operand = term.operands[k];
    const bool input = layout.program[operand].kind() == Kind::Buffer;
    step.reads.push_back(input ? layout.slots.of_input(operand) : layout.slots.of(operand));
    step.writes.push_back({result_slot(layout, term, k)});
  }
  return step;
}

}  // namespace

Step lower(const Layout& layout, const Group& group, int number, Plan& plan) {
  const Term& first = layout.program[group.units.front()];
  if (first.kind() == Kind::RadixSort) return lower_radix_sort(layout, first);

  Step step{.kernel = static_cast<int>(plan.kernels.size()), .domain = group.domain, .cut = group.cut};
  Kernel& kernel = plan.kernels.emplace_back();
  kernel.domain = group.domain;
  Sinks(layout, group, number, kernel, step).run();
  if (kernel.skeleton == Skeleton::Scan) split_into_halves(kernel, plan.target);
  choose_geometry(kernel, plan.target);

  const std::vector<int>& spares = kernel.merging.first;
  for (int k = 0; k < static_cast<int>(kernel.bindings.size()); ++k) {
    const Binding& binding = kernel.bindings[k];
    const bool spare =
        step.action == Step::Action::MergeSort && std::count(spares.begin(), spares.end(), k) != 0;
    if (binding.source == Binding::Source::Address && !binding.written && !spare)
      step.reads.push_back(binding.index);
  }
  return step;
}

}  // namespace fusevec::plan
