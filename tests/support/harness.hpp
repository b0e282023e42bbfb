#pragma once

// All that a conformance test includes. Tests stay outside namespace fusevec, to see it as users do.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/define_struct.hpp>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include "fusevec/fusevec.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/expect.hpp"
#include "support/lengths.hpp"
#include "support/reference.hpp"

namespace fv = fusevec;

namespace fusevec::test {

using fusevec::Index;

inline constexpr float nan32 = std::numeric_limits<float>::quiet_NaN();
inline constexpr float infinity32 = std::numeric_limits<float>::infinity();

/// `values` on the device, `offset` elements into a buffer that goes on after them. Copies of the first and
/// last value pad it, so a kernel that strays counts them twice.
template <class T>
fv::Expr<T> upload(const std::vector<T>& values, Index offset = 0) {
  if (offset == 0) return fv::Vector<T>(values);
  std::vector<T> padded(offset, values.empty() ? T{} : values.front());
  padded.insert(padded.end(), values.begin(), values.end());
  padded.insert(padded.end(), offset, values.empty() ? T{} : values.back());
  return fv::slice(fv::Vector<T>(padded), offset, offset + std::ssize(values));
}

/// Calls `body(n)` for each length, and stops at the first that fails.
inline void sweep(const std::vector<Index>& all, const std::function<void(Index)>& body) {
  for (const Index n : all) {
    SCOPED_TRACE("length " + std::to_string(n));
    body(n);
    if (testing::Test::HasFailure()) return;
  }
}

/// f(0), ..., f(n - 1) on the host.
template <class F>
auto table(Index n, F f) {
  std::vector<std::decay_t<decltype(f(n))>> result;
  result.reserve(n);
  for (Index i = 0; i < n; ++i) result.push_back(f(i));
  return result;
}

/// `f` of each element, or of the elements at each position, on the host.
template <class F, class T, class... Rest>
auto each(F f, const std::vector<T>& first, const std::vector<Rest>&... rest) {
  return table(std::ssize(first), [&](Index i) { return f(first[i], rest[i]...); });
}

/// The elements of `values` whose `mask` is true, on the host.
template <class T>
std::vector<T> selected(const std::vector<T>& values, const std::vector<bool>& mask) {
  std::vector<T> result;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (mask[i]) result.push_back(values[i]);
  }
  return result;
}

template <class T>
std::string printed(const T& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

/// How much `stats()` grows from here on.
class Meter {
 public:
  Index launches() const { return fv::stats().launches - start_.launches; }
  Index host_waits() const { return fv::stats().host_waits - start_.host_waits; }
  Index bytes_live() const { return fv::stats().bytes_live - start_.bytes_live; }
  /// Kernels that were not loaded yet, whether the compiler or the disk cache gave them.
  Index new_kernels() const {
    return fv::stats().compiles + fv::stats().disk_hits - start_.compiles - start_.disk_hits;
  }

 private:
  decltype(fv::stats()) start_ = fv::stats();
};

}  // namespace fusevec::test
