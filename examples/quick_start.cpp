// Prices millions of European options by the Black-Scholes formula: calls, puts and means in one kernel.

#include "example.hpp"

namespace {

constexpr double rate = 0.02;
constexpr double volatility = 0.3;

// The same code serves arrays on a device and, for the check, numbers on the host.
template <class Real>
auto black_scholes(const Real& spot, const Real& strike, const Real& years) {
  using std::erfc, std::exp, std::log, std::sqrt;
  const auto normal_cdf = [](const auto& d) { return 0.5 * erfc(d * -sqrt(0.5)); };
  const auto spread = volatility * sqrt(years);
  const auto d1 = (log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
  const auto discounted = strike * exp(-rate * years);
  const auto call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
  return std::pair(call, call - spot + discounted);
}

void quick_start(example::Arguments& arguments) {
  const fv::Index n = arguments.number("OPTIONS", 4'000'000, 1, 2'000'000'000);
  arguments.finish();

  fv::Rng rng(1);
  const auto [spot, strike, years] = fv::evaluate(rng.uniform<float>(n, 5, 30), rng.uniform<float>(n, 1, 100),
                                                  rng.uniform<float>(n, 0.25, 10));

  const auto [call, put] = black_scholes(spot, strike, years);  // Lazy: nothing has run.
  const auto all = std::tuple(call, put, fv::mean(call), fv::mean(put));
  arguments.plan = true;
  example::review(arguments, fv::explain(all), 1);

  fv::evaluate(all);  // The first evaluation compiles the kernel, or finds it in the disk cache.
  fv::synchronize();
  const example::Timer timer;
  const auto [calls, puts, mean_call, mean_put] = fv::evaluate(all);
  fv::synchronize();
  const double milliseconds = timer.milliseconds();

  const auto sample = fv::slice(fv::zip(spot, strike, years, calls, puts), 0, n, n / 1000 + 1);
  double error = 0;
  for (const auto& [s, k, t, c, p] : sample.to_host()) {
    const auto [host_call, host_put] = black_scholes<double>(s, k, t);
    error = example::worse(error, std::abs(c - host_call) + std::abs(p - host_put));
  }
  example::check(error < 1e-3, "a sample agrees with the host's prices in double precision");

  std::cout << "device: " << calls.device() << " (" << calls.device().description() << ")\n"
            << "mean call " << mean_call << ", mean put " << mean_put << '\n'
            << n << " options in " << milliseconds << " ms\n";
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "quick_start", "[OPTIONS]", quick_start); }
