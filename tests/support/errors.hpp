#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <string_view>
#include <typeinfo>

#include "fusevec/errors.hpp"

namespace fusevec::test {

/// Whether `text` holds every one of `fragments`.
testing::AssertionResult contains(std::string_view text, std::initializer_list<std::string_view> fragments);

/// Whether `action` throws exactly `type`, with every one of `fragments` in its message.
testing::AssertionResult throws(const std::type_info& type, const std::function<void()>& action,
                                std::initializer_list<std::string_view> fragments);

}  // namespace fusevec::test

/// EXPECT_ERROR(fv::ShapeError, a + b, "3", "4") checks the error's type, and what its message must name.
#define EXPECT_ERROR(type, expression, ...) \
  EXPECT_TRUE(::fusevec::test::throws(typeid(type), [&] { static_cast<void>(expression); }, {__VA_ARGS__}))
