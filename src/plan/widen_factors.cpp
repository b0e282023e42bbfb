#include "plan/widen_factors.hpp"

#include "plan/rewriter.hpp"

namespace fusevec::plan {
namespace {

/// CBLAS has no 16-bit floats, and cuBLAS has bfloat16 from sm_80 on.
bool multiplies(const Target& target, Type type) {
  if (!graph::is_half(type)) return true;
  return !target.is_cpu() && (type == Type::F16 || target.architecture.value_or(80) >= 80);
}

}  // namespace

Program widen_factors(Program program, const Target& target) {
  if (!program.has(Kind::Matmul)) return program;
  Rewriter out;
  const auto rule = [&](Term term) {
    if (term.kind() != Kind::Matmul || multiplies(target, out[term.source()].type()))
      return out.add(std::move(term));
    const auto named = term.as<operands::Matmul>();
    for (const TermId* factor : {&named.left, &named.right})
      term.replace(*factor, out.cast(*factor, Type::F32));
    return out.add(std::move(term));
  };
  return out.rewrite(program, rule);
}

}  // namespace fusevec::plan
