#include "derivatives.hpp"

#include <fmt/core.h>

#include <functional>
#include <sstream>

namespace fuzz::derivatives {
namespace {

using Function = std::function<fv::Val<double>(const Array&, const Array&)>;

constexpr fv::Index most_elements = 4'000;

/// `x`, cycled or cut to that shape.
Array fitted(const Array& x, const fv::Shape& shape) {
  if (x.shape() == shape) return x;
  const fv::Index count = shape.element_count();
  return fv::reshape(fv::slice(fv::tile(fv::flatten(x), (count - 1) / x.size() + 1), 0, count), shape);
}

/// Something that every rule takes.
Array tamed(const Array& x) {
  if (x.size() > most_elements) return fv::slice(fv::flatten(x), 0, most_elements);
  return x.rank() == 0 || x.rank() > 3 ? fv::flatten(x) : x;
}

fv::Val<double> weighed(Dice& dice, const Array& x) { return fv::sum(x * dice.reals(x.shape())); }

fv::Val<double> random_function(Dice dice, const Array& a, const Array& b, std::string& listing) {
  std::vector<Array> made{b, a};
  listing.clear();
  for (fv::Index steps = dice.between(1, 5); steps > 0; --steps) {
    const Rule& rule = dice.among(rules());
    const Array x = made.back(), y = fitted(dice.among(made), x.shape());
    listing += (std::ostringstream() << "  " << rule.name << " of " << x.shape() << '\n').str();
    made.push_back(tamed(rule.apply(dice, x, y)));
  }
  const auto last = weighed(dice, made.back());
  return dice.one_in(2) ? last : last + weighed(dice, dice.among(made));
}

fv::Shape random_shape(Dice& dice) {
  std::vector<fv::Index> extents(dice.between(1, 3));
  for (fv::Index& extent : extents) extent = dice.one_in(5) ? dice.between(9, 20) : dice.between(1, 5);
  if (dice.one_in(10))
    extents.front() = dice.between(129, 200), extents.resize(std::min<std::size_t>(extents.size(), 2));
  return fv::Shape(extents);
}

std::optional<std::string> compare(const Function& f, Dice& dice, bool runs) {
  const fv::Shape shape = random_shape(dice);
  const fv::Vector<double> a = dice.reals(shape), b = dice.reals(shape), u = dice.reals(shape),
                           v = dice.reals(shape);
  const auto [by_a, by_b] = fv::grad(f, a, b);
  if (by_a.shape() != shape || by_b.shape() != shape)
    return "a derivative has another shape than its argument";
  if (!runs)
    return fv::explain(by_a, by_b).kernel_count() > 0 ? std::nullopt : std::optional("it has no kernel");

  const auto [whole_a, whole_b] = fv::evaluate(by_a, by_b);
  const double slope = (fv::sum(whole_a * u) + fv::sum(whole_b * v)).get();
  const auto difference = [&](double step) {
    const auto at = [&](double t) { return f(fv::evaluate(a + t * u), fv::evaluate(b + t * v)).get(); };
    return (at(step) - at(-step)) / (2 * step);
  };
  const double fine = difference(1e-7), coarse = difference(3e-7), tolerance = 1e-5 * (1 + std::abs(fine));
  // Where the two differ, the steps have crossed a kink.
  if (std::abs(slope - fine) <= tolerance || std::abs(fine - coarse) > tolerance / 4) return std::nullopt;
  return fmt::format("the derivative along a direction is {}, but finite differences give {}", slope, fine);
}

}  // namespace

fv::Vector<double> Dice::reals(const fv::Shape& shape) {
  std::vector<double> values(shape.element_count());
  for (double& value : values) value = std::uniform_real_distribution(-1.0, 1.0)(engine_);
  return {values, shape};
}

fv::Vector<fv::Index> Dice::indices(const fv::Shape& shape, fv::Index end) {
  std::vector<fv::Index> values(shape.element_count());
  for (fv::Index& value : values) value = between(0, end - 1);
  return {values, shape};
}

std::optional<std::string> check(std::uint64_t seed, std::uint64_t number, bool runs) {
  Dice dice(seed * 1'000'003 + number);
  const Dice start(dice.between(0, 1'000'000'000));
  std::string listing;
  const Function f = [&](const Array& a, const Array& b) { return random_function(start, a, b, listing); };
  const Function of_gradient = [&](const Array& a, const Array& b) {
    const auto [by_a, by_b] = fv::grad(f, a, b);
    Dice weights(number);
    const auto first = weighed(weights, by_a);
    return first + weighed(weights, by_b);
  };
  const bool twice = number % 3 == 2;
  std::optional<std::string> failure;
  try {
    failure = compare(twice ? of_gradient : f, dice, runs);
  } catch (const fv::Error& error) {
    failure = error.what();
  }
  if (!failure) return failure;
  return fmt::format("{}{}\n{}", twice ? "of second derivatives, " : "", *failure, listing);
}

}  // namespace fuzz::derivatives
