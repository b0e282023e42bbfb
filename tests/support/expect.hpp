#pragma once

// expect(is(a + b, {4, 6}), is(sum(a), 3), near(sqrt(x), roots, 1e-6));
//
// The claims of one `expect` are evaluated together, so those of equal length cost one compile between them.

#include <gtest/gtest.h>

#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "fusevec/fusevec.hpp"
#include "support/compare.hpp"

namespace fusevec::test {

/// The caller's place in its source. clang 14 has no std::source_location.
struct Line {
  explicit Line(const char* path = __builtin_FILE(), int line = __builtin_LINE())
      : file(path), number(line) {}
  const char* file;
  int number;
};

template <class Handle, class T>
struct Claim {
  Handle actual;
  std::vector<T> expected;
  double tolerance;
  Line line;

  void verify(const Vector<T>& result) const { report(difference(result.to_host(), expected, tolerance)); }
  void verify(const Scalar<T>& result) const { report(difference<T>({result.get()}, expected, tolerance)); }
  void report(const std::string& problem) const {
    if (!problem.empty()) ADD_FAILURE_AT(line.file, line.number) << problem;
  }
};

/// Claims the same bits, any NaN matching any other.
template <class T>
Claim<Expr<T>, T> is(const Expr<T>& actual, std::type_identity_t<std::vector<T>> expected,
                     Line line = Line()) {
  return {actual, std::move(expected), 0, line};
}

template <class T>
Claim<Val<T>, T> is(const Val<T>& actual, std::type_identity_t<T> expected, Line line = Line()) {
  return {actual, {expected}, 0, line};
}

/// Claims a relative error of at most `tolerance`.
template <class T>
Claim<Expr<T>, T> near(const Expr<T>& actual, std::type_identity_t<std::vector<T>> expected, double tolerance,
                       Line line = Line()) {
  return {actual, std::move(expected), tolerance, line};
}

template <class T>
Claim<Val<T>, T> near(const Val<T>& actual, std::type_identity_t<T> expected, double tolerance,
                      Line line = Line()) {
  return {actual, {expected}, tolerance, line};
}

template <class... Claims>
void expect(const Claims&... claims) {
  if constexpr (sizeof...(Claims) == 1) {
    (claims.verify(evaluate(claims.actual)), ...);
  } else {
    std::apply([&](const auto&... results) { (claims.verify(results), ...); }, evaluate(claims.actual...));
  }
}

}  // namespace fusevec::test
