#pragma once

// Parameters that take counts and positions in any of their spellings.

#include "fusevec/detail/convert.hpp"

namespace fusevec::detail {

template <class X>
concept IntegerOperand = Operand<X> && Integer<element_t<X>>;

/// One host integer of any type.
struct Position {
  template <Integer N>
  Position(N number) : value(detail::host_cast<Index>(number)) {}

  Index value;
};

/// A parameter that takes whatever converts to an Index, and refuses a value that would wrap.
struct HostIndex {
  HostIndex() = default;
  // By value, so that a `static const int` member needs no definition.
  template <class N>
  requires(!std::is_class_v<N> && std::is_convertible_v<N, Index>) HostIndex(N number)
      : value(checked(number)) {}
  template <class N>
  requires(std::is_class_v<std::remove_reference_t<N>>&& std::is_convertible_v<N, Index>)
      HostIndex(N&& number)
      : value(checked(number)) {}
  template <class T>
  HostIndex(const Val<T>&) {
    static_assert(never<T>,
                  "fusevec: this argument is a host integer, not a Val: call get() on it, or inside a "
                  "callable index the array, as m[r * width + c]");
  }

  Index value = 0;

 private:
  template <class N>
  static Index checked(N& number) {
    if constexpr (requires { static_cast<long double>(+number); }) {
      const auto wide = static_cast<long double>(+number);
      if (!(wide >= -0x1p63L && wide < 0x1p63L)) refuse(wide);
    }
    return static_cast<Index>(number);
  }

  [[noreturn, gnu::cold]] static void refuse(long double number) {
    const std::string digits = std::to_string(number);
    throw ValueError("the host number " + digits.substr(0, digits.find_first_of(".,")) +
                     " does not fit in fv::Index, a signed 64-bit integer: if an unsigned value has wrapped "
                     "below zero, work it out in a signed type");
  }
};

/// A host integer or a Val of one, as a single I64.
struct Count {
  template <Operand N>
  Count(N n) {
    if constexpr (IntegerOperand<N> && SingleOperand<N>) {
      ref = detail::node_as<Index>(std::move(n));
    } else {
      static_assert(
          never<N>,
          "fusevec: a length or a bound is one integer, on the host or a Val: convert it to fv::Index");
    }
  }

  Ref ref;
};

/// Integers: one, as a single I64; an array, in its own type; or a braced list.
class Indices {
 public:
  template <class X>
  Indices(X x) : single_(!ArrayOperand<X>) {
    if constexpr (IntegerOperand<X>) {
      ref_ = detail::node_as<std::conditional_t<ArrayOperand<X>, element_t<X>, Index>>(std::move(x));
    } else if constexpr (std::is_base_of_v<Expr<bool>, X>) {
      static_assert(never<X>,
                    "fusevec: a mask is not an array of indices: write fv::filter(x, mask), or "
                    "fv::nonzero(mask) for its positions");
    } else {
      static_assert(
          never<X>,
          "fusevec: indices are integers, or an fv::Vector or Expr of them: write fv::cast<fv::Index>(i)");
    }
  }
  Indices(std::initializer_list<Position> list) {
    for (Position position : list) list_.push_back(position.value);
  }

  /// A braced list goes to the device of `array`.
  Ref beside(const Ref& array) {
    if (ref_) return std::move(ref_);
    return detail::upload(Type::I64, list_.data(), std::ssize(list_), detail::device_of(array));
  }

  /// As `beside`, with one index as an array of one.
  Ref array_beside(const Ref& array) {
    if (!single_) return beside(array);
    return std::move(detail::full(detail::literal(Type::I64, 1), {std::move(ref_)})[0]);
  }

 private:
  Ref ref_;
  std::vector<Index> list_;
  bool single_ = false;
};

template <class Result, class T>
Result gathered(Expr<T> x, Indices indices) {
  Fields fields = detail::fields_of(std::move(x));
  Ref positions = indices.beside(fields[0]);
  return detail::wrap<Result>(detail::gather(std::move(fields), std::move(positions)));
}

/// The member of a struct, or of each struct in an array, that `pointer` names.
template <class H, class M, class S>
Lazy<M, H> named_member(H handle, M S::*pointer) {
  using T = element_t<H>;
  if constexpr (Record<T> && std::is_base_of_v<S, T>) {
    // A member pointer is a run-time value: find the first field of that member in a sample.
    const T sample{};
    const void* wanted = nullptr;
    detail::each_field(sample.*pointer,
                       [&](const auto& field) { wanted = wanted != nullptr ? wanted : &field; });
    Ref* next = detail::refs_of(handle).data();
    Ref* found = nullptr;
    detail::each_field(sample, [&](const auto& field) {
      if (&field == wanted) found = next;
      ++next;
    });
    if (found == nullptr) {
      throw ValueError(
          "x[&S::member]: that member is not a field of the struct: list it in BOOST_HANA_ADAPT_STRUCT");
    }
    return detail::wrap<Lazy<M, H>>(found);
  } else {
    static_assert(never<H>,
                  "fusevec: x[&S::member] needs elements of the struct S: for a tuple, write fv::get<I>(x)");
    return {};
  }
}

}  // namespace fusevec::detail
