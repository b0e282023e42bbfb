#include "plan/lower.hpp"

#include <algorithm>

#include "plan/choose_period.hpp"
#include "plan/values.hpp"
#include "skeletons/skeleton.hpp"

namespace fusevec::plan {
namespace {

/// Gives each unit of a group its sink.
class Sinks {
 public:
  Sinks(const Layout& layout, GroupId group, Kernel& kernel, Step& step)
      : layout_(layout),
        program_(layout.program),
        group_(layout.groups.all[group]),
        kernel_(kernel),
        step_(step),
        builder_(kernel),
        period_(choose_period(layout, group)),
        values_(layout, group, period_, kernel, builder_) {}

  void run() {
    kernel_.length = builder_.constant(Type::I64, 0);
    if (group_.domain) {
      const Value length = values_.at_position(program_.domains[group_.domain].length);
      kernel_.length = length.value;
      report(kernel_.finish.faults, length.fault);
    }
    if (period_) walk_lines();
    // `filter(a, m)` and `filter(b, m)` rank their elements once, and that also counts them.
    for (const TermId unit : group_.units) {
      if (is_filter(program_[unit]))
        filters_.try_emplace(program_[unit].as<operands::Compact>().mask, filters_.size());
    }
    kernel_.early.filters.resize(filters_.size());
    for (const TermId unit : group_.units) add(unit);
  }

 private:
  const Home& home(TermId term) const { return layout_.storage.homes[term]; }

  void add(TermId unit) {
    const Term& term = program_[unit];
    switch (term.kind()) {
      case Kind::Reduce: return add_monoid(term, kernel_.main.monoid, {Code::Total});
      case Kind::Scan:
        return add_monoid(term, kernel_.early.monoid, {Code::Inclusive, Code::Exclusive, Code::ScanTotal});
      case Kind::ReduceSegments: return add_segments(term);
      case Kind::ReduceAlong:
      case Kind::ScanAlong: return add_along(term);
      case Kind::SortAlong: return add_sort_along(term);
      case Kind::Count: return add_count(unit);
      case Kind::Compact: return add_compact(unit);
      case Kind::Scatter: return add_scatter(unit);
      case Kind::MergeSort: return add_merge_sort(unit);
      case Kind::Merge: return add_merge(unit);
      default: return store(unit);
    }
  }

  static void report(std::vector<FaultValue>& faults, FaultValue fault) {
    if (fault && std::find(faults.begin(), faults.end(), fault) == faults.end()) faults.push_back(fault);
  }

  Lines& lines() { return std::get<Lines>(kernel_.walk); }

  /// Whether the term has an element for each total of the kernel's folds, as `sum(x, axis(1)) + 1` has.
  bool is_per_total(TermId term) const {
    return group_.lines && program_[term].domain && program_[term].domain != group_.domain;
  }

  void walk_lines() {
    const Term& period = program_[period_];
    kernel_.walk = Lines{values_.at_position(period_).value, period.origin,
                         static_cast<graph::SizeClass>(period.header.detail), period.has(graph::Aligned)};
    if (!group_.lines || !is_down_columns(program_, program_[group_.lines])) return;
    const TermId height = program_[group_.lines].as<operands::Along>().length;
    lines().height = values_.at_position(height).value;
    lines().height_entry = program_[height].origin;
    lines().folds.push_back({Fold::Order::Given});
  }

  /// Lowers `items`, and gives the first fold of that order by which they are known. Columns have only one.
  Fold& fold_for(std::span<const TermId> items, Fold::Order order) {
    std::vector<FaultValue> faults;
    int phase = 0;
    for (const TermId item : items) {
      const Value value = values_.at_position(item);
      report(faults, value.fault);
      phase = std::max({phase, kernel_[value.value].phase, value.fault ? kernel_[value.fault.code].phase : 0,
                        value.fault ? kernel_[value.fault.value].phase : 0});
    }
    std::vector<Fold>& folds = lines().folds;
    const auto serves = [&](const Fold& fold) {
      return lines().height || (fold.order == order && !fold.less);
    };
    const auto found = std::find_if(folds.begin() + phase, folds.end(), serves);
    Fold& fold = found != folds.end() ? *found : folds.emplace_back(Fold{order});
    for (const FaultValue& fault : faults) report(fold.faults, fault);
    return fold;
  }

