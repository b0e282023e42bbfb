#include "codegen/pass_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace fusevec::codegen {
namespace {

/// What a pass computes for its elements and operators, as opposed to once at its end.
std::vector<int> repeated_results(const plan::Kernel& kernel) {
  std::vector<int> results = kernel.element_results();
  for (const int value : kernel.early_results()) results.push_back(value);
  for (const plan::Monoid* monoid : {&kernel.total, &kernel.state}) {
    for (const auto& field : monoid->fields) results.insert(results.end(), {field.identity, field.combined});
    append_values(results, monoid->faults);
  }
  const plan::Merging& merging = kernel.merging;
  results.insert(results.end(), {kernel.length, merging.less, merging.first_length, merging.fault.code,
                                 merging.fault.value});
  const plan::Segments& segments = kernel.segments;
  results.insert(results.end(),
                 {segments.offset, segments.elements, segments.fault.code, segments.fault.value});
  std::erase(results, plan::none);
  return results;
}

}  // namespace

PassWriter::PassWriter(const plan::Plan& plan, const plan::Kernel& kernel)
    : plan_(plan), kernel_(kernel), members_(kernel.code.size()) {
  for (const int value : needed_by(kernel, repeated_results(kernel))) {
    const plan::Instruction& own = kernel[value];
    members_[value] = own.dependence == 0 && own.loops.empty() && own.is_value() && Body::is_named(own);
  }
}

Body PassWriter::constructor_body() const {
  std::vector<int> values;
  for (int value = 0; value < static_cast<int>(members_.size()); ++value) {
    if (members_[value]) values.push_back(value);
  }
  Body result(plan_, kernel_, {}, members_);
  for (std::size_t k = 0; k < kernel_.bindings.size(); ++k)
    result.line(fmt::format("p{0} = arguments.p{0};", k));
  result.compute(values);
  return result;
}

void PassWriter::constant(std::string_view name, long long value) {
  line(fmt::format("static constexpr int {} = {};", name, value));
}

void PassWriter::function(const std::string& signature, const Body& body) {
  const std::size_t head = signature.starts_with("template") ? signature.find('>') + 2 : 0;
  line(fmt::format("{}FV_INLINE {} {{", signature.substr(0, head), signature.substr(head)));
  text_ += body.text();
  line("}");
}

void PassWriter::function(const std::string& signature, const std::vector<std::string>& statements) {
  Body lines = body();
  for (const std::string& statement : statements) lines.line(statement);
  function(signature, lines);
}

void PassWriter::record(std::string_view name, const std::vector<graph::Type>& types) {
  std::vector<std::size_t> order(types.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return graph::size_of(types[a]) > graph::size_of(types[b]);
  });
  std::string fields;
  for (const std::size_t k : order) fields += fmt::format(" {} f{};", value_type(types[k]), k);
  line(fmt::format("struct {} {{{} }};", name, fields));
}

}  // namespace fusevec::codegen
