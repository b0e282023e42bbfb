#include "codegen/lines.hpp"

#include <algorithm>

#include "codegen/elements.hpp"

namespace fusevec::codegen {
namespace {

using fmt::format;

constexpr const char* at_element = "const Line& line, i64 lane, Kept& kept, i64 slot";
constexpr const char* at_pack = "i64 first, i64 column";

class LinesWriter {
 public:
  explicit LinesWriter(Writer& writer)
      : writer_(writer),
        kernel_(writer.kernel()),
        lines_(*kernel_.lines()),
        last_(static_cast<int>(lines_.folds.size())),
        held_(kernel_.code.size()) {
    find_held();
  }

  void write(int lanes, int slots) {
    write_storage(lanes, slots);
    write_line_values(0, "void start(Line& line, i64 lane, i64 number, i64 place)");
    std::vector<std::string> calls;
    for (int phase = 0; phase < last_; ++phase) {
      write_fold(phase);
      calls.push_back(format("f(Phase{}{{}});", phase));
    }
    writer_.function("template <class F> void each_fold(F f)", calls);
    write_main();
    write_totals();
    write_prefetch();
  }

  void write_preload_across() {
    const auto is_plain = [&](ValueId value) {
      return kernel_[value].is_value() && kernel_[value].code != Code::Load &&
             kernel_[value].code != Code::Locate;
    };
    std::vector<ValueId> gathers, indices;
    for (const auto& [value, fold] : lines_.kept) {
      const Instruction& own = kernel_[value];
      if (own.code != Code::Gather || own.shift != AcrossLines || fold != 0 ||
          !std::ranges::all_of(needed_by(kernel_, {own.operands.front()}), is_plain))
        continue;
      gathers.push_back(value);
      indices.push_back(own.operands.front());
    }
    Body body = body_for(indices, at_hand(0, false));
    body.compute(indices);
    for (std::size_t k = 0; k < gathers.size(); ++k)
      body.line(format("prefetch(displaced({}, u64({}) + count), count);", kernel_[gathers[k]].binding(),
                       body.name(indices[k])));
    writer_.function(format("void preload_across(const Line& line, i64 lane, {}, int j, int count)", at_pack),
                     body);
  }

 private:
  std::vector<ValueId> total_results() const {
    std::vector<ValueId> results;
    std::copy_if(lines_.total_items.begin(), lines_.total_items.end(), std::back_inserter(results),
                 [](ValueId item) { return item != none; });
    append_values(results, lines_.totals.faults);
    for (const Store& store : lines_.totals.stores) results.push_back(store.value);
    return results;
  }

  /// A line's values are held in `Line` if another function than their own uses them.
  void find_held() {
    std::vector<ValueId> results = total_results();
    for (int phase = 0; phase <= last_; ++phase) {
      const std::vector<ValueId> own = results_of_phase(kernel_, phase);
      results.insert(results.end(), own.begin(), own.end());
    }
    for (const ValueId value : results) held_[value] = is_per_line(kernel_[value]);
    for (const ValueId value : needed_by(kernel_, results)) {
      const Instruction& user = kernel_[value];
      for (const ValueId operand : user.operands) {
        const Instruction& own = kernel_[operand];
        if (is_per_line(own) && own.is_value() && (!is_per_line(user) || user.phase != own.phase))
          held_[operand] = true;
      }
    }
  }

  /// The values that are at hand in a phase: those of the line, and with `of_element` those that were kept.
  std::map<ValueId, std::string> at_hand(int phase, bool of_element) const {
    std::map<ValueId, std::string> places;
    for (const ValueId value : held_.keys()) {
      if (held_[value] && kernel_[value].phase <= phase) places[value] = format("line.{}[lane]", value);
    }
    for (const auto& [value, fold] : lines_.kept) {
      if (of_element && fold < phase) places[value] = format("kept.{}[slot]", value);
    }
    return places;
  }

  ValueSet set_of(const std::map<ValueId, std::string>& places) const {
    ValueSet given = writer_.members();
    for (const auto& [value, place] : places) given[value] = true;
    return given;
  }