  /// Defines and stores the results of `term`, which are the fields of `fold` from `first` on.
  void add_results(const Term& term, const Fold& fold, std::size_t first) {
    for (std::size_t k = 0; k < term.fields.size(); ++k) {
      const TermId field = term.fields[k];
      if (!field || !layout_.marks[field].live) continue;
      values_.define(
          field, builder_.add({.code = term.kind() == Kind::ReduceAlong ? Code::LineTotal : Code::Running,
                               .type = program_[field].type(),
                               .number = first + k,
                               .shift = term.kind() == Kind::ScanAlong && term.has(graph::Exclusive) ? 1 : 0,
                               .phase = static_cast<int>(&fold - lines().folds.data()) + 1}));
      store(field);
    }
  }

  void add_along(const Term& term) {
    const auto reduction = term.as<operands::Reduction>();
    const bool scans = term.kind() == Kind::ScanAlong;
    Fold& fold = fold_for(reduction.items,
                          term.has(graph::Commutative) && !scans ? Fold::Order::Any : Fold::Order::Given);
    fold.scans |= scans;
    const std::size_t first =
        add_fields(term, fold.monoid, [&](TermId item) { return values_.at_position(item).value; });
    add_results(term, fold, first);
  }

  void add_sort_along(const Term& term) {
    const auto sort = term.as<operands::MergeSort>();
    Fold& fold = fold_for(sort.items, Fold::Order::Sorted);
    const std::vector<ValueId> sides = operator_arguments(sort.items, 0);
    const Value less = values_.apply(term.header.detail, sort.parameters, sides, {&sort.less, 1}).front();
    fold.less = less.value;
    report(fold.monoid.faults, less.fault);
    for (std::size_t k = 0; k < sort.items.size(); ++k) {
      const ValueId item = values_.at_position(sort.items[k]).value;
      fold.monoid.fields.push_back({item, builder_.constant(kernel_[item].type, 0), sides[k]});
    }
    add_results(term, fold, 0);
  }

  /// The item of the next field of the main monoid. In `sum(max(x, axis(1)))` the elements add nothing to it.
  ValueId main_item(TermId term, ValueId item, ValueId identity) {
    if (!is_per_total(term)) return item;
    lines().total_items.resize(kernel_.main.monoid.fields.size());
    lines().total_items.push_back(item);
    return identity;
  }

  /// The term's value, whose faults count where `mask` holds.
  ValueId consume(TermId term, ValueId mask = none) {
    const Value value = values_.at_position(term, mask);
    report((is_per_total(term) ? lines().totals : kernel_.main).faults,
           mask ? builder_.select(mask, value.fault, {}) : value.fault);
    return value.value;
  }

  ValueId consume_item(TermId term) {
    const Value value = values_.at_inner(term);
    FaultValue& fault = std::get<Segments>(kernel_.walk).fault;
    fault = builder_.first(fault, value.fault);
    return value.value;
  }

  BindingId write(SlotId slot, bool scattered, Write::Start start = Write::Start::Fresh, SlotId from = none) {
    step_.writes.push_back({slot, start, from});
    return values_.address(slot, true, scattered);
  }

  void store(TermId term) {
    const Value value = values_.at_position(term);
    const Home& own = home(term);
    if (!own.value) return;
    const bool apart = !program_[term].domain || is_per_total(term);
    Phase& phase = !apart ? kernel_.main : is_per_total(term) ? lines().totals : kernel_.finish;
    phase.stores.push_back({write(own.value, apart), value.value});
    if (own.fault_code) {
      const FaultValue fault = builder_.spell_out(value.fault);
      phase.stores.insert(phase.stores.end(), {{write(own.fault_code, apart), fault.code},
                                               {write(own.fault_value, apart), fault.value}});
      if (layout_.marks[term].discardable) return;
    }
    report(phase.faults, value.fault);
  }

  /// The two operands of an operator on `items`, whose fields are numbered from `first`.
  std::vector<ValueId> operator_arguments(std::span<const TermId> items, std::size_t first) {
    std::vector<ValueId> arguments;
    for (const Code side : {Code::Left, Code::Right}) {
      for (std::size_t k = 0; k < items.size(); ++k)
        arguments.push_back(builder_.add({side, program_[items[k]].type(), first + k}));
    }
    return arguments;
  }

  /// Appends the operator of a reduction or a scan to `monoid`, and gives the number of its first field.
  std::size_t add_fields(const Term& term, Monoid& monoid, const std::function<ValueId(TermId)>& item_of) {
    const auto reduction = term.as<operands::Reduction>();
    const std::size_t first = monoid.fields.size();
    const std::vector<Value> combined =
        values_.apply(term.header.detail, reduction.parameters, operator_arguments(reduction.items, first),
                      reduction.combined);
    monoid.first_fields.push_back(first);
    monoid.commutes &= term.has(graph::Commutative);
    for (std::size_t k = 0; k < reduction.items.size(); ++k) {
      const ValueId item = item_of(reduction.items[k]),
                    identity = values_.at_position(reduction.identity[k]).value;
      monoid.fields.push_back({main_item(reduction.items[k], item, identity), identity, combined[k].value});
      report(monoid.faults, combined[k].fault);
    }
    return first;
  }

