#include "plan/give_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "graph/constant.hpp"
#include "graph/draft.hpp"
#include "graph/form.hpp"

namespace fusevec::plan {
namespace {

constexpr int deepest = 5;
constexpr std::size_t longest = 100;

std::string_view symbol_of(Op op) {
  // Never destroyed, since static destructors may still evaluate.
  static const auto& symbols = *new std::map<Op, std::string_view>{
      {Op::Add, "+"},       {Op::Subtract, "-"},     {Op::Multiply, "*"}, {Op::Divide, "/"},
      {Op::Modulo, "%"},    {Op::And, "&&"},         {Op::Or, "||"},      {Op::Equal, "=="},
      {Op::NotEqual, "!="}, {Op::Less, "<"},         {Op::BitAnd, "&"},   {Op::LessEqual, "<="},
      {Op::Greater, ">"},   {Op::GreaterEqual, ">="}};
  const auto found = symbols.find(op);
  return found == symbols.end() ? "" : found->second;
}

std::string number_text(const Term& term) {
  if (term.is_bound) return "length";
  if (term.kind() != Kind::Literal && term.note == nullptr) return "number";
  const graph::Ref number =
      graph::make_literal(term.type(), term.kind() == Kind::Literal ? term.number : term.note->bits);
  if (const auto real = graph::host_real(number))
    return term.type() == Type::F64 ? fmt::format("{}", *real) : fmt::format("{}", static_cast<float>(*real));
  if (term.type() == Type::Bool) return fmt::format("{}", graph::node(number).bits != 0);
  if (term.type() == Type::U64) return fmt::format("{}", graph::node(number).bits);
  return fmt::format("{}", graph::host_integer(number).value_or(0));
}

const std::string* name_of(const Term& term) {
  return term.note != nullptr ? term.note->name.get() : nullptr;
}

/// The public operation that made the term, if that is known.
std::string operation_of(const Term& term, std::string_view otherwise) {
  return std::string(term.note != nullptr && !term.note->operation.empty() ? term.note->operation
                                                                           : otherwise);
}

std::optional<std::string> shape_of(const Term& term) {
  if (term.note == nullptr || !term.note->shape) return std::nullopt;
  const std::string text = graph::text_of(graph::form_of(graph::share(term.note)));
  return text.substr(1, text.size() - 2);
}

class Describer {
 public:
  Describer(const Program& program, const Storage& storage, const Plan& plan)
      : program_(program), storage_(storage), plan_(plan) {}

  std::string describe(TermId t, int depth) const {
    const Term& term = program_[t];
    const Home& home = storage_.homes[t];
    if (term.kind() == Kind::Buffer && home.input) return plan_.slots[home.input].name;
    if (term.kind() != Kind::Buffer && depth != 0 && home.value) return plan_.slots[home.value].name;
    if (depth != 0 && name_of(term) != nullptr) return *name_of(term);
    if (graph::is_any(term.kind(), {Kind::Argument, Kind::Size, Kind::Literal})) return number_text(term);
    if (term.kind() == Kind::Position) return "i";
    if (depth >= deepest) return "...";

    const auto operand = [&](std::size_t k) { return describe(term.operands[k], depth + 1); };
    const auto call = [&](const std::string& name, std::size_t count) {
      std::string text = name + "(";
      for (std::size_t k = 0; k < std::min<std::size_t>(count, 3); ++k)
        text += fmt::format("{}{}", k == 0 ? "" : ", ", operand(k));
      return text + (count > 3 ? ", ...)" : ")");
    };
    switch (term.kind()) {
      case Kind::Broadcast:
      case Kind::Afresh:
      case Kind::Check: return describe(term.source(), std::max(depth, 1));
      case Kind::Field: return describe(term.source(), depth);
      case Kind::Operation: {
        if (operation_of(term, "") == graph::last_operand_alone) return describe(term.operands.back(), depth);
        if (const TermId total = total_behind(t)) {
          const TermId items =
              storage_.homes[total].value ? total : program_[program_[total].source()].source();
          return fmt::format("{}({})", term.note->operation, describe(items, depth + 1));
        }
        const auto op = term.op();
        if (symbol_of(op).empty())
          return call(graph::display_name(graph::info(op).name), term.operands.size());
        const std::string text = fmt::format("{} {} {}", operand(0), symbol_of(op), operand(1));
        return depth == 0 ? text : fmt::format("({})", text);
      }
      case Kind::View: {
        const std::string name = operation_of(term, "slice");
        if (name == "iota") return "coordinate";
        return name == "broadcast" ? describe(term.source(), std::max(depth, 1)) : call(name, 1);
      }
      case Kind::Neighbour: return operand(0) + (term.has(graph::Forward) ? "[i + 1]" : "[i - 1]");
      case Kind::Read: return operand(0) + "[" + operand(1) + "]";
      case Kind::Locate: return call("segment", 1);
      case Kind::SameLength: return call("common_length", 2);
      case Kind::Reduce:
        return call(operator_name("reduce", term), operation_of(term, "") == "mean" ? 1 : term.header.fields);
      case Kind::Scan: return call(operator_name("scan", term), term.header.fields);
      case Kind::ReduceSegments: return call(operator_name("reduce_segments", term), term.header.fields);
      case Kind::ReduceAlong: return call(operator_name("reduce_along", term), 1);
      case Kind::ScanAlong: return call(operator_name("scan_along", term), 1);
      case Kind::SortAlong: return call(operation_of(term, "sort_along"), 1);
      case Kind::Count: return call("count", 1);
      case Kind::Compact: return call("filter", 2);
      case Kind::Scatter: return call(operation_of(term, "scatter"), 3);
      case Kind::RadixSort:
        return call("radix_sort", program_[term.operands.back()].domain ? term.operands.size() : 1);
      case Kind::Matmul: return call("matmul", 2);
      case Kind::MergeSort: return call("merge_sort", term.header.fields);
      case Kind::Merge: return call("merge", 2 * std::size_t{term.header.fields});
      case Kind::Loop:
        return fmt::format("{}({})", operation_of(term, "loop"), fmt::join(arrays_below(t), ", "));
      case Kind::Call: return call("function", term.operands.size());
      default: return "_";
    }
  }

