#include "codegen/streams.hpp"

#include <fmt/core.h>

#include <set>

namespace fusevec::codegen {

using fmt::format;

void write_streams(Writer& writer) {
  const Kernel& kernel = writer.kernel();
  const int bytes = kernel.geometry.streamed_bytes;
  std::set<BindingId> loaded;
  for (const Instruction& each : kernel.code) {
    if (each.code == Code::Load) loaded.insert(each.binding());
  }

  std::string arrays, pays = bytes == 0 ? "false" : format("length > host.cache_bytes / {}", bytes);
  std::vector<std::string> stage, unstage;
  for (const Store& store : bytes == 0 ? std::vector<Store>{} : kernel.main.stores) {
    pays += format(" && starts_line({})", store.binding);
    // What is updated in place is in the cache already.
    for (const BindingId input : loaded) pays += format(" && (void*){} != {}", store.binding, input);
    arrays +=
        format(" alignas(64) {} {}[lanes * width];", memory_type(writer.type(store.value)), store.binding);
    stage.push_back(format("{0} = displaced(staged.{0}, -first);", store.binding));
    unstage.push_back(format("stream<{1}>(({0} = arguments.{0}) + first, staged.{0}, count);", store.binding,
                             kernel.looks_back()));
  }
  writer.line("bool streams = false;");
  writer.line(format("struct Staged {{{} }};", arrays));
  writer.function("void choose_stores(const Host& host)", {format("streams = {};", pays)});
  writer.function("void stage(Staged& staged, i64 first)", stage);
  writer.function("void unstage(const Staged& staged, i64 first, i64 count)", unstage);
}

}  // namespace fusevec::codegen
