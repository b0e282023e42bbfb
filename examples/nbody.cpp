// Gravity between all pairs of bodies. A whole time step is one kernel, with a loop for each body.

#include "example.hpp"

namespace {

struct Triple {
  BOOST_HANA_DEFINE_STRUCT(Triple, (float, x), (float, y), (float, z));
};
struct Body {
  BOOST_HANA_DEFINE_STRUCT(Body, (Triple, position), (Triple, velocity), (float, mass));
};

constexpr float time_step = 0.01F;
constexpr float softening = 0.01F;

/// a + scale * b
fv::Val<Triple> add_scaled(const fv::Val<Triple>& a, const fv::Val<float>& scale, const fv::Val<Triple>& b) {
  const auto [ax, ay, az] = a;
  const auto [bx, by, bz] = b;
  return fv::make<Triple>(ax + scale * bx, ay + scale * by, az + scale * bz);
}

fv::Expr<Body> stepped(const fv::Vector<Body>& bodies) {
  return fv::map(bodies, [&](const fv::Val<Body>& body) {
    const auto acceleration = fv::fold(0, bodies.size(), Triple{}, [&](auto total, auto j) {
      const auto other = bodies[j];  // Its velocity is not used, so it is not loaded.
      const auto towards = add_scaled(other[&Body::position], -1, body[&Body::position]);
      const auto [dx, dy, dz] = towards;
      const auto inverse = fv::rsqrt(dx * dx + dy * dy + dz * dz + softening);
      return add_scaled(total, other[&Body::mass] * inverse * inverse * inverse, towards);
    });
    const auto velocity = add_scaled(body[&Body::velocity], time_step, acceleration);
    return fv::make<Body>(add_scaled(body[&Body::position], time_step, velocity), velocity,
                          body[&Body::mass]);
  });
}

/// The largest error in a sample of the velocities, against the host's own step in double precision.
double host_error(const std::vector<Body>& before, const std::vector<Body>& after) {
  double error = 0;
  for (std::size_t i = 0; i < before.size(); i += before.size() / 100 + 1) {
    const Triple at = before[i].position;
    double vx = before[i].velocity.x, vy = before[i].velocity.y, vz = before[i].velocity.z;
    for (const Body& other : before) {
      const double dx = other.position.x - at.x, dy = other.position.y - at.y, dz = other.position.z - at.z;
      const double pull = time_step * other.mass / std::pow(dx * dx + dy * dy + dz * dz + softening, 1.5);
      vx += pull * dx, vy += pull * dy, vz += pull * dz;
    }
    error = example::worse(
        error, std::hypot(vx - after[i].velocity.x, vy - after[i].velocity.y, vz - after[i].velocity.z));
  }
  return error;
}

void nbody(example::Arguments& arguments) {
  const fv::Index n = arguments.number("BODIES", 8192, 1, 10'000'000);
  const fv::Index steps = arguments.number("STEPS", 10, 1, 1'000'000);
  arguments.finish();

  fv::Rng rng(1);
  const auto x = rng.normal<float>(n), y = rng.normal<float>(n), z = rng.normal<float>(n);
  fv::Vector<Body> bodies = fv::make<Body>(fv::make<Triple>(x, y, z), Triple{}, 1.0 / static_cast<double>(n));
  example::review(arguments, fv::explain(stepped(bodies)), 1);

  const example::Timer timer;
  fv::Vector<Body> before;
  example::Progress progress("step");
  for (fv::Index step = 1; step <= steps; ++step) {
    before = bodies;
    bodies = stepped(bodies);
    fv::synchronize();  // Only so that progress is of work done, not of work queued.
    progress.report(step, steps);
  }
  std::cout << n << " bodies: " << steps << " steps in " << timer.milliseconds() << " ms\n";
  example::check(host_error(before.to_host(), bodies.to_host()) < 1e-5,
                 "the last step agrees with the host's");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "nbody", "[BODIES [STEPS]]", nbody); }