  /// A body that has taken from `places` what `results` need.
  Body body_for(const std::vector<ValueId>& results, const std::map<ValueId, std::string>& places) const {
    ValueSet used(kernel_.code.size());
    for (const ValueId value : results) used[value] = true;
    for (const ValueId value : needed_by(kernel_, results, set_of(places))) {
      for (const ValueId operand : kernel_[value].operands) used[operand] = true;
    }
    Body body = writer_.body();
    for (const auto& [value, place] : places) {
      if (used[value]) body.define(value, from_memory(writer_.type(value), place));
    }
    return body;
  }

  void write_storage(int lanes, int slots) {
    const char* aligned = writer_.on_cpu() ? "alignas(64) " : "";
    std::string line, kept;
    for (const ValueId value : held_.keys()) {
      if (held_[value]) line += format(" {}{} {}[batch];", aligned, lane_type(writer_.type(value)), value);
    }
    for (const auto& [value, fold] : lines_.kept)
      kept += format(" {}{} {}[slots];", aligned, memory_type(writer_.type(value)), value);
    writer_.constant("batch", lanes);
    writer_.constant("slots", slots);
    writer_.constant("packed", lines_.packed);
    writer_.constant("packs_in_flight", kernel_.geometry.packs_in_flight);
    writer_.line(format("struct Line {{{} }};", line));
    writer_.line(format("struct Kept {{{} }};", kept));
  }

  void write_line_values(int phase, const std::string& signature) {
    std::vector<ValueId> results;
    for (const ValueId value : held_.keys()) {
      if (held_[value] && kernel_[value].phase == phase) results.push_back(value);
    }
    Body body = body_for(results, at_hand(phase - 1, false));
    body.compute(results);
    for (const ValueId value : results) body.line(format("line.{0}[lane] = {0};", value));
    writer_.function(signature, body);
  }

  /// On a GPU: the gathers that wait for no other load of the element, which a thread asks for together.
  std::vector<ValueId> direct_gathers(const std::vector<ValueId>& needed, const ValueSet& given) const {
    std::vector<ValueId> direct;
    ValueSet waits(kernel_.code.size());
    for (const auto& [value, fold] : lines_.kept) waits[value] = given[value];
    for (const ValueId value : needed) {
      const Instruction& own = kernel_[value];
      const bool late =
          !own.is_value() || own.code == Code::Locate || own.code == Code::Load || !own.loops.empty() ||
          std::any_of(own.operands.begin(), own.operands.end(), [&](ValueId k) { return waits[k]; });
      waits[value] = late || own.code == Code::Gather;
      if (!late && own.code == Code::Gather && !writer_.on_cpu()) direct.push_back(value);
    }
    return direct;
  }

  /// Writes the struct of the phase's inputs and its `load`. Gives the body of an element, which has those.
  Body write_inputs(int phase, const std::vector<ValueId>& results) {
    std::map<ValueId, std::string> places = at_hand(phase, true);
    const std::vector<ValueId> needed = needed_by(kernel_, results, set_of(places));
    const std::vector<ValueId> direct = direct_gathers(needed, set_of(places));
    std::string members;
    Body load = writer_.body();
    for (const ValueId value : needed) {
      if (kernel_[value].code != Code::Load) continue;
      const Binding& binding = kernel_.bindings[kernel_[value].binding()];
      members += format(" {} pack{};", pack_of(binding.type), kernel_[value].number);
      load.line(format("in.pack{0}.template load<Edge, {1}>(p{0} + first, count);", kernel_[value].number,
                       binding.aligned || writer_.on_cpu()));
    }
    std::vector<ValueId> indices, singly;
    const auto is_wide = [&](const Instruction& own) {
      return own.shift == InPacks && lines_.packed && kernel_.bindings[own.binding()].aligned;
    };
    for (const ValueId value : direct) {
      members += format(" {} {};", pack_of(writer_.type(value)), value);
      is_wide(kernel_[value]) ? indices.push_back(kernel_[value].operands.front()) : singly.push_back(value);
    }
    Body wide = body_for(indices, places), narrow = body_for(singly, places);
    wide.compute(indices);
    narrow.compute(singly);
    for (const ValueId value : direct) {
      const Instruction& own = kernel_[value];
      is_wide(own) ? wide.line(format("in.{}.template load<false, true>(p{} + {}, count);", value, own.number,
                                      wide.name(own.operands.front())))
                   : narrow.line(format("in.{0}.at[j] = {0};", value));
      places[value] = format("in.{}.at[j]", value);
    }
    if (!indices.empty()) load.line(format("constexpr int j = 0;\n{}", wide.text()));
    if (!singly.empty())
      load.line(
          format("unrolled<width>([&](int j) FV_LAMBDA {{\n    if (Edge && j >= count) return;\n{}    }});",
                 narrow.text()));
    writer_.line(format("struct Inputs{} {{{} }};", phase, members));
    writer_.function(
        format("template <bool Edge> void load(const Line& line, i64 lane, Inputs{}& in, {}, int count)",
               phase, at_pack),
        load);
    return body_for(results, places);
  }

