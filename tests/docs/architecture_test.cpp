// The walk through the planner in docs/architecture.md shows what the passes really print.

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "support/passes.hpp"

namespace {

namespace fv = fusevec;

TEST(Architecture, ShowsWhatEachPassPrints) {
  std::ostringstream page;
  page << std::ifstream(ARCHITECTURE_PAGE).rdbuf();
  ASSERT_THAT(page.str(), testing::HasSubstr("`x / sum(filter(x, m))`"));

  const auto x = fv::Vector<float>::uninitialized(100, fv::Device::cpu());
  const auto m = fv::Vector<bool>::uninitialized(100, fv::Device::cpu());
  const auto passes = fv::test::passes_of(fv::test::signature_for(x / fv::sum(fv::filter(x, m))));
  ASSERT_FALSE(passes.empty());
  for (const auto& [name, text] : passes) {
    EXPECT_NE(page.str().find("**`" + name + "`**"), std::string::npos)
        << "the page does not describe " << name;
    const auto repeats = [&, &name = name, &text = text](const char* pass) {
      return name != pass && text == passes.at(pass);
    };
    const bool changes_nothing = text.empty() || repeats("import_graph") || repeats("push_filters");
    const std::string block = ("```text\n== " + name).append("\n").append(text).append("```\n");
    EXPECT_EQ(page.str().find("== " + name) == std::string::npos, changes_nothing) << name;
    EXPECT_TRUE(changes_nothing || page.str().find(block) != std::string::npos) << "the page lacks\n"
                                                                                << block;
  }
}

}  // namespace