  /// `results` has the code for each record of the term's results.
  void add_monoid(const Term& term, Monoid& monoid, std::initializer_list<Code> results) {
    const std::size_t count = term.header.fields;
    const std::size_t first = add_fields(term, monoid, [&](TermId item) {
      return term.kind() == Kind::ReduceSegments ? consume_item(item) : consume(item);
    });
    for (std::size_t k = 0; k < term.fields.size(); ++k) {
      const TermId field = term.fields[k];
      if (!field || !layout_.marks[field].live) continue;
      values_.define(field,
                     builder_.add({results.begin()[k / count], program_[field].type(), first + k % count}));
      store(field);
    }
  }

  void add_segments(const Term& term) {
    const auto reduction = term.as<operands::Reduction>();
    const Value count = values_.at_position(reduction.item_count);
    report(kernel_.finish.faults, count.fault);
    const ValueId offset = values_.at_inner(reduction.offsets).value;
    if (!std::holds_alternative<Segments>(kernel_.walk)) kernel_.walk = Segments{offset, count.value};
    std::get<Segments>(kernel_.walk).domain = program_[reduction.items.front()].domain;
    add_monoid(term, kernel_.early.monoid, {Code::Inclusive});
  }

  void add_count(TermId unit) {
    const TermId mask = program_[unit].source();
    if (const auto filter = filters_.find(mask); filter != filters_.end()) {
      values_.define(unit, builder_.add({Code::FilterCount, Type::I64, filter->second}));
    } else {
      std::vector<Monoid::Field>& fields = kernel_.main.monoid.fields;
      const std::uint64_t field = fields.size();
      const ValueId sum = builder_.operation(Op::Add, {builder_.add({Code::Left, Type::I64, field}),
                                                       builder_.add({Code::Right, Type::I64, field})});
      const ValueId one = builder_.operation(Op::Cast, Type::I64, {consume(mask)}),
                    zero = builder_.constant(Type::I64, 0);
      fields.push_back({main_item(mask, one, zero), zero, sum});
      values_.define(unit, builder_.add({Code::Total, Type::I64, field}));
    }
    store(unit);
  }

  void add_compact(TermId unit) {
    const auto compact = program_[unit].as<operands::Compact>();
    const ValueId mask = consume(compact.mask), value = consume(compact.source, mask);
    const BindingId binding = write(home(unit).value, true);
    // The heads of `unique(k)` are ranked already, by the scan that finds them.
    if (compact.rank) {
      kernel_.main.scatters.push_back({.binding = binding,
                                       .index = consume(compact.rank, mask),
                                       .value = value,
                                       .mask = mask,
                                       .of_runs = true});
      return;
    }
    Filter& filter = kernel_.early.filters[filters_[compact.mask]];
    filter.mask = mask;
    filter.stores.push_back({binding, value});
  }

  void add_scatter(TermId unit) {
    const Term& term = program_[unit];
    const auto scatter = term.as<operands::Scatter>();
    const Term& base = program_[scatter.base];
    const ValueId mask = consume(scatter.mask);
    // `bincount` needs no kernel for its zeros.
    const Write::Start blank = base.kind() == Kind::Undefined ? Write::Start::Fresh : Write::Start::Zeroed;
    const BindingId binding = is_blank(program_, base) ? write(home(unit).value, true, blank)
                                                       : write(home(unit).value, true, Write::Start::Copied,
                                                               values_.slot_of(scatter.base));
    kernel_.main.scatters.push_back({.binding = binding,
                                     .op = static_cast<graph::ScatterOp>(term.header.detail),
                                     .index = consume(scatter.index, mask),
                                     .value = consume(scatter.value, mask),
                                     .mask = mask,
                                     .bin_type = term.type(),
                                     .domain = term.domain,
                                     .always_private = term.has(graph::FewBins),
                                     .takes_turns = totals_groups(term) && kernel_.target.is_cpu()});
    if (!is_insert(term)) return;
    // A key's faults are reported at its own position.
    const std::vector parameters{scatter.own, scatter.other};
    const ValueId same_key = values_
                                 .apply(program_[scatter.own].header.detail, parameters,
                                        operator_arguments({&scatter.value, 1}, 0), {&scatter.same_key, 1})
                                 .front()
                                 .value;
    kernel_.main.scatters.back().same_key = same_key;
    kernel_.main.scatters.back().by_value = program_[scatter.same_key].kind() == Kind::Literal;
    kernel_.main.scatters.back().last_cell = values_.at_position(scatter.last_cell).value;
  }