 private:
  /// If the term is the last step of a reduction, as the division of `mean`: its first total.
  TermId total_behind(TermId t) const {
    if (operation_of(program_[t], "").empty()) return none;
    while (program_[t].kind() == Kind::Operation) t = program_[t].source();
    return is_boundary_field(program_, program_[t]) ? t : none;
  }

  /// The names of the first few stored or named arrays that a loop reads.
  std::vector<std::string> arrays_below(TermId loop) const {
    constexpr std::size_t most_names = 3, most_searched = 64;
    std::vector<std::string> names;
    std::set<TermId> seen;
    for (std::vector<TermId> pending{loop};
         !pending.empty() && names.size() < most_names && seen.size() < most_searched;) {
      const TermId t = pending.back();
      pending.pop_back();
      if (!seen.insert(t).second) continue;
      if (storage_.homes[t].input || storage_.homes[t].value || name_of(program_[t]) != nullptr) {
        names.push_back(describe(t, 1));
      } else {
        pending.insert(pending.end(), program_[t].operands.rbegin(), program_[t].operands.rend());
      }
    }
    return names;
  }

  std::string operator_name(const char* boundary, const Term& term) const {
    // A general one says more with its operator, as does one step of a softmax.
    constexpr std::array<std::string_view, 8> plain{"sum", "product", "min",   "max",
                                                    "any", "all",     "count", "mean"};
    std::string name = operation_of(term, boundary);
    if (std::ranges::count(plain, name) != 0) return name;
    const Term& combined = program_[term.as<operands::Reduction>().combined.front()];
    if (term.header.fields != 1 || combined.kind() != Kind::Operation) return name;
    const auto is_parameter = [&](TermId operand) { return program_[operand].kind() == Kind::Parameter; };
    if (!std::ranges::all_of(combined.operands, is_parameter)) return name;
    return fmt::format("{}_{}", name, graph::display_name(graph::info(combined.op()).name));
  }

  const Program& program_;
  const Storage& storage_;
  const Plan& plan_;
};

std::string shortened(std::string text) {
  return text.size() <= longest ? text : text.substr(0, longest) + "...";
}

}  // namespace

Plan give_names(const Layout& layout, const std::vector<TermId>& awaited, Plan plan) {
  std::map<std::string, int> counts;
  const auto name = [&](SlotId slot, const std::string& prefix) {
    if (slot && plan.slots[slot].name.empty())
      plan.slots[slot].name = prefix + std::to_string(counts[prefix]++);
  };
  const Table<TermId, Home>& homes = layout.storage.homes;
  for (const TermId t : homes.keys()) {
    const Term& term = layout.program[t];
    for (const SlotId slot : {homes[t].input, homes[t].value}) {
      if (!slot) continue;
      plan.slots[slot].shape = shape_of(term);
      if (name_of(term) != nullptr) plan.slots[slot].name = *name_of(term);
    }
  }
  for (const Home& home : homes) name(home.input, "in");
  for (const Plan::Output& output : plan.outputs) name(output.slot, "out");
  for (const Plan::Output& output : plan.outputs) name(output.length, "length");
  for (const Step& step : plan.steps) {
    for (const Write& write : step.writes) name(write.slot, "tmp");
  }

  const Describer describer(layout.program, layout.storage, plan);
  for (const TermId t : homes.keys()) {
    if (homes[t].value) plan.slots[homes[t].value].formula = shortened(describer.describe(t, 0));
  }
  for (std::size_t k = 0; k < plan.steps.size(); ++k) {
    Step& step = plan.steps[k];
    if (awaited[k]) step.awaited = shortened(describer.describe(awaited[k], 1));
    for (const Write& write : step.writes) {
      const std::string& formula = plan.slots[write.slot].formula;
      if (!formula.empty()) step.name = shortened(step.name + (step.name.empty() ? "" : "; ") + formula);
    }
  }
  return plan;
}

}  // namespace fusevec::plan
