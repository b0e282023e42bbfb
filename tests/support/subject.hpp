#pragma once

// Runs a scenario of processes/subject.cpp in a process of its own.

#include <sys/wait.h>

#include <filesystem>
#include <string>
#include <vector>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace fusevec::test {

struct Outcome {
  int status;          ///< The exit status, or minus the signal that ended it.
  std::string output;  ///< stdout and stderr.
};

inline std::filesystem::path tests_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

/// `settings` are NAME=VALUE, added to this process's environment.
inline Outcome run_subject(const std::string& scenario, const std::vector<std::string>& settings = {},
                           const char* program = "subject") {
  std::vector<std::string> command{"/usr/bin/env"};
  command.insert(command.end(), settings.begin(), settings.end());
  command.insert(command.end(), {tests_folder() / program, scenario});
  const support::TemporaryFolder folder;
  const int status = support::run_program(command, "/dev/null", folder.path() / "output");
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
          support::read_file(folder.path() / "output").value_or("")};
}

/// The same for processes/host_subject.cpp, which needs no GPU and is run by the unit tests only.
inline Outcome run_host_subject(const std::string& scenario, std::vector<std::string> settings = {}) {
  settings.insert(settings.begin(), "FUSEVEC_DEVICE=cpu");
  return run_subject(scenario, settings, "host_subject");
}

}  // namespace fusevec::test

/// EXPECT_OUTCOME(run_subject("compute"), 0, "total 90") checks the status, and what the output must hold.
#define EXPECT_OUTCOME(outcome, expected_status, ...)                     \
  do {                                                                    \
    const ::fusevec::test::Outcome actual = (outcome);                    \
    EXPECT_EQ(actual.status, expected_status) << actual.output;           \
    EXPECT_TRUE(::fusevec::test::contains(actual.output, {__VA_ARGS__})); \
  } while (false)
