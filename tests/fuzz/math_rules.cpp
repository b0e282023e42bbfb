// Functions whose last bits are the device's own. On one device, equal arguments must give equal bits in
// every kernel. So the model is the function evaluated alone, once that has been found close to the host's.

#include <cfloat>
#include <cmath>
#include <functional>

#include "builder.hpp"

namespace fuzz {
namespace {

struct MathFunction {
  /// `f` takes two operands, both on the host or both arrays, and may ignore the second.
  template <class F>
  MathFunction(const char* code, F f)
      : form(code), on_host(f), on_arrays([f](const Array& x, const Array& y) {
          return with_type<Float>(x.type(), [&]<class T>() { return f(x.as<T>(), y.as<T>()); });
        }) {}

  const char* form;
  std::function<Number(Number, Number)> on_host;
  std::function<Array(const Array&, const Array&)> on_arrays;
};

const std::vector<MathFunction>& functions() {
  static const std::vector<MathFunction> all{
      {"exp({})", [](auto x, auto) { return fv::exp(x); }},
      {"exp2({})", [](auto x, auto) { return fv::exp2(x); }},
      {"expm1({})", [](auto x, auto) { return fv::expm1(x); }},
      {"log({})", [](auto x, auto) { return fv::log(x); }},
      {"log1p({})", [](auto x, auto) { return fv::log1p(x); }},
      {"log2({})", [](auto x, auto) { return fv::log2(x); }},
      {"log10({})", [](auto x, auto) { return fv::log10(x); }},
      {"cbrt({})", [](auto x, auto) { return fv::cbrt(x); }},
      {"sin({})", [](auto x, auto) { return fv::sin(x); }},
      {"cos({})", [](auto x, auto) { return fv::cos(x); }},
      {"tan({})", [](auto x, auto) { return fv::tan(x); }},
      {"asin({})", [](auto x, auto) { return fv::asin(x); }},
      {"acos({})", [](auto x, auto) { return fv::acos(x); }},
      {"atan({})", [](auto x, auto) { return fv::atan(x); }},
      {"sinh({})", [](auto x, auto) { return fv::sinh(x); }},
      {"cosh({})", [](auto x, auto) { return fv::cosh(x); }},
      {"tanh({})", [](auto x, auto) { return fv::tanh(x); }},
      {"asinh({})", [](auto x, auto) { return fv::asinh(x); }},
      {"acosh({})", [](auto x, auto) { return fv::acosh(x); }},
      {"atanh({})", [](auto x, auto) { return fv::atanh(x); }},
      {"erf({})", [](auto x, auto) { return fv::erf(x); }},
      {"erfc({})", [](auto x, auto) { return fv::erfc(x); }},
      {"pow({}, -2)", [](auto x, auto) { return fv::pow(x, -2); }},
      {"pow({}, 3)", [](auto x, auto) { return fv::pow(x, 3); }},
      {"pow({}, 11)", [](auto x, auto) { return fv::pow(x, 11); }},
      {"pow({}, {})", [](auto x, auto y) { return fv::pow(x, y); }},
      {"atan2({}, {})", [](auto x, auto y) { return fv::atan2(x, y); }},
      {"hypot({}, {})", [](auto x, auto y) { return fv::hypot(x, y); }},
      {"remainder({}, {})", [](auto x, auto y) { return fv::remainder(x, y); }},
  };
  return all;
}

/// Within the manual's 8 epsilon of the type that it is computed in, before it is rounded to its own.
bool is_close(const Element& element, Number actual, Number exact) {
  if (!std::isfinite(exact)) return identical({actual}, {exact});
  const bool wide = element.bits == 64;
  const Number slack =
      8 * (wide ? DBL_EPSILON : FLT_EPSILON) * std::max<Number>(std::abs(exact), wide ? DBL_MIN : FLT_MIN);
  return actual >= element.round(exact - slack) && actual <= element.round(exact + slack);
}

void math_function(Builder& b) {
  const MathFunction& f = functions()[b.between(0, std::ssize(functions()) - 1)];
  const Value& x = b.pick(Float);
  const Value& y = b.clean_partner(x.type(), x.size());
  const std::string code = fmt::format(fmt::runtime(f.form), x.name, y.name);
  Cells cells = cells_from(x.size(), [&](Index i) {
    return Cell{f.on_host(x.cells[i].first, y.cells[i].first), 0, x.cells[i].fault};
  });
  if (b.executes()) {
    const Cells alone =
        results_of({f.on_arrays(upload(x.type(), x.cells, 0), upload(y.type(), y.cells, 0))}).front();
    for (Index i = 0; i < x.size(); ++i) {
      if (!is_close(x.element(), alone[i].first, cells[i].first)) {
        throw std::runtime_error(
            fmt::format("{}[{}] is {}, far from {}", code, i, alone[i].first, cells[i].first));
      }
      cells[i].first = alone[i].first;
    }
  }
  b.emit(code, f.on_arrays(x.lazy, y.lazy), cells, Flow::ElementWise);
}

}  // namespace

std::vector<Rule> math_rules() { return {math_function, math_function, math_function, math_function}; }

}  // namespace fuzz