  void write_fold(int phase) {
    const Fold& fold = lines_.folds[phase];
    const std::string state = format("State{}", phase);
    write_monoid(writer_, fold.monoid, state, format("none{}", phase));
    if (writer_.on_cpu()) write_columns(writer_, fold.monoid, format("States{}", phase), state);
    if (fold.less) write_less(fold, state);

    const std::vector<ValueId> results = results_of_phase(kernel_, phase);
    Body body = write_inputs(phase, results);
    body.compute(results);
    body.report(fold.faults, "first + j");
    std::vector<std::string> running;
    for (const auto& [value, keeper] : lines_.kept) {
      const Instruction& own = kernel_[value];
      if (keeper == phase && own.code != Code::Running) body.line(format("kept.{0}[slot] = {0};", value));
      if (keeper == phase && own.code == Code::Running)
        running.push_back(
            format("kept.{}[slot] = {}.field{};", value, own.shift != 0 ? "before" : "after", own.number));
    }
    return_items(body, fold.monoid, state.c_str());
    writer_.function(
        format("{} element({}, const Inputs{}& in, {}, int j)", state, at_element, phase, at_pack), body);
    writer_.function(format("void keep(Kept& kept, i64 slot, const {0}& before, const {0}& after)", state),
                     running);
    write_line_values(phase + 1,
                      format("void settle(Line& line, i64 lane, i64 place, const {}& total)", state));

    writer_.line(format(
        "struct Phase{0} {{ using Inputs = Inputs{0}; using State = State{0};{1}", phase,
        writer_.on_cpu() ? format(" template <int Count> using States = States{}<Count>;", phase) : ""));
    writer_.line(format(
        "  static constexpr bool commutes = {}, scans = {}, sorts = {}, is_first = {}, is_last = {}; }};",
        fold.order == Fold::Order::Any, fold.scans, fold.less != none, phase == 0, phase + 1 == last_));
    writer_.function(format("{} none(Phase{}) const", state, phase), {format("return none{}();", phase)});
  }

  void write_less(const Fold& fold, const std::string& state) {
    Body less = writer_.body();
    less.report(fold.monoid.faults, "-1");
    less.compute({fold.less});
    less.line(format("return {};", less.name(fold.less)));
    writer_.function(format("bool less(const {0}& a, const {0}& b)", state), less);
  }

  /// Whether `value` is the column plus something that is the same along a line.
  bool follows_column(ValueId value) const {
    for (;;) {
      const Instruction& own = kernel_[value];
      if (!own.is(Op::Add) && !own.is(Op::Subtract)) return own.code == Code::Column;
      const ValueId first = own.operands.front(), second = own.operands.back();
      if (kernel_[second].depends(OnPosition) && (own.is(Op::Subtract) || kernel_[first].depends(OnPosition)))
        return false;
      value = kernel_[first].depends(OnPosition) ? first : second;
    }
  }

  /// Whether `test` holds for one run of each line's columns, as `in_range(column - 1, width - 2)` does.
  bool is_border(const Instruction& test) const {
    if (!test.is(Op::Less) || !test.loops.empty() || test.depends(OnTime)) return false;
    const Instruction& place = kernel_[test.operands.front()];
    return place.is(Op::Cast) && graph::is_unsigned(place.type) && follows_column(place.operands.front()) &&
           !kernel_[test.operands.back()].depends(OnPosition);
  }

