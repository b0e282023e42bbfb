#include "plan/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

namespace fusevec::plan {
namespace {

constexpr int deepest = 5;
constexpr std::size_t longest = 100;

std::string snake_case(std::string_view name) {
  std::string result;
  for (const char letter : name) {
    if (std::isupper(letter) != 0 && !result.empty()) result += '_';
    result += static_cast<char>(std::tolower(letter));
  }
  return result;
}

std::string_view symbol_of(Op op) {
  static const std::map<Op, std::string_view> symbols{
      {Op::Add, "+"},       {Op::Subtract, "-"},     {Op::Multiply, "*"}, {Op::Divide, "/"},
      {Op::Modulo, "%"},    {Op::And, "&&"},         {Op::Or, "||"},      {Op::Equal, "=="},
      {Op::NotEqual, "!="}, {Op::Less, "<"},         {Op::BitAnd, "&"},   {Op::LessEqual, "<="},
      {Op::Greater, ">"},   {Op::GreaterEqual, ">="}};
  const auto found = symbols.find(op);
  return found == symbols.end() ? "" : found->second;
}

class Describer {
 public:
  Describer(const Program& program, const Slots& slots) : program_(program), slots_(slots) {}

  std::string describe(int t, int depth) const {
    const Term& term = program_[t];
    const int slot = term.kind() == Kind::Buffer ? slots_.asked_input(t)
                     : depth == 0                ? none
                                                 : slots_.asked(t);
    if (slot != none) return slots_[slot].name;
    if (term.kind() == Kind::Argument || term.kind() == Kind::Literal)
      return term.is_bound ? "length" : "number";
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
      case Kind::Check: return describe(term.operands[0], std::max(depth, 1));
      case Kind::Field: return describe(term.operands[0], depth);
      case Kind::Operation: {
        const auto op = static_cast<Op>(term.shape.detail);
        if (symbol_of(op).empty())
          return call(op == Op::Select ? "where" : snake_case(graph::info(op).name), term.operands.size());
        const std::string text = fmt::format("{} {} {}", operand(0), symbol_of(op), operand(1));
        return depth == 0 ? text : fmt::format("({})", text);
      }
      case Kind::View: return call("slice", 1);
      case Kind::Neighbour:
        return operand(0) + ((term.shape.flags & graph::Forward) != 0 ? "[i + 1]" : "[i - 1]");
      case Kind::Read: return operand(0) + "[" + operand(1) + "]";
      case Kind::Locate: return call("segment", 1);
      case Kind::SameLength: return call("common_length", 2);
      case Kind::Reduce: return call(operator_name("reduce", term), term.shape.fields);
      case Kind::Scan: return call(operator_name("scan", term), term.shape.fields);
      case Kind::ReduceSegments: return call(operator_name("reduce_segments", term), term.shape.fields);
      case Kind::Count: return call("count", 1);
      case Kind::Compact: return call("filter", 2);
      case Kind::Scatter: return call("scatter", 3);
      case Kind::RadixSort: return call("radix_sort", term.operands.size());
      case Kind::MergeSort: return call("merge_sort", term.shape.fields);
      case Kind::Merge: return call("merge", 2 * std::size_t{term.shape.fields});
      case Kind::Loop: return "loop(...)";
      case Kind::Call: return call("function", term.operands.size());
      default: return "_";
    }
  }

 private:
  std::string operator_name(const char* boundary, const Term& term) const {
    const Term& combined = program_[term.operands[4]];
    if (term.shape.fields != 1 || combined.kind() != Kind::Operation) return boundary;
    return fmt::format("{}_{}", boundary,
                       snake_case(graph::info(static_cast<Op>(combined.shape.detail)).name));
  }

  const Program& program_;
  const Slots& slots_;
};

std::string shortened(std::string text) {
  return text.size() <= longest ? text : text.substr(0, longest) + "...";
}

}  // namespace

void name_slots_and_steps(const Program& program, const Slots& slots, Plan& plan) {
  std::map<std::string, int> counts;
  const auto name = [&](int slot, const std::string& prefix) {
    if (slot != none && plan.slots[slot].name.empty())
      plan.slots[slot].name = prefix + std::to_string(counts[prefix]++);
  };
  for (int t = 0; t < program.size(); ++t) name(slots.asked_input(t), "in");
  for (const Plan::Output& output : plan.outputs) name(output.slot, "out");
  for (const Plan::Output& output : plan.outputs) name(output.length, "length");
  for (const Step& step : plan.steps) {
    for (const Step::Write& write : step.writes) name(write.slot, "tmp");
  }

  const Describer describer(program, slots);
  for (int t = 0; t < program.size(); ++t) {
    if (slots.asked(t) != none) plan.slots[slots.asked(t)].formula = shortened(describer.describe(t, 0));
  }
  for (Step& step : plan.steps) {
    for (const Step::Write& write : step.writes) {
      const std::string& formula = plan.slots[write.slot].formula;
      if (!formula.empty()) step.name = shortened(step.name + (step.name.empty() ? "" : "; ") + formula);
    }
  }
}

}  // namespace fusevec::plan
