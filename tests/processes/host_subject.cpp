// Uses the CPU and the simulator from processes and threads in the unusual state that its argument names.

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <map>
#include <thread>

#include "fusevec/fusevec.hpp"

#include "../support/forks.hpp"

namespace fv = fusevec;

namespace {

void count_threads() {
  const std::string description = fv::default_device().description();
  std::cout << description << '\n';
  const int threads = std::stoi(description.substr(description.find(' ')));
  std::cout << "sorted " << fv::is_sorted(fv::sort(-fv::iota<int>(1 << 20))).get();

  // No step ends before all have begun.
  fv::Scalar<int> met = 0;
  fv::For({"met", "all"}, "i", "atomicAdd(&met[0], 1); while (atomicAdd(&met[0], 0) < all) {}")
      .launch(threads, fv::out(met), threads);
  const std::filesystem::directory_iterator tasks("/proc/self/task");
  std::cout << ", met " << met << ", threads " << std::distance(begin(tasks), end(tasks)) << ".\n";
}

// The workers start in the odd mode here, and must not keep it.
void start_rounding_down() {
  const auto thirds = [] {
    return fv::count(fv::Vector<float>(fv::full(1 << 22, 1.0F)) / 3.0F == 0x1.555556p-2F).get();
  };
  std::fesetround(FE_DOWNWARD);
  const fv::Index first = thirds();
  std::fesetround(FE_TONEAREST);
  std::cout << "nearest " << first << " then " << thirds() << '\n';
}

/// Plans and compiles new kernels, and uses every thread.
void work(const char* when, int power) {
  const fv::Vector<fv::Index> x = fv::iota(1 << 20) * fv::literal(power) + 1;
  fv::Scalar<fv::Index> last = fv::max(fv::sort(-x) * -1 - 1);
  fv::For({"last"}, "i", "last[0] /= " + std::to_string(power) + ";").launch(1, fv::out(last));
  std::cout << when << ' ' << last << '\n';
}

// Made before anything of the library's, so destroyed after it.
struct Late {
  const char* when = nullptr;
  int power = 0;
  ~Late() {
    if (when != nullptr) work(when, power);
  }
} late;

void work_in_destructors() {
  late.when = "static";
  late.power = 2;
  thread_local const Late own{"thread", 3};
  work("main", 1);
}

template <std::size_t... I>
void scan_wide_records(std::index_sequence<I...> /*fields*/) {
  constexpr fv::Index n = 3000;
  const fv::Vector<double> ones = fv::full(n, 1.0);
  const auto records = fv::zip((ones * double{I})...);
  const auto add = [](auto a, auto b) { return std::tuple(get<I>(a) + get<I>(b)...); };
  constexpr std::size_t last = sizeof...(I) - 1;
  std::cout << "wide " << get<last>(fv::evaluate(fv::inclusive_scan(records, add)))[n - 1] << ' '
            << get<last>(fv::evaluate(fv::reduce_segments(records, n, std::tuple(0.0 * I...), add))) << '\n';
}

void* use_much_stack(void* /*unused*/) {
  const fv::Vector<fv::Index> x = fv::iota(100'000);
  std::cout << "scan " << fv::max(fv::cumsum(x)) << '\n';
  scan_wide_records(std::make_index_sequence<24>());

  fv::Expr<fv::Index> deep = fv::slice(x, 0, 2);
  for (int i = 0; i < 20'000; ++i) deep = deep + 1;
  fv::Expr<fv::Index> looped = x;
  const auto count_on = [](auto v) { return fv::fold(0, 2, v, [](auto state, auto) { return state + 1; }); };
  for (int i = 0; i < 300; ++i) looped = fv::map(looped, count_on);
  const fv::Plan guarded = fv::explain(fv::where(x > 1, looped, 0));
  std::cout << "planned " << (fv::explain(deep).source(0).size() > 1 && guarded.source(0).size() > 1) << '\n';

  fv::Scalar<int> y = 77'777;
  fv::For({"y"}, "i",
          "volatile int big[100000]; for (int k = 0; k < 100000; ++k) big[k] = k; y[0] = big[y[0]];")
      .launch(1, fv::out(y));
  std::cout << "text " << y << '\n';
  try {
    x[{-1}].to_host();
  } catch (const fv::IndexError&) {
    std::cout << "caught\n";
  }
  return nullptr;
}

void use_small_stack() {
#ifdef __SANITIZE_THREAD__
  constexpr std::size_t bytes = 2 << 20;  // The sanitizer keeps its own state there.
#else
  constexpr std::size_t bytes = 128 << 10;
#endif
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, bytes);
  ::pthread_setattr_default_np(&attributes);
  std::thread(use_much_stack, nullptr).join();
}

// The first forks meet the other threads as they start the device and compile.
void fork_beside_work() {
  const auto is_right = [](fv::Index n) {
    const fv::Vector<fv::Index> x = fv::iota(n);
    return fv::max(fv::cumsum(x)).get() == n * (n - 1) / 2;
  };
  const fv::Index many = std::getenv("FUSEVEC_DEVICE") == std::string("cpu") ? 20'000 : 300;
  std::atomic<bool> done{false};
  std::atomic<int> wrong{0};
  const auto keep_working = [&](fv::Index n) {
    while (!done) wrong += is_right(n) ? 0 : 1;
  };
  std::thread small(keep_working, 10), large(keep_working, many);
  for (int i = 0; i < 40 && wrong == 0; ++i) {
    if (::fork() == 0) {
      ::alarm(100);
      std::exit(is_right(10) && is_right(many) ? 0 : 1);
    }
    int status = 0;
    ::wait(&status);
    wrong += status == 0 ? 0 : 1;
  }
  done = true;
  small.join();
  large.join();
  std::cout << "wrong " << wrong << '\n';
}

// The test's compiler makes a file in its TMPDIR, and then keeps running.
void begin_compile() {
  std::thread([] { fv::sum(fv::iota(10)).get(); }).detach();
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    for (const auto& folder : std::filesystem::directory_iterator(std::getenv("TMPDIR"))) {
      if (exists(folder.path() / "begun")) return;
    }
  }
}

template <class State>
void descend() {
  State w = fv::zeros<float>(4);
  for (int step = 0; step < 10; ++step) {
    w -= 0.5F * (w - 1.0F);
    fv::sum(w).get();
  }
}

// Graphs that grow or share nodes, but keep no state.
void grow_without_state() {
  descend<fv::Vector<float>>();
  const fv::Expr<int> shared = fv::iota<int>(4) * 2;
  for (int degree = 1; degree < 10; ++degree) {
    fv::Expr<int> polynomial = shared;
    for (int i = 0; i < degree; ++i) polynomial = polynomial * shared + 1;
    fv::sum(polynomial).get();
  }
}

const std::map<std::string, void (*)()> scenarios{
    {"count_threads", count_threads},
    {"compute", [] { std::cout << "total " << fv::sum(fv::iota(10)) << '\n'; }},
    {"compute_without_path",
     [] {
       ::unsetenv("PATH");
       std::cout << "total " << fv::sum(fv::iota(10)) << '\n';
     }},
    {"start_rounding_down", start_rounding_down},
    {"work_in_destructors", work_in_destructors},
    {"use_small_stack", use_small_stack},
    {"fork_beside_work", fork_beside_work},
    {"exit_during_compile", begin_compile},
    {"die_during_compile",
     [] {
       begin_compile();
       std::raise(SIGKILL);
     }},
    {"keep_lazy_state", descend<fv::Expr<float>>},
    {"grow_without_state", grow_without_state},
};

}  // namespace

int main(int argc, char** argv) try {
  ::alarm(300);  // a hang fails the test
  scenarios.at(argc == 2 ? argv[1] : "")();
} catch (const fv::Error& error) {
  std::cout << "Error: " << error.what() << '\n';
  return 1;
}
