#include "support/errors.hpp"

#include <boost/core/demangle.hpp>

namespace fusevec::test {

testing::AssertionResult contains(std::string_view text, std::initializer_list<std::string_view> fragments) {
  for (const std::string_view fragment : fragments) {
    if (text.find(fragment) == std::string_view::npos) {
      return testing::AssertionFailure() << '"' << fragment << "\" is missing from: " << text;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult throws(const std::type_info& type, const std::function<void()>& action,
                                std::initializer_list<std::string_view> fragments) {
  try {
    action();
  } catch (const std::exception& error) {
    if (typeid(error) == type) return contains(error.what(), fragments);
    return testing::AssertionFailure()
           << "it threw " << boost::core::demangle(typeid(error).name()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "it threw nothing";
}

}  // namespace fusevec::test
