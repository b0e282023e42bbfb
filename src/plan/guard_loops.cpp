#include "plan/guard_loops.hpp"

#include "plan/rewriter.hpp"

namespace fusevec::plan {

Program guard_loops(Program program) {
  if (!program.has(Kind::Scatter) || !(program.has(Kind::Loop) || program.has(Kind::Call))) return program;
  Rewriter out;
  return out.rewrite(program, [&](Term term) {
    if (!aims_in_place(out.program(), term)) return out.add(std::move(term));
    const TermId mask = term.as<operands::Scatter>().mask;
    for (TermId& operand : term.operands) {
      if (!may_discard(term, operand) || !out[operand].runs_loop) continue;
      operand = out.operation(Op::Select, {mask, operand, out.literal(out[operand].type(), 0)});
    }
    return out.add(std::move(term));
  });
}

}  // namespace fusevec::plan
