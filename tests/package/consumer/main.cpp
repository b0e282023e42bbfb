#include <fusevec/fusevec.hpp>
#include <iostream>

namespace fv = fusevec;

int main() {
  const fv::Vector<float> price{101.f, 99.f, 104.f, 97.f}, volume{10.f, 0.f, 30.f, 20.f};
  const auto traded = fv::filter(price * volume, volume > 0);
  const auto fall = fv::max(fv::inclusive_scan(price, fv::maximum) - price);
  const auto [sorted, worst] = fv::evaluate(fv::sort(traded), fall);
  std::cout << sorted << ' ' << worst.get();

  // Errors must cross the library's boundary with their types.
  try {
    std::cout << price + fv::zeros<float>(3);
  } catch (const fv::ShapeError&) {
    std::cout << " ShapeError";
  }
}
