#include "kernel/print.hpp"

#include <fmt/format.h>

namespace fusevec::kernel {
namespace {

using fmt::format;

std::string head_of(const Instruction& own) {
  switch (own.code) {
    case Code::Constant: return format("constant {:#x}", own.number);
    case Code::Argument: return format("argument {}", own.binding());
    case Code::Position: return "position";
    case Code::Inner: return "inner";
    case Code::Load:
      return own.shift == 0 ? format("load {}", own.binding())
                            : format("load {} {:+}", own.binding(), own.shift);
    case Code::Gather: return format("gather {}", own.binding());
    case Code::Operation: return std::string(graph::info(own.op()).name);
    case Code::Quotient: return "quotient";
    case Code::Locate: return format("locate {}", own.binding());
    case Code::Call: return format("call {}", own.number);
    case Code::Loop: return format("loop {}", own.own_loop());
    case Code::LoopState: return format("state {}.{}", own.own_loop(), own.shift);
    case Code::OpenGuard: return "open_guard";
    case Code::Halted: return "halted";
    case Code::Searched: return "searched";
    case Code::Result: return format("result {}", own.number);
    case Code::Left: return format("left {}", own.number);
    case Code::Right: return format("right {}", own.number);
    case Code::Inclusive: return format("inclusive {}", own.number);
    case Code::Exclusive: return format("exclusive {}", own.number);
    case Code::ScanTotal: return format("scan_total {}", own.number);
    case Code::Total: return format("total {}", own.number);
    case Code::Line: return "line";
    case Code::Column: return "column";
    case Code::Place: return "place";
    case Code::LineTotal: return format("line_total {}.{}", own.phase - 1, own.number);
    case Code::Running: return format("running {}.{}", own.phase - 1, own.number);
    case Code::FilterCount: break;
  }
  return format("filter_count {}", own.number);
}

std::string print(std::string_view verb, const std::vector<Store>& stores) {
  std::string text;
  for (const Store& store : stores) text += format("{} {} to {}\n", verb, store.value, store.binding);
  return text;
}

std::string print(std::string_view name, std::string_view fold, const Phase& phase) {
  std::string text = print(format("{}: store", name), phase.stores);
  for (const Scatter& each : phase.scatters) {
    text += format("{}: scatter {} to {}[{}] if {}\n", name, each.value, each.binding, each.index, each.mask);
    if (each.inserts())
      text += format("{}: or on, up to {}, unless {}\n", name, each.last_cell, each.same_key);
  }
  for (const Filter& filter : phase.filters)
    text += print(format("{}: if {} append", name, filter.mask), filter.stores);
  for (const Monoid::Field& field : phase.monoid.fields) {
    text += format("{}: {} {} from {} by {}\n", name, fold, field.item, field.identity, field.combined);
  }
  for (const FaultValue& fault : phase.faults)
    text += format("{}: report {} {}\n", name, fault.code, fault.value);
  for (const ValueId value : phase.kept) text += format("{}: keep {}\n", name, value);
  return text;
}

std::string print(const Flat&) { return ""; }
std::string print(const Runs& runs) {
  return print("run head: store", runs.keys) + print("run tail: store", runs.totals);
}
std::string print(const Segments& walk) {
  return format("segments: offset {} of {} items\n", walk.offset, walk.item_count);
}
std::string print(const Merging& walk) {
  return format("merge: {} and {} to {} by {}\n", fmt::join(walk.first, " "), fmt::join(walk.second, " "),
                fmt::join(walk.merged, " "), walk.less);
}
std::string print(const Lines& lines) {
  std::string text =
      format("lines of {}{}\n", lines.period, lines.height ? format(", down {}", lines.height) : "");
  for (const Fold& fold : lines.folds) {
    const char* verb = fold.less ? "sort" : fold.scans ? "scan" : "reduce";
    text += print(format("fold {}", &fold - lines.folds.data()), verb,
                  {.monoid = fold.monoid, .faults = fold.faults});
  }
  for (const auto& [value, fold] : lines.kept) text += format("fold {}: keep {}\n", fold, value);
  return text + print("totals", "", lines.totals);
}

}  // namespace

std::string print(const Kernel& kernel) {
  std::vector<ValueId> consumed;
  for_each_consumed(kernel, [&](ValueId value) { consumed.push_back(value); });
  std::string text;
  for (const ValueId value : needed_by(kernel, consumed)) {
    const Instruction& own = kernel[value];
    text += format("{}: {} = {}", value, graph::info(own.type).name, head_of(own));
    text += own.operands.empty() ? "\n" : format("({})\n", fmt::join(own.operands, ", "));
  }
  for (const Search& search : kernel.searches) {
    for (const auto& [field, value] : search.results)
      text += format("search: field {} of {} is {}\n", field, search.loop, value);
  }
  return text + print("early", "scan", kernel.early) + print("main", "reduce", kernel.main) +
         print("finish", "", kernel.finish) +
         std::visit([](const auto& walk) { return print(walk); }, kernel.walk);
}

}  // namespace fusevec::kernel
