// Teaches a small network to tell the arms of a spiral apart, by `grad`, and saves its weights for NumPy.

#include <numbers>

#include "example.hpp"
#include "layers.hpp"

namespace {

using fv::Index;
using layers::Tensor;

constexpr Index arms = 3, samples = 600, hidden = 48;
constexpr float rate = 0.3F, momentum = 0.9F;

struct Spiral {
  explicit Spiral(fv::Rng& rng) : labels(fv::iota<int>(samples) % arms) {
    const auto radius = rng.uniform<float>(samples, 0.1F, 1);
    const auto angle = 2 * std::numbers::pi_v<float> / arms * fv::cast<float>(labels) + 4 * radius +
                       rng.normal<float>(samples, 0, 0.15F);
    points = fv::stack({radius * fv::cos(angle), radius * fv::sin(angle)}, fv::axis(1));
  }

  fv::Vector<int> labels;
  fv::Vector<float> points;
};

Tensor logits(const Tensor& points, const Tensor& w1, const Tensor& b1, const Tensor& w2, const Tensor& b2) {
  return layers::linear(layers::gelu(layers::linear(points, w1, b1)), w2, b2);
}

void train(example::Arguments& arguments) {
  const Index steps = arguments.number("STEPS", 1'000, 1, 100'000'000);
  const std::filesystem::path folder = arguments.text("FOLDER", "weights");
  arguments.finish();
  std::filesystem::create_directories(folder);

  fv::Rng rng(1);
  const Spiral lessons(rng), test(rng);
  fv::Vector<float> w1 = rng.normal<float>({2, hidden}), b1 = fv::zeros<float>(hidden),
                    w2 = 0.1F * rng.normal<float>({hidden, arms}), b2 = fv::zeros<float>(arms);
  auto [v1, c1, v2, c2] = fv::evaluate(0 * w1, 0 * b1, 0 * w2, 0 * b2);
  const auto loss = [&](const auto&... weights) {
    return layers::cross_entropy(logits(lessons.points, weights...), lessons.labels);
  };

  fv::Scalar<float> latest;
  for (Index step = 1; step <= steps; ++step) {
    const auto [value, gradients] = fv::value_and_grad(loss, w1, b1, w2, b2);
    const auto& [g1, h1, g2, h2] = gradients;
    if (arguments.plan && step == 1) std::cout << fv::explain(value, gradients);
    fv::assign(std::tie(latest, v1, c1, v2, c2), value, momentum * v1 + g1, momentum * c1 + h1,
               momentum * v2 + g2, momentum * c2 + h2);
    fv::assign(std::tie(w1, b1, w2, b2), w1 - rate * v1, b1 - rate * c1, w2 - rate * v2, b2 - rate * c2);
    if (step == 1 || step % std::max<Index>(steps / 10, 1) == 0)
      std::cout << "step " << step << " of " << steps << ": loss " << latest.get() << std::endl;
  }

  for (const auto& [name, weights] :
       {std::pair{"w1.npy", w1}, {"b1.npy", b1}, {"w2.npy", w2}, {"b2.npy", b2}})
    fv::save_npy(folder / name, weights);
  std::cout << "wrote w1.npy, b1.npy, w2.npy and b2.npy to " << folder.string() << '\n';

  const auto saved = [&](const char* name) { return fv::load_npy<float>(folder / name); };
  const auto guesses = fv::argmax(
      logits(test.points, saved("w1.npy"), saved("b1.npy"), saved("w2.npy"), saved("b2.npy")), fv::axis(1));
  const Index right = fv::count(guesses == test.labels).get();
  std::cout << "the saved network gets " << right << " of " << samples << " new points right\n";
  if (steps >= 150) example::check(right > 0.95 * samples, "that is more than 95%");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "train", "[STEPS [FOLDER]]", train); }
