// The members of `Fused` that shared/cpu_search.cuh calls for each search:
//   first_look, ask  give the index that an element's loop starts from, and ask memory for that
//   start            reads it, and says whether the loop may take a step
//   ask_more, run    ask for what the condition of such a loop reads, and run it

#include "codegen/searches.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernel/tuning.hpp"

namespace fusevec::codegen {
namespace {

using fmt::format;

bool reads_in_loop(const Instruction& own) { return own.code == Code::Gather && !own.loops.empty(); }

bool needs_read_in_loop(const Kernel& kernel, ValueId value) {
  return std::ranges::any_of(needed_by(kernel, {value}),
                             [&](ValueId each) { return reads_in_loop(kernel[each]); });
}

/// Parts of a loop's condition that must hold for a step, and that read no memory within the loop.
void find_cheap_tests(const Kernel& kernel, ValueId condition, std::vector<ValueId>& tests) {
  const Instruction& own = kernel[condition];
  if (own.is(Op::And)) {
    for (const ValueId part : own.operands) find_cheap_tests(kernel, part, tests);
    return;
  }
  if (!needs_read_in_loop(kernel, condition)) tests.push_back(condition);
}

/// The index of the first look, if the loop starts from one.
ValueId first_look(const Kernel& kernel, const Search& search) {
  for (const ValueId init : LoopOperands(kernel[search.loop]).init) {
    if (kernel[init].code == Code::Gather && kernel[init].dependence != 0)
      return kernel[init].operands.front();
  }
  return none;
}

// Mostly the search ends where it starts, and so does a gather at its result.
void write_ask(Writer& writer, const Search& search, ValueId index) {
  const Kernel& kernel = writer.kernel();
  const auto init = LoopOperands(kernel[search.loop]).init;
  const auto is_index = [&](ValueId value) {
    return value == index || std::ranges::any_of(search.results, [&](const auto& result) {
             return result.second == value && init[result.first] == index;
           });
  };
  const int number = kernel[search.loop].own_loop().number();
  LoneBody look(writer.body());
  if (index) look.compute({index});
  look.line(format("return {};", index ? look.name(index) : "0"));
  writer.function(format("i64 first_look(SearchNumber<{}>, i64 first, i64 j)", number), look);
  std::vector<std::string> prefetches;
  for (const Instruction& each : kernel.code) {
    if (each.code == Code::Gather && is_index(each.operands.front()))
      prefetches.push_back(format("prefetch_element({}, index);", each.binding()));
  }
  writer.function(format("void ask(SearchNumber<{}>, i64 index)", number), prefetches);
}

/// As for the key of the row that a cell stands for.
void ask_for_condition(Body& body, const Kernel& kernel, const Instruction& loop) {
  std::vector<ValueId> gathers = needed_by(kernel, {LoopOperands(loop).condition}), indices;
  std::erase_if(gathers, [&](ValueId value) {
    return !reads_in_loop(kernel[value]) || needs_read_in_loop(kernel, kernel[value].operands.front());
  });
  for (const ValueId gather : gathers) indices.push_back(kernel[gather].operands.front());
  body.start_loop(loop, indices);
  for (std::size_t k = 0; k < gathers.size(); ++k)
    body.line(format("prefetch_element({}, {});", kernel[gathers[k]].binding(), body.name(indices[k])));
}

void write_results(Body& body, const Search& search, const Instruction& loop) {
  for (const auto& [field, value] : search.results)
    body.line(format("searched->{}[j] = {};", value, state_name(loop, field)));
}

void write_search(Writer& writer, const Search& search) {
  const Kernel& kernel = writer.kernel();
  const Instruction& loop = kernel[search.loop];
  const ValueId index = first_look(kernel, search);
  write_ask(writer, search, index);

  LoneBody start(writer.body()), ask(writer.body()), run(writer.body());
  std::vector<ValueId> tests;
  find_cheap_tests(kernel, LoopOperands(loop).condition, tests);
  for (LoneBody* body : {&start, &ask, &run}) {
    if (index && Body::is_named(kernel[index])) body->define(index, "index");
  }
  start.start_loop(loop, tests);
  write_results(start, search, loop);
  std::string may_step = "true";
  for (const ValueId test : tests) may_step += format(" & {}", start.name(test));
  start.line(format("return {};", may_step));
  writer.function(format("bool start(SearchNumber<{}>, i64 first, i64 j, i64 index)", loop.number), start);

  ask_for_condition(ask, kernel, loop);
  writer.function(format("void ask_more(SearchNumber<{}>, i64 first, i64 j, i64 index)", loop.number), ask);

  run.compute({search.loop});
  write_results(run, search, loop);
  writer.function(format("void run(SearchNumber<{}>, i64 first, i64 j, i64 index)", loop.number), run);
}

}  // namespace

void write_searches(Writer& writer) {
  const Kernel& kernel = writer.kernel();
  writer.constant("searches", !kernel.searches.empty());
  if (kernel.searches.empty()) return writer.line("struct Searched {};");
  const Index span = kernel.looks_back() ? kernel.geometry.tile() : tuning_cpu.search_span;
  writer.constant("search_span", span);
  std::string arrays;
  std::vector<std::string> steps{"searched = &results;", "searched_from = first;"};
  std::vector<std::string> loads;
  for (const Instruction& each : kernel.code) {
    if (each.code == Code::Load && each.shift == 0)
      loads.push_back(format("prefetch({} + first, count);", each.binding()));
  }
  writer.function("void preload_searched(i64 first, int count)", loads);
  for (const Search& search : kernel.searches) {
    write_search(writer, search);
    for (const auto& [field, value] : search.results)
      arrays += format(" alignas(64) {} {}[search_span];", memory_type(writer.type(value)), value);
    steps.push_back(
        format("search_in_steps(*this, SearchNumber<{}>{{}}, first, count);", kernel[search.loop].number));
  }
  writer.line(format("struct Searched {{{} }};", arrays));
  writer.line("Searched* searched;");
  writer.line("i64 searched_from;");
  writer.function("void search(Searched& results, i64 first, int count)", steps);
}

}  // namespace fusevec::codegen
