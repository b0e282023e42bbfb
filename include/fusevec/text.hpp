#pragma once

// CUDA C++ as text. It is compiled at first use, for whichever device it runs on; a mistake in it is a
// CompileError that shows the line. An optional `preamble` holds helper functions, types and constants.

#include "fusevec/detail/text.hpp"
#include "fusevec/vector.hpp"

namespace fusevec {

/// In a Function's signature, `Span<const T>` takes a whole array.
/// The text sees `size()`, a checked `[]` and an unchecked `data()`.
template <class T>
struct Span {};

/// A size in one to three dimensions, as `{256}` or `{16, 16}`.
struct Dim3 {
  Dim3() = default;
  template <std::integral X, std::integral Y = int, std::integral Z = int>
  Dim3(X width, Y height = 1, Z depth = 1)
      : x(detail::types::Extent(width).value),
        y(detail::types::Extent(height).value),
        z(detail::types::Extent(depth).value) {}

  Index x = 1, y = 1, z = 1;
};

/// The shape of a Kernel's launch.
struct LaunchConfig {
  Dim3 grid{};
  Dim3 block{};
  detail::types::Extent shared_bytes = 0;  ///< What `fv::dynamic_shared<T>()` points to.
};

namespace detail {
namespace types {

template <class H>
struct Out {
  H& handle;
};

}  // namespace types

template <class P>
struct FunctionParameter {
  static_assert(Number<P>,
                "fusevec: a Function takes numbers and fv::Span<const T>: pass a record's fields one by one");
  static constexpr TextParameter code{type_code<P>, false};
  template <class X>
  using Walked = X;

  template <class X>
  static Ref node(X x) {
    return std::move(detail::fields_as<P, Fit::Widen>(std::move(x))[0]);
  }
};

template <class T>
struct FunctionParameter<Span<T>> {
  static_assert(std::is_const_v<T>,
                "fusevec: a Function only reads: write fv::Span<const T>, or use fv::For to write");
  using Element = std::remove_const_t<T>;
  static_assert(Number<Element>, "fusevec: records are stored a field per buffer: take a Span of each field");
  static constexpr TextParameter code{type_code<Element>, true};
  template <class X>
  using Walked = Val<Element>;

  template <class X>
  static Ref node(X x) {
    static_assert(ArrayOperand<X>,
                  "fusevec: a Span parameter takes an array: pass an fv::Vector or an fv::Expr");
    return std::move(detail::fields_as<Element, Fit::Same>(std::move(x))[0]);
  }
};

template <class H>
TextArgument text_argument(types::Out<H> out) {
  detail::check_one_field<element_t<H>>();
  return {type_code<element_t<H>>, detail::refs_of(out.handle).data(), {}, {}};
}

template <class X>
TextArgument text_argument(X x) {
  TextArgument argument;
  if constexpr (!Operand<X>) {
    static_assert(never<X>,
                  "fusevec: a launch takes arrays, Vals, numbers and fv::out(...): put host data in an "
                  "fv::Vector first");
  } else if constexpr (!Number<element_t<X>>) {
    detail::check_one_field<element_t<X>>();
  } else if constexpr (Handle<X>) {
    argument.type = type_code<element_t<X>>;
    argument.input = detail::take(std::move(x));
  } else {
    const auto number = static_cast<element_t<X>>(x);
    argument.type = type_code<element_t<X>>;
    std::memcpy(argument.bytes.data(), &number, sizeof number);
  }
  return argument;
}

}  // namespace detail

/// Lets a launch write to `v`, which first gets memory of its own, with the same contents.
template <class T>
detail::types::Out<Vector<T>> out(Vector<T>& v) {
  return {v};
}
/// The text sees a span of one element.
template <class T>
detail::types::Out<Scalar<T>> out(Scalar<T>& s) {
  return {s};
}
template <class X>
int out(const X&) {
  static_assert(detail::never<X>,
                "fusevec: fv::out takes a named Vector or Scalar that is not const: evaluate into one first");
  return 0;
}

template <class Signature>
class Function;

/// A pure function. It applies element-wise to arrays and Vals, and serves and fuses as any callable does.
template <class Result, class... Parameters>
class Function<Result(Parameters...)> {
  static_assert(detail::Number<Result>,
                "fusevec: a Function returns one number: write one Function for each field");

 public:
  Function(std::vector<std::string> names, std::string body, std::string preamble = {})
      : text_(detail::make_function(std::move(names), parameters, detail::type_code<Result>, std::move(body),
                                    std::move(preamble))) {}
  // A move copies, so that no Function is ever without its text.
  Function(const Function&) = default;
  Function& operator=(const Function&) = default;

  template <class... Xs>
  auto operator()(Xs... xs) const {
    if constexpr (sizeof...(Xs) != sizeof...(Parameters)) {
      static_assert(detail::never<Xs...>,
                    "fusevec: a Function takes one argument for each parameter of its signature");
      return Val<Result>{};
    } else {
      using Lazy =
          detail::Lazy<Result, typename detail::FunctionParameter<Parameters>::template Walked<Xs>...>;
      detail::Fields arguments;
      (arguments.push_back(detail::FunctionParameter<Parameters>::node(std::move(xs))), ...);
      return detail::wrap<Lazy>(detail::call_function(text_, std::move(arguments)));
    }
  }

 private:
  static constexpr std::array<detail::TextParameter, sizeof...(Parameters)> parameters{
      detail::FunctionParameter<Parameters>::code...};

  std::shared_ptr<const detail::FunctionText> text_;
};

/// A loop whose steps run in parallel, in any order. It is compiled once for each list of argument types.
class For {
 public:
  /// `index` names the step's number, an `Index`.
  For(std::vector<std::string> names, std::string index, std::string body, std::string preamble = {})
      : text_(detail::make_for(std::move(names), std::move(index), std::move(body), std::move(preamble))) {}
  For(const For&) = default;
  For& operator=(const For&) = default;

  /// Evaluates lazy arguments, and queues steps 0 to n - 1. Arrays arrive as spans, the rest as values.
  template <class... Xs>
  void launch(detail::types::Extent n, Xs... xs) const {
    std::array<detail::TextArgument, sizeof...(Xs)> arguments{detail::text_argument(std::move(xs))...};
    detail::launch_for(*text_, n.value, arguments);
  }

 private:
  std::shared_ptr<detail::LaunchText> text_;
};

/// The body of a `__global__` function. It is compiled once for each list of argument types.
class Kernel {
 public:
  Kernel(std::vector<std::string> names, std::string body, std::string preamble = {})
      : text_(detail::make_kernel(std::move(names), std::move(body), std::move(preamble))) {}
  Kernel(const Kernel&) = default;
  Kernel& operator=(const Kernel&) = default;

  /// Queues it, with arguments as for `For::launch`. An empty grid does nothing.
  template <class... Xs>
  void launch(const LaunchConfig& config, Xs... xs) const {
    std::array<detail::TextArgument, sizeof...(Xs)> arguments{detail::text_argument(std::move(xs))...};
    const Dim3 &grid = config.grid, &block = config.block;
    detail::launch_kernel(*text_,
                          {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, config.shared_bytes.value},
                          arguments);
  }

 private:
  std::shared_ptr<detail::LaunchText> text_;
};

}  // namespace fusevec
