// Prices an Asian option by simulation: random numbers, a loop for each path and the statistics in one
// kernel, with no array in memory.

#include "example.hpp"

namespace {

// A call, one year out, on the geometric mean of the prices on evenly spaced dates.
constexpr double spot = 100, strike = 100, rate = 0.05, volatility = 0.2;
constexpr double drift = rate - volatility * volatility / 2;

fv::Expr<double> payoffs(fv::Rng& rng, fv::Index paths, fv::Index dates) {
  const double interval = 1.0 / static_cast<double>(dates);
  const fv::Draws draws = rng.draws();
  return fv::tabulate(paths, [&](auto path) {
    const auto end = fv::fold(0, dates, std::tuple(0.0F, 0.0F), [&](auto state, auto date) {
      const auto [log_return, total] = state;
      const auto next =
          log_return + drift * interval + volatility * std::sqrt(interval) * draws.normal<float>(path, date);
      return std::tuple(next, total + next);
    });
    const auto average = spot * fv::exp(fv::get<1>(end) / dates);
    return fv::cast<double>(std::exp(-rate) * fv::maximum(average - strike, 0));
  });
}

/// The geometric mean is log-normal, so its option has a formula.
double exact_price(double dates) {
  const double mean = std::log(spot) + drift * (dates + 1) / (2 * dates);
  const double deviation = volatility * std::sqrt((dates + 1) * (2 * dates + 1) / 6) / dates;
  const double d = (mean - std::log(strike)) / deviation;
  const auto normal_cdf = [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; };
  return std::exp(-rate) *
         (std::exp(mean + deviation * deviation / 2) * normal_cdf(d + deviation) - strike * normal_cdf(d));
}

void monte_carlo(example::Arguments& arguments) {
  const fv::Index paths = arguments.number("PATHS", 1'000'000, 1000, 1'000'000'000'000);
  const fv::Index dates = arguments.number("DATES", 52, 1, 10'000);
  arguments.finish();

  // Batches of about 2^28 draws, so that a long run can show its progress.
  const fv::Index batch = (fv::Index{1} << 28) / dates;
  fv::Rng rng(1);
  const example::Timer timer;
  double total = 0, squares = 0;
  example::Progress progress("path");
  for (fv::Index done = 0; done < paths; done += batch) {
    progress.report(done, paths);
    const auto payoff = payoffs(rng, std::min(batch, paths - done), dates);
    const auto moments = std::pair(fv::sum(payoff), fv::sum(payoff * payoff));
    if (done == 0) example::review(arguments, fv::explain(moments), 1);
    const auto [batch_total, batch_squares] = fv::evaluate(moments);
    total += batch_total.get();
    squares += batch_squares.get();
  }

  const auto n = static_cast<double>(paths);
  const double price = total / n;
  const double standard_error = std::sqrt((squares / n - price * price) / n);
  const double exact = exact_price(static_cast<double>(dates));
  std::cout << paths << " paths in " << timer.milliseconds() << " ms: " << price << " +- " << standard_error
            << ", exactly " << exact << '\n';
  example::check(std::abs(price - exact) < 4 * standard_error + 1e-4,
                 "the price is within four standard errors of the formula's");
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "monte_carlo", "[PATHS [DATES]]", monte_carlo);
}
