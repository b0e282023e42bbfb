#include "codegen/writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace fusevec::codegen {

namespace {

constexpr int least_late_lines = 100;

}  // namespace

Writer::Writer(const Kernel& kernel) : kernel_(kernel), members_(kernel.code.size()) {
  for (const ValueId value : needed_by(kernel, kernel.repeated_results())) {
    const Instruction& own = kernel[value];
    members_[value] = own.dependence == 0 && own.loops.empty() && own.is_value() && Body::is_named(own);
  }
}

Body Writer::constructor_body() const {
  std::vector<ValueId> values;
  for (const ValueId value : members_.keys()) {
    if (members_[value]) values.push_back(value);
  }
  Body result(kernel_, {}, members_);
  for (const BindingId k : kernel_.bindings.keys()) {
    if (!stays_in_arguments(kernel_, k)) result.line(fmt::format("{0} = arguments.{0};", k));
  }
  result.compute(values);
  return result;
}

void Writer::constant(std::string_view name, long long value) {
  line(fmt::format("static constexpr int {} = {};", name, value));
}

void Writer::function(const std::string& signature, const Body& body) {
  const std::size_t head = signature.starts_with("template") ? signature.find('>') + 2 : 0;
  const std::string statements = body.text();
  // The folds of lines vectorise only if their steps are inlined early.
  const bool is_late = on_cpu() && kernel_.is_large() && kernel_.lines() == nullptr &&
                       std::ranges::count(statements, '\n') >= least_late_lines;
  line(fmt::format("{}{} {} {{", signature.substr(0, head), is_late ? "FV_LATE" : "FV_INLINE",
                   signature.substr(head)));
  text_ += statements;
  line("}");
}

void Writer::function(const std::string& signature, const std::vector<std::string>& statements) {
  Body lines = body();
  for (const std::string& statement : statements) lines.line(statement);
  function(signature, lines);
}

void Writer::record(std::string_view name, const std::vector<graph::Type>& types) {
  std::vector<std::size_t> order(types.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return graph::size_of(types[a]) > graph::size_of(types[b]);
  });
  std::string fields;
  for (const std::size_t k : order) fields += fmt::format(" {} field{};", value_type(types[k]), k);
  line(fmt::format("struct {} {{{} }};", name, fields));
}

}  // namespace fusevec::codegen
