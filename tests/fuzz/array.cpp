#include "array.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <utility>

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

Fields fields_of(const std::vector<Array>& arrays) {
  Fields all;
  for (const Array& x : arrays) {
    const Fields own =
        with_type<everything, Fields>(x.type(), [&]<class T>() { return fv::detail::fields_of(x.as<T>()); });
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

std::vector<Array> arrays_of(Fields fields, const std::vector<Array>& like) {
  std::vector<Array> arrays;
  arrays.reserve(like.size());
  auto* next = fields.data();
  for (const Array& x : like) {
    arrays.push_back(with_type<everything>(x.type(), [&]<class T>() {
      return fv::detail::wrap<Expr<T>>(std::exchange(next, next + fv::detail::field_count<T>));
    }));
  }
  return arrays;
}

fv::Plan plan_of(const std::vector<Array>& arrays) { return fv::detail::explain(fields_of(arrays)); }

std::vector<Cells> results_of(const std::vector<Array>& arrays) {
  Fields fields = fields_of(arrays);
  fv::detail::evaluate(fields);
  std::vector<Cells> results;
  for (const Array& x : arrays_of(std::move(fields), arrays))
    results.push_back(with_type<everything, Cells>(x.type(), [&]<class T>() { return download(x.as<T>()); }));
  return results;
}

}  // namespace fuzz
