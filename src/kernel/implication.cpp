#include "kernel/implication.hpp"

#include <algorithm>
#include <map>

namespace fusevec::kernel {
namespace {

class Prover {
 public:
  Prover(const Kernel& kernel, std::vector<Promise>* promises) : kernel_(kernel), promises_(promises) {}

  bool implies(ValueId narrow, ValueId wide, int depth) {
    constexpr int deepest = 200;
    constexpr std::size_t most_pairs = 512;
    if (narrow == wide || (kernel_[wide].code == Code::Constant && kernel_[wide].number != 0)) return true;
    if (depth == deepest || known_.size() >= most_pairs) return false;
    const auto [found, is_new] = known_.try_emplace({narrow, wide}, false);
    if (is_new) found->second = decide(narrow, wide, depth + 1);
    return found->second;
  }

 private:
  bool decide(ValueId narrow, ValueId wide, int depth) {
    const Instruction &from = kernel_[narrow], &to = kernel_[wide];
    const auto follows = [&](ValueId part) { return implies(narrow, part, depth); };
    const auto suffices = [&](ValueId part) { return implies(part, wide, depth); };
    if (is_and(to)) return std::all_of(to.operands.rbegin(), to.operands.rend(), follows);
    if (is_and(from) && std::any_of(from.operands.rbegin(), from.operands.rend(), suffices)) return true;
    if (to.code == Code::OpenGuard && std::any_of(to.operands.begin(), to.operands.end(), follows))
      return true;
    if (promises_ == nullptr || from.code != Code::OpenGuard ||
        !std::all_of(from.operands.begin(), from.operands.end(), suffices))
      return false;
    promises_->push_back({narrow, wide});
    return true;
  }

  static bool is_and(const Instruction& each) { return each.is(Op::And); }

  const Kernel& kernel_;
  std::vector<Promise>* promises_;
  std::map<std::pair<ValueId, ValueId>, bool> known_;
};

}  // namespace

bool implies(const Kernel& kernel, ValueId narrow, ValueId wide, std::vector<Promise>* promises) {
  return Prover(kernel, promises).implies(narrow, wide, 0);
}

}  // namespace fusevec::kernel
