// Uses fusevec in the ways that need a process of their own. The argument names the scenario.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <map>
#include <numeric>
#include <thread>

#include "fusevec/fusevec.hpp"

#include "../support/forks.hpp"

namespace fv = fusevec;

namespace {

/// 90.
fv::Val<fv::Index> total() { return fv::sum(fv::iota(10) * 2); }

fv::Vector<int> faulty() { return fv::Vector<int>{1, 2, 3}[{0, 77}]; }

void compute() {
  std::cout << "total " << total() << '\n';
  std::cout << "compiles " << fv::stats().compiles << ", disk hits " << fv::stats().disk_hits << '\n';
}

// Made before any device, so it is destroyed after everything that the library has registered.
struct Late {
  fv::Vector<int> values;
  ~Late() {
    try {
      if (!values.empty()) std::cout << "late " << values * 2 << '\n';
    } catch (const fv::DeviceError& error) {
      std::cout << error.what() << '\n';
    }
  }
} late;

void keep_static_objects() {
  late.values = fv::Vector<int>{1, 2, 3};
  static const fv::Stream stream(fv::default_device());
  const fv::Scope scope({.stream = stream});
  static const fv::Vector<int> doubled = late.values * 2;
  thread_local const fv::Vector<int> again = doubled * 2;
}

void drop_faulty_stream() {
  {
    const fv::Scope scope({.stream = fv::Stream(fv::default_device())});
    faulty();
  }
  std::cerr << "the stream is gone\n";
}

void fork_after_use() {
  std::vector<int> ones(1 << 22, 1);
  fv::Vector<int> inherited(ones);
  std::cout << "parent " << fv::sum(inherited) << std::endl;
  if (::fork() == 0) {
    try {
      std::cout << "child " << fv::sum(inherited) << '\n';
    } catch (const fv::DeviceError& error) {
      std::cout << error.what() << "\non the CPU " << fv::sum(fv::Vector<int>(ones, fv::Device::cpu()))
                << '\n';
    }
    return;
  }
  int status = 0;
  ::wait(&status);
  std::cout << "child's status " << status << ", parent again " << fv::sum(inherited) << '\n';
}

/// Every call of the driver but the sort, with nothing that needs a kernel's result.
void exercise_driver() {
  std::vector<int> host(5'000'000);
  std::iota(host.begin(), host.end(), 0);
  fv::Vector<int> v(host);
  std::thread([&] {
    v.mutable_data();
    const fv::Vector<int> doubled = v * 2;
  }).join();

  const fv::Scope scope({.stream = fv::Stream::wrap(v.device(), nullptr)});
  fv::Vector<int> copy = v;
  copy.mutable_data();
  std::cout << v.device().description() << (copy.to_host() == host ? ": same" : ": different") << '\n';
  fv::Kernel({"out"}, "__shared__ int fixed[256]; fixed[threadIdx.x] = 1; out[0] = fixed[out[1]];")
      .launch({.grid = {1}, .block = {256}, .shared_bytes = 48 * 1024}, fv::out(copy));
  copy = {};
  v.device().trim();
}

const std::map<std::string, void (*)()> scenarios{
    {"compute", compute},
    {"compute_without_sigchld",
     [] {
       std::signal(SIGCHLD, SIG_IGN);
       compute();
     }},
    {"name_device", [] { std::cout << fv::default_device() << '\n'; }},
    {"second_gpu", [] { fv::Device::cuda(1); }},
    {"borrow_host_memory",
     [] {
       const int host = 0;
       fv::borrow(&host, 1, fv::default_device());
     }},
    {"keep_static_objects", keep_static_objects},
    {"never_wait", [] { [[maybe_unused]] static const auto* const kept = new auto(faulty()); }},
    {"drop_faulty_stream", drop_faulty_stream},
    {"fork_after_use", fork_after_use},
    {"exercise_driver", exercise_driver},
};

}  // namespace

int main(int argc, char** argv) try {
  scenarios.at(argc == 2 ? argv[1] : "")();
} catch (const fv::DeviceError& error) {
  std::cout << "DeviceError: " << error.what() << '\n';
  return 1;
} catch (const fv::Error& error) {
  std::cout << "Error: " << error.what() << '\n';
  return 1;
}
