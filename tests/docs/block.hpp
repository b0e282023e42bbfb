#pragma once

// What a code block of the manual may take for granted, and how it is checked.

#include <gtest/gtest.h>

#include <fusevec/fusevec.hpp>
#include <iostream>
#include <sstream>
#include <string>

namespace fv = fusevec;

/// Runs `block`, whose output must hold, in order, the text of each `// prints TEXT` comment in its `source`.
template <class Block>
void expect_printed(Block block, const std::string& source) {
  std::ostringstream captured;
  {
    const auto restore = [](std::streambuf* original) { std::cout.rdbuf(original); };
    const std::unique_ptr<std::streambuf, decltype(restore)> original(std::cout.rdbuf(captured.rdbuf()));
    block();
    fv::synchronize();
  }

  const std::string output = captured.str();
  const std::string marker = "// prints ";
  std::istringstream lines(source);
  std::size_t position = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.find(marker) == std::string::npos) continue;
    const std::string expected = line.substr(line.find(marker) + marker.size());
    position = output.find(expected, position);
    ASSERT_NE(position, std::string::npos) << "wanted " << expected << " in:\n" << output;
    position += expected.size();
  }
}
