#pragma once

// What operations accept, and the way into and out of a handle.

#include <string>

#include "fusevec/detail/axes.hpp"
#include "fusevec/detail/element.hpp"
#include "fusevec/detail/runtime.hpp"
#include "fusevec/errors.hpp"

namespace fusevec {

template <class T>
class Expr;
template <class T>
class Vector;
template <class T>
class Val;
template <class T>
class Scalar;

namespace detail {
// Types that users hold live here, so that argument-dependent lookup does not search `detail`.
namespace types {
template <class T>
struct Literal;
}

/// Stands in after a failed static_assert, and fits anywhere, so that one mistake gives one message.
struct Invalid {};

/// `host`: it has no type of its own to impose, but takes the other operand's.
template <class T, bool Array, bool Host>
struct Traits {
  using element = T;
  static constexpr bool array = Array, host = Host;
};

template <class T>
Traits<T, true, false> handle_traits(const Expr<T>*);
template <class T>
Traits<T, false, false> handle_traits(const Val<T>*);

template <class X>
concept Handle = requires(X* x) {
  detail::handle_traits(x);
};

template <class X>
struct OperandTraits {};

/// A handle, a host number or struct, or a tuple of these.
template <class X>
concept Operand = requires {
  typename OperandTraits<X>::element;
};

template <class X>
using element_t = typename OperandTraits<X>::element;
template <class X>
concept ArrayOperand = Operand<X> && OperandTraits<X>::array;
template <class X>
concept SingleOperand = Operand<X> && !OperandTraits<X>::array;
template <class X>
concept HostOperand = Operand<X> && OperandTraits<X>::host;
/// Operands of which at least one is ours. A call on host numbers alone is left to the standard library.
template <class... Xs>
concept Operands = (Handle<Xs> || ...) && (Operand<Xs> && ...);

template <Handle X>
struct OperandTraits<X> : decltype(detail::handle_traits(std::declval<X*>())) {};
template <class X>
requires(Number<X> || (!Handle<X> && Struct<X>)) struct OperandTraits<X> : Traits<X, false, true> {
};
template <class X>
requires(std::is_enum_v<X>&& std::is_convertible_v<X, int>) struct OperandTraits<X>
    : Traits<decltype(+X{}), false, true> {
};
template <>
struct OperandTraits<long double> : Traits<double, false, true> {};
template <>
struct OperandTraits<Invalid> : Traits<int, false, true> {};
template <class T>
struct OperandTraits<types::Literal<T>> : Traits<T, false, true> {};
template <class... Xs>
requires(sizeof...(Xs) > 0 &&
         (Operand<std::remove_cvref_t<Xs>> && ...)) struct OperandTraits<std::tuple<Xs...>>
    : Traits<std::tuple<element_t<std::remove_cvref_t<Xs>>...>,
             (ArrayOperand<std::remove_cvref_t<Xs>> || ...), false> {
};
template <class A, class B>
requires Operand<std::tuple<A, B>>
struct OperandTraits<std::pair<A, B>>
    : Traits<std::pair<element_t<std::remove_cvref_t<A>>, element_t<std::remove_cvref_t<B>>>,
             ArrayOperand<std::tuple<A, B>>, false> {
};

/// The lazy handle of T that an element-wise operation on Xs gives.
template <class T, class... Xs>
using Lazy = std::conditional_t<(ArrayOperand<Xs> || ...), Expr<T>, Val<T>>;

/// What a handle holds. All are null in a default-constructed or moved-from one.
template <class T>
using Refs = std::array<Ref, field_count<T>>;

struct Access {
  template <class T>
  static Refs<T>& refs(Expr<T>& x) {
    return x.refs_;
  }
  template <class T>
  static Refs<T>& refs(Val<T>& x) {
    return x.refs_;
  }
};

inline Ref zero_of(Type type) {
  if (type != Type::C64 && type != Type::C128) return detail::literal(type, 0);
  const Type part = type == Type::C64 ? Type::F32 : Type::F64;
  return detail::apply(Op::MakeComplex, detail::literal(part, 0), detail::literal(part, 0));
}

template <class T>
void check_field_count() {
  if constexpr (64 < field_count<T>) {
    throw ValueError("a record of " + std::to_string(field_count<T>) +
                     " fields is past the limit of 64 fields: split it into several arrays");
  }
}

/// A handle's nodes, none null: a handle that holds nothing becomes an empty array, or zero.
template <Handle H>
Refs<element_t<H>>& refs_of(H& handle) {
  auto& refs = Access::refs(handle);
  if (!refs[0]) [[unlikely]] {
    detail::check_field_count<element_t<H>>();
    for (std::size_t i = 0; i < refs.size(); ++i) {
      const Type type = Leaves<element_t<H>>::type::codes[i];
      refs[i] = ArrayOperand<H> ? detail::empty_array(type) : detail::zero_of(type);
    }
  }
  return refs;
}

/// The node of a handle's first field. Like all that follows, it consumes an rvalue: see Ref.
template <Handle H>
Ref take(H handle) {
  return std::move(detail::refs_of(handle)[0]);
}

/// A handle of type H that takes its nodes from `fields` on, as they are.
template <class H>
H wrap(Ref* fields) {
  detail::check_field_count<element_t<H>>();
  H handle;
  for (Ref& ref : Access::refs(handle)) ref = std::move(*fields++);
  return handle;
}
template <class H>
H wrap(Ref field) {
  return detail::wrap<H>(&field);
}
template <class H>
H wrap(Fields fields) {
  return detail::wrap<H>(fields.data());
}

template <class K, class V>
std::pair<Expr<K>, Expr<V>> wrap_pair(std::pair<Fields, Fields> both) {
  return {detail::wrap<Expr<K>>(std::move(both.first)), detail::wrap<Expr<V>>(std::move(both.second))};
}

/// Moves member I out of an operand that is a record, as an operand. Take each member once.
template <std::size_t I, class X>
auto take_member(X& x) {
  if constexpr (Handle<X>) {
    using T = element_t<X>;
    return detail::wrap<Lazy<member_t<T, I>, X>>(Access::refs(x).data() + field_offset<T, I>);
  } else {
    return detail::host_member<I>(std::move(x));
  }
}

template <class X, std::size_t I>
using member_operand_t = decltype(detail::take_member<I>(std::declval<X&>()));

}  // namespace detail
}  // namespace fusevec
