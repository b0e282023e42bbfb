#include "codegen/lock_step.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fusevec::codegen {
namespace {

using fmt::format;

std::string read_lane(graph::Type type, const std::string& array) {
  return type == graph::Type::Bool ? format("({}[j] != 0)", array) : array + "[j]";
}

}  // namespace

LockStepBody::LockStepBody(const Body& start)
    : Body(start), varies_(kernel_.code.size()), stretch_of_(kernel_.code.size()) {
  // A loop's state varies along the pack if anything does that it starts from, becomes or ends by.
  for (bool grown = true; grown;) {
    const std::size_t known = varying_state_.size();
    for (const ValueId value : kernel_.code.keys()) {
      const Instruction& own = kernel_.code[value];
      const std::vector<ValueId>& operands = own.operands;
      varies_[value] = own.depends(OnPosition) ||
                       std::any_of(operands.begin(), operands.end(), [&](ValueId k) { return varies_[k]; }) ||
                       (own.code == Code::LoopState && state_varies(own, own.shift));
      if (own.code != Code::Loop) continue;
      const LoopOperands loop(own);
      for (std::size_t k = 0; k < loop.init.size(); ++k) {
        if (varies_[loop.init[k]] || varies_[loop.condition] || varies_[loop.next[k]]) {
          varying_state_.emplace(own.number, k);
        }
      }
    }
    grown = varying_state_.size() != known;
  }
  stretches_.push_back({.indent = indent_});
}

bool LockStepBody::state_varies(const Instruction& loop, std::size_t field) const {
  return varying_state_.contains({loop.number, field});
}

LockStepBody::Stretch& LockStepBody::current() { return stretches_.back(); }

void LockStepBody::line(const std::string& statement) { current().each.push_back(statement); }

void LockStepBody::pack_line(const std::string& statement) {
  stretches_.push_back({.once = {statement}, .indent = indent_});
}

void LockStepBody::define(ValueId value, const std::string& expression) {
  const std::string statement = format("{} {} = {};", local_type(kernel_[value].type), value, expression);
  (varies_[value] ? current().each : current().once).push_back(statement);
  if (varies_[value]) current().defined.push_back(value);
  stretch_of_[value] = stretches_.size();
}

std::string LockStepBody::name(ValueId value) const {
  const Instruction& own = kernel_[value];
  if (!varies_[value]) return Body::name(value);
  if (own.code == Code::LoopState) return read_lane(own.type, Body::name(value));
  if (stretch_of_[value] == stretches_.size()) return Body::name(value);
  outliving_.insert(value);
  return read_lane(own.type, format("pack{}", value.number()));
}

std::string LockStepBody::expression(const Instruction& own) const {
  const bool varying_result = own.code == Code::Result && state_varies(kernel_[own.operands[0]], own.number);
  return varying_result ? read_lane(own.type, Body::expression(own)) : Body::expression(own);
}

void LockStepBody::write_loop(const Instruction& loop) {
  const auto [first_state, condition, next] = LoopOperands(loop);
  const LoopId number = loop.own_loop();
  const std::size_t count = next.size();
  for (std::size_t k = 0; k < count; ++k) {
    const graph::Type type = kernel_[first_state[k]].type;
    const std::string state = state_name(loop, k), init = name(first_state[k]);
    const bool varies = state_varies(loop, k);
    current().once.push_back(varies ? format("{} {}[width];", lane_type(type), state)
                                    : format("{} {} = {};", value_type(type), state, init));
    if (varies) line(format("{}[j] = {};", state, init));
  }

  pack_line("for (;;) {");
  ++indent_;
  pack_line("i32 goes_on = 0;");
  compute_in(number, {condition});
  if (varies_[condition]) line(format("goes_on |= {};", name(condition)));
  pack_line(format("if (!{}) break;", varies_[condition] ? "goes_on" : name(condition)));
  compute_in(number, {next.begin(), next.end()});

  // An element whose loop has ended keeps its state. One field's next value may be another's current one.
  for (std::size_t k = 0; k < count; ++k) {
    const std::string value = name(next[k]), kept = read_lane(kernel_[next[k]].type, state_name(loop, k));
    const std::string chosen =
        varies_[condition] ? choice(kernel_[next[k]].type, name(condition), value, kept) : value;
    (state_varies(loop, k) ? current().each : current().once)
        .push_back(format("const auto next{} = {};", k, chosen));
  }
  for (std::size_t k = 0; k < count; ++k) {
    if (state_varies(loop, k)) line(format("{}[j] = next{};", state_name(loop, k), k));
  }
  for (std::size_t k = 0; k < count; ++k) {
    if (!state_varies(loop, k)) pack_line(format("{} = next{};", state_name(loop, k), k));
  }
  --indent_;
  pack_line("}");
}

std::string LockStepBody::text() const {
  std::string text;
  for (const Stretch& stretch : stretches_) {
    const auto put = [&](int deeper, const std::string& statement) {
      text += std::string(2 * static_cast<std::size_t>(stretch.indent + deeper), ' ') + statement + '\n';
    };
    for (const std::string& statement : stretch.once) put(0, statement);
    if (stretch.each.empty()) continue;
    for (const ValueId value : stretch.defined) {
      if (outliving_.contains(value))
        put(0, format("{} pack{}[width];", lane_type(kernel_[value].type), value.number()));
    }
    put(0, "for (int j = 0; j < width; ++j) {");
    for (const std::string& statement : stretch.each) put(1, statement);
    for (const ValueId value : stretch.defined) {
      if (outliving_.contains(value)) put(1, format("pack{0}[j] = v{0};", value.number()));
    }
    put(0, "}");
  }
  return text;
}

}  // namespace fusevec::codegen
