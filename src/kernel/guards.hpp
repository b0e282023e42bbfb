#pragma once

// A guard is a bool that holds where a loop's result is needed, and the loop takes no step elsewhere. A loop
// that several branches need gets an open guard, which each of them widens, so that one copy serves them all:
// `where(m, f(x), 0) + where(n, f(x), 0)` runs `f` once, where `m || n`.

#include <unordered_map>

#include "kernel/builder.hpp"

namespace fusevec::kernel {

class Guards {
 public:
  Guards(Kernel& kernel, Builder& builder)
      : kernel_(kernel), builder_(builder), always_(builder.truth(true)) {}

  /// A guard that holds where `guard` does, and wherever `widen` adds.
  ValueId open(ValueId guard);
  /// Whether `open` is open, and in the same part of the kernel: one loop, or one side of a look-back.
  bool is_alike(ValueId open, ValueId guard) const;
  /// Makes `open` hold where `guard` does too, and tells whether that was possible. `of_elements` says that
  /// what it guards is only ever needed for a position.
  bool widen(ValueId open, ValueId guard, bool of_elements);
  /// Whether `wide` holds wherever `narrow` does. With `on_promise`, open guards may have to stay so narrow.
  bool covers(ValueId wide, ValueId narrow, bool on_promise);

 private:
  bool depends_on(ValueId value, ValueId open) const;

  Kernel& kernel_;
  Builder& builder_;
  ValueId always_;
  std::unordered_multimap<ValueId, ValueId> promised_;  // by open guard
};

/// Turns open guards into operations. They may name later values, so this numbers the kernel's code afresh.
void close_guards(Kernel& kernel);

}  // namespace fusevec::kernel
