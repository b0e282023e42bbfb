#include "array.hpp"

#include <array>
#include <bit>
#include <cmath>

namespace fuzz {
namespace {

template <class T>
Number rounded(Number value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value);
  } else {
    // A double that lost digits must not look like a tie.
    auto nearest = static_cast<double>(value);
    if (nearest != value && !std::isnan(value) && std::bit_cast<std::uint64_t>(nearest) % 2 == 0) {
      nearest = std::nextafter(nearest, nearest < value ? HUGE_VAL : -HUGE_VAL);
    }
    return static_cast<float>(T(nearest));
  }
}

template <class T>
Cells download(const Expr<T>& x) {
  Cells cells;
  for (const auto& element : x.to_host()) {
    if constexpr (is_in<T>(Record)) {
      cells.push_back({static_cast<Number>(std::get<0>(element)), static_cast<Number>(std::get<1>(element))});
    } else if constexpr (is_in<T>(Complex)) {
      cells.push_back({element.real(), element.imag()});
    } else if constexpr (std::is_arithmetic_v<T>) {
      cells.push_back({static_cast<Number>(element)});
    } else {
      cells.push_back({static_cast<float>(element)});
    }
  }
  return cells;
}

Expr<double> or_empty(const std::vector<Expr<double>>& arrays, std::size_t i) {
  return i < arrays.size() ? arrays[i] : Expr<double>();
}

}  // namespace

const Element& element_of(int type) {
  static constexpr std::array<Element, Types::count> elements{{
      {"bool", Bool, 1},
      {"int8_t", Signed, 8},
      {"int16_t", Signed, 16},
      {"int32_t", Signed, 32},
      {"int64_t", Signed, 64},
      {"uint8_t", Unsigned, 8},
      {"uint16_t", Unsigned, 16},
      {"uint32_t", Unsigned, 32},
      {"uint64_t", Unsigned, 64},
      {"half", Float, 16, rounded<fv::half>},
      {"bfloat16", Float, 16, rounded<fv::bfloat16>},
      {"float", Float, 32, rounded<float>},
      {"double", Float, 64, rounded<double>},
      {"complex<float>", Complex, 32, rounded<float>},
      {"complex<double>", Complex, 64, rounded<double>},
      {"tuple<int16_t, int64_t>", Record, 16},
  }};
  return elements.at(type);
}

Array upload(int type, const Cells& cells, Index skipped) {
  return with_type<everything>(type, [&]<class T>() {
    std::vector<T> host(skipped);
    for (const Cell& cell : cells) host.push_back(from_cell<T>(cell));
    const Expr<T> whole = fv::Vector<T>(host);
    return skipped == 0 ? whole : fv::slice(whole, skipped, std::ssize(host));
  });
}

fv::Plan plan_of(const Array& x, const std::vector<Expr<double>>& others) {
  return *with_type<everything, std::optional<fv::Plan>>(
      x.type(), [&]<class T>() { return fv::explain(x.as<T>(), or_empty(others, 0), or_empty(others, 1)); });
}

std::vector<Cells> results_of(const Array& x, const std::vector<Expr<double>>& others) {
  return with_type<everything, std::vector<Cells>>(x.type(), [&]<class T>() {
    const auto results = fv::evaluate(x.as<T>(), or_empty(others, 0), or_empty(others, 1));
    return std::vector<Cells>{download<T>(std::get<0>(results)), download<double>(std::get<1>(results)),
                              download<double>(std::get<2>(results))};
  });
}

}  // namespace fuzz