  /// On the CPU, a loop without these tests needs no masks. Gives them.
  std::vector<ValueId> write_borders() {
    const std::map<ValueId, std::string> places = at_hand(last_, false);
    std::vector<ValueId> tests = needed_by(kernel_, kernel_.element_results(), set_of(at_hand(last_, true)));
    std::erase_if(tests, [&](ValueId value) { return !is_border(kernel_[value]); });
    std::vector<ValueId> operands;
    for (const ValueId test : tests) {
      const std::vector<ValueId>& sides = kernel_[test].operands;
      operands.insert(operands.end(), {kernel_[sides.front()].operands.front(), sides.back()});
    }
    Body body = body_for(operands, places);
    body.compute(operands);
    for (std::size_t k = 0; k < operands.size(); k += 2)
      body.line(format("inside.keep_within({}, {});", body.name(operands[k]), body.name(operands[k + 1])));
    writer_.constant("has_border", !tests.empty());
    writer_.function("void narrow(Interior& inside, const Line& line, i64 lane, i64 column, int j)", body);
    return tests;
  }

  void write_main() {
    write_stores(writer_);
    Body body = write_inputs(last_, kernel_.element_results());
    for (const ValueId test : writer_.on_cpu() ? write_borders() : std::vector<ValueId>{}) {
      const std::vector<ValueId>& sides = kernel_[test].operands;
      body.compute(sides);
      body.define(test, format("Inside || {} < {}", body.name(sides.front()), body.name(sides.back())));
    }
    feed_sinks(body, kernel_);
    writer_.line(format("struct Main {{ using Inputs = Inputs{}; }};", last_));
    writer_.constant("has_main", !kernel_.element_results().empty());
    writer_.function(
        format("{}Total element({}, const Inputs{}& in, Outputs& out, {}, int j)",
               writer_.on_cpu() ? "template <bool Inside = false> " : "", at_element, last_, at_pack),
        body);
  }

  void write_totals() {
    Body body = body_for(total_results(), at_hand(last_, false));
    body.compute(total_results());
    body.report(lines_.totals.faults, "place");
    for (const Store& store : lines_.totals.stores)
      body.line(format("{}[place] = {};", store.binding, body.name(store.value)));
    body.line("Total r = no_total();");
    for (std::size_t k = 0; k < lines_.total_items.size(); ++k) {
      if (lines_.total_items[k]) body.line(format("r.field{} = {};", k, body.name(lines_.total_items[k])));
    }
    body.line("return r;");
    writer_.function("Total end(const Line& line, i64 lane, i64 place)", body);
  }

  void write_prefetch() {
    if (!writer_.on_cpu()) return;
    std::vector<std::string> prefetches;
    for (const Instruction& each : kernel_.code) {
      if (each.code == Code::Load) prefetches.push_back(format("prefetch(p{} + first, count);", each.number));
    }
    writer_.function("void preload(i64 first, int count)", prefetches);
  }

  Writer& writer_;
  const Kernel& kernel_;
  const Lines& lines_;
  int last_;
  ValueSet held_;
};

}  // namespace

std::vector<ValueId> results_of_phase(const Kernel& kernel, int phase) {
  const Lines& lines = *kernel.lines();
  if (phase == std::ssize(lines.folds)) return kernel.element_results();
  std::vector<ValueId> results;
  for (const Monoid::Field& field : lines.folds[phase].monoid.fields) results.push_back(field.item);
  append_values(results, lines.folds[phase].faults);
  for (const auto& [value, fold] : lines.kept) {
    if (fold == phase && kernel[value].code != Code::Running) results.push_back(value);
  }
  return results;
}

bool is_per_line(const Instruction& value) {
  return value.depends(OnLine) && !value.depends(OnPosition | OnOperands) && value.loops.empty();
}

void write_lines(Writer& writer, int lanes, int slots, std::vector<Member> members) {
  members.push_back({"period", writer.body().name(writer.kernel().lines()->period)});
  write_common(writer, members);
  LinesWriter(writer).write(lanes, slots);
}

void write_preload_across(Writer& writer) { LinesWriter(writer).write_preload_across(); }

}  // namespace fusevec::codegen
