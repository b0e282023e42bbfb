#pragma once

// What the examples share: arguments, progress, timing and checks.

#include <unistd.h>

#include <charconv>
#include <chrono>
#include <cmath>
#include <deque>
#include <fusevec/fusevec.hpp>
#include <iostream>
#include <stdexcept>
#include <string>

namespace fv = fusevec;

namespace example {

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The command line: `--plan` anywhere, and the rest in order.
class Arguments {
 public:
  Arguments(int count, char** words) {
    for (int i = 1; i < count; ++i) {
      const std::string word = words[i];
      if (word == "--plan") {
        plan = true;
      } else if (word == "--help" || word == "-h") {
        help = true;
      } else if (word.starts_with("--")) {
        throw UsageError("unknown option " + word);
      } else {
        rest_.push_back(word);
      }
    }
  }

  /// The next argument. Without a fallback it is required.
  std::string text(const std::string& name, const std::optional<std::string>& fallback = {}) {
    if (rest_.empty() && !fallback) throw UsageError(name + " is missing");
    if (rest_.empty()) return *fallback;
    std::string word = std::move(rest_.front());
    rest_.pop_front();
    return word;
  }

  fv::Index number(const std::string& name, fv::Index fallback, fv::Index least, fv::Index most) {
    const std::string word = text(name, std::to_string(fallback));
    fv::Index value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc() || end != word.data() + word.size() || value < least || value > most) {
      throw UsageError(name + " must be a whole number from " + std::to_string(least) + " to " +
                       std::to_string(most) + ", not '" + word + "'");
    }
    return value;
  }

  void finish() const {
    if (!rest_.empty()) throw UsageError("unexpected argument '" + rest_.front() + "'");
  }

  bool plan = false;
  bool help = false;

 private:
  std::deque<std::string> rest_;
};

class Timer {
 public:
  double milliseconds() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Reports on stderr once a second, so that short runs stay quiet.
class Progress {
 public:
  explicit Progress(std::string unit) : unit_(std::move(unit)) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (shown_ && terminal_) std::cerr << '\n';
  }

  /// `total` is 0 if it is not known.
  void report(fv::Index done, fv::Index total = 0) {
    if (since_.milliseconds() < 1000) return;
    since_ = {};
    shown_ = true;
    std::cerr << unit_ << ' ' << done << (total > 0 ? " of " + std::to_string(total) : "")
              << (terminal_ ? '\r' : '\n');
  }

 private:
  std::string unit_;
  Timer since_;
  bool shown_ = false;
  bool terminal_ = isatty(STDERR_FILENO) != 0;
};

inline void check(bool holds, const std::string& claim) {
  if (!holds) throw std::runtime_error("check failed: " + claim);
  std::cout << "checked: " << claim << '\n';
}

/// The larger of two errors, keeping a NaN so that it fails the check.
inline double worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

/// Prints a plan if it was asked for, and fails if it takes more kernels than it should.
inline void review(const Arguments& arguments, const fv::Plan& plan, std::size_t most_kernels) {
  if (arguments.plan) std::cout << plan;
  check(plan.kernel_count() <= most_kernels, "the plan takes at most " + std::to_string(most_kernels) +
                                                 (most_kernels == 1 ? " kernel" : " kernels"));
}

/// Runs `body`, and turns its errors into a message and an exit status.
inline int run(int count, char** words, const std::string& name, const std::string& usage,
               void (*body)(Arguments&)) {
  const std::string usage_line = "usage: " + name + " [--plan] " + usage + '\n';
  try {
    Arguments arguments(count, words);
    if (arguments.help) {
      std::cout << usage_line;
    } else {
      body(arguments);
    }
    return 0;
  } catch (const UsageError& error) {
    std::cerr << name << ": " << error.what() << '\n' << usage_line;
    return 2;
  } catch (const std::exception& error) {
    std::cerr << name << ": " << error.what() << '\n';
    return 1;
  }
}

}  // namespace example
