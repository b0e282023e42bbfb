#pragma once

// An Expr of any element type, and the way from a type chosen at run time back to templates.

#include <any>
#include <complex>
#include <fusevec/fusevec.hpp>
#include <stdexcept>
#include <tuple>

#include "model.hpp"

namespace fuzz {

namespace fv = fusevec;
using fv::Expr;
using fv::Index;
using fv::Val;
using fv::detail::Fields;

using Pair = std::tuple<std::int16_t, std::int64_t>;

template <class... Ts>
struct TypeList {
  static constexpr int count = sizeof...(Ts);
};
using Types = TypeList<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                       std::uint16_t, std::uint32_t, std::uint64_t, fv::half, fv::bfloat16, float, double,
                       std::complex<float>, std::complex<double>, Pair>;

/// T's place in Types.
template <class T>
inline constexpr int type_number = []<class... Ts>(TypeList<Ts...>) {
  int number = 0;
  static_cast<void>(((std::is_same_v<T, Ts> || (++number, false)) || ...));
  return number;
}(Types{});

template <class T>
constexpr bool is_in(unsigned families) {
  if (std::is_same_v<T, bool>) return (families & Bool) != 0;
  if (std::is_integral_v<T>) return (families & (std::is_signed_v<T> ? Signed : Unsigned)) != 0;
  if (std::is_same_v<T, Pair>) return (families & Record) != 0;
  return (families & (type_number<T> > type_number<double> ? Complex : Float)) != 0;
}

const Element& element_of(int type);

class Array {
 public:
  Array() = default;
  template <class T>
  Array(const Expr<T>& handle) : type_(type_number<T>), handle_(handle) {}

  int type() const { return type_; }
  template <class T>
  const Expr<T>& as() const {
    return *std::any_cast<Expr<T>>(&handle_);
  }

 private:
  int type_ = 0;
  std::any handle_;
};

/// Calls `f.operator()<T>()` for the T numbered `type`. Only those of `families` are compiled.
template <unsigned families, class Result = Array, class Function, class... Ts>
Result with_type(int type, Function f, TypeList<Ts...>) {
  Result result;
  const auto attempt = [&]<class T>() {
    if constexpr (is_in<T>(families)) {
      if (type == type_number<T>) result = f.template operator()<T>();
      return type == type_number<T>;
    }
    return false;
  };
  if (!(attempt.template operator()<Ts>() || ...))
    throw std::logic_error("a rule got a type that it does not take");
  return result;
}

template <unsigned families, class Result = Array, class Function>
Result with_type(int type, Function f) {
  return with_type<families, Result>(type, f, Types{});
}

template <class T>
T from_cell(const Cell& cell) {
  if constexpr (is_in<T>(Record)) {
    return {static_cast<std::int16_t>(cell.first), static_cast<std::int64_t>(cell.second)};
  } else if constexpr (is_in<T>(Complex)) {
    return T(std::complex<Number>(cell.first, cell.second));
  } else if constexpr (is_in<T>(Float)) {
    return T(static_cast<double>(cell.first));
  } else {
    return static_cast<T>(cell.first);
  }
}

/// One functor for every operator, which keeps down the number of instantiations.
template <class T>
struct Combine {
  Combiner op;

  Val<T> operator()(const Val<T>& a, const Val<T>& b) const {
    if constexpr (is_in<T>(integers)) {
      if (op == Combiner::Add) return a + b;
      if (op == Combiner::Xor) return a ^ b;
      if (op == Combiner::AddAndOne) return a + b + 1;
    }
    if constexpr (is_in<T>(Float)) {
      if (op == Combiner::FloatSum) return a + b;
    }
    if constexpr (is_in<T>(ordered)) {
      if (op == Combiner::Maximum) return fv::maximum(a, b);
    }
    return op == Combiner::Earlier ? a : b;
  }
};

template <class T>
struct Less {
  Sorter order;

  Val<bool> operator()(const Val<T>& a, const Val<T>& b) const {
    if constexpr (is_in<T>(integers)) {
      if (order == Sorter::Halved) return a >> 1 < b >> 1;
    }
    return order == Sorter::Ascending ? a < b : b < a;
  }
};

/// Stores `cells` after `skipped` other elements, which leave them unaligned.
Array upload(int type, const Cells& cells, Index skipped);

// The typed interface fixes the number and types of results and fields when it is compiled. To choose them at
// random, these go by the untyped layer that it forwards to.

Fields fields_of(const std::vector<Array>& arrays);
/// Arrays of the types of `like`.
std::vector<Array> arrays_of(Fields fields, const std::vector<Array>& like);
fv::Plan plan_of(const std::vector<Array>& arrays);
/// Evaluates all together.
std::vector<Cells> results_of(const std::vector<Array>& arrays);

}  // namespace fuzz
