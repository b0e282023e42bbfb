#include <fmt/core.h>

#include "codegen/pass_writer.hpp"

namespace fusevec::codegen {

void write_merging(PassWriter& writer) {
  using fmt::format;
  const plan::Merging& merging = writer.kernel().merging;
  std::vector<graph::Type> types;
  std::vector<std::string> put;
  for (const int binding : merging.merged) {
    put.push_back(format("p{}[i] = item.f{};", binding, types.size()));
    types.push_back(writer.kernel().bindings[binding].type);
  }
  const auto get = [&](const std::vector<int>& bindings) {
    std::vector<std::string> lines{"Item item;"};
    for (std::size_t k = 0; k < types.size(); ++k) {
      lines.push_back(format("item.f{} = {};", k, from_memory(types[k], format("p{}[i]", bindings[k]))));
    }
    lines.emplace_back("return item;");
    return lines;
  };

  writer.constant("sorts", merging.run != plan::none);
  writer.record("Item", types);
  writer.function("Item first(i64 i) const", get(merging.first));
  writer.function("Item second(i64 i) const", get(merging.second));
  writer.function("void put(i64 i, const Item& item)", put);

  Body less = writer.body();
  if (merging.fault) less.report({merging.fault}, "-1");
  less.compute({merging.less});
  less.line(format("return {};", less.name(merging.less)));
  writer.function("bool less(const Item& a, const Item& b)", less);
}

}  // namespace fusevec::codegen