  void compare(const Term& term, std::span<const TermId> items, std::span<const TermId> parameters,
               TermId less, Merging& merging) {
    const Value value =
        values_.apply(term.header.detail, parameters, operator_arguments(items, 0), {&less, 1}).front();
    merging.less = value.value;
    merging.fault = value.fault;
  }

  // The kernel reads the spares and writes the results. The launches swap their memory.
  void add_merge_sort(TermId unit) {
    const auto sort = program_[unit].as<operands::MergeSort>();
    Merging& merging = kernel_.walk.emplace<Merging>();
    for (const Sorted& field : home(unit).sorted) {
      merging.merged.push_back(write(field.result, true));
      merging.first.push_back(values_.address(field.spare, false, true));
      step_.writes.push_back({field.spare});
    }
    merging.second = merging.first;
    compare(program_[unit], sort.items, sort.parameters, sort.less, merging);
    merging.first_length = kernel_.length;
    merging.run = builder_.bind({Binding::Source::Run});
  }

  void add_merge(TermId unit) {
    const auto merge = program_[unit].as<operands::Merge>();
    Merging& merging = kernel_.walk.emplace<Merging>();
    for (std::size_t k = 0; k < merge.first.size(); ++k) {
      merging.merged.push_back(write(home(unit).sorted[k].result, true));
      merging.first.push_back(values_.address(values_.slot_of(merge.first[k]), false, true));
      merging.second.push_back(values_.address(values_.slot_of(merge.second[k]), false, true));
    }
    compare(program_[unit], merge.first, merge.parameters, merge.less, merging);
    merging.first_length = values_.at_position(merge.first_length).value;
  }

  const Layout& layout_;
  const Program& program_;
  const Group& group_;
  Kernel& kernel_;
  Step& step_;
  Builder builder_;
  TermId period_;
  Values values_;
  std::map<TermId, std::size_t> filters_;  // by mask
};

/// On a GPU, `sum(x).get()` reads its value from host memory, with no copy.
void add_mirrors(Kernel& kernel) {
  for (Store& store : kernel.finish.stores) {
    Binding mirror = kernel.bindings[store.binding];
    mirror.source = Binding::Source::Mirror;
    store.mirror = kernel.bindings.add(mirror);
  }
}

Matmul product_of(const Layout& layout, TermId unit) {
  const auto named = layout.program[unit].as<operands::Matmul>();
  const Sorted& own = layout.storage.homes[unit].sorted.front();
  const Home& right = layout.storage.homes[named.right];
  Matmul product{own.input, layout.program[named.right].kind() == Kind::Buffer ? right.input : right.value,
                 own.result};
  for (const TermId number : named.layout) product.layout.push_back(layout.program[number].origin);
  return product;
}

}  // namespace

Step lower(const Layout& layout, GroupId group, const Target& target) {
  const Group& own = layout.groups.all[group];
  const Term& first = layout.program[own.units.front()];
  const std::vector<Sorted>& sorted = layout.storage.homes[own.units.front()].sorted;
  Step step{.domain = own.domain, .ends = own.ends.reason};
  if (first.has(graph::NeedsLength)) {
    for (const Sorted& field : sorted) {
      if (field.input) step.reads.push_back(field.input);
    }
  }
  if (first.kind() == Kind::Matmul) {
    const Matmul product = product_of(layout, own.units.front());
    if (product.right != product.left) step.reads.push_back(product.right);
    step.writes.push_back({product.result});
    step.action = product;
    return step;
  }
  if (first.kind() == Kind::RadixSort) {
    for (const Sorted& field : sorted) step.writes.push_back({field.result});
    step.action = RadixSort{sorted, first.has(graph::OfRecords)};
    return step;
  }

  Kernel kernel{.target = target, .functions = layout.program.functions, .domain = own.domain};
  Sinks(layout, group, kernel, step).run();
  close_guards(kernel);
  skeletons::fit(kernel);
  if (!target.is_cpu()) add_mirrors(kernel);

  for (const Binding& binding : kernel.bindings) {
    const bool spare = std::any_of(sorted.begin(), sorted.end(),
                                   [&](const Sorted& field) { return field.spare == binding.slot; });
    if (binding.source == Binding::Source::Address && !binding.written && !spare)
      step.reads.push_back(binding.slot);
  }
  if (first.kind() == Kind::MergeSort) {
    step.action = MergeRounds{std::move(kernel), sorted};
  } else {
    step.action = Launch{std::move(kernel)};
  }
  return step;
}

}  // namespace fusevec::plan
