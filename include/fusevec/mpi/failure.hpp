#pragma once

// An exception as a number and a text, which another rank can throw again.

#include <exception>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "fusevec/errors.hpp"
#include "fusevec/files.hpp"

namespace fusevec::mpi::detail {

struct Failure {
  int kind = 0;
  std::string message;
};

template <class... Kinds>
struct KindsOfFailure {
  static Failure describe(const std::exception_ptr& thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::exception& error) {
      int kind = 0;
      (void)(((dynamic_cast<const Kinds*>(&error) != nullptr) || (++kind, false)) || ...);
      return {kind, error.what()};
    } catch (...) {
      return {sizeof...(Kinds), "another rank threw something that is no std::exception"};
    }
  }

  [[noreturn]] static void raise(const Failure& failure) {
    int kind = 0;
    ((failure.kind == kind++ ? raise_as<Kinds>(failure.message) : void()), ...);
    throw std::runtime_error(failure.message);
  }

  template <class Kind>
  static void raise_as(const std::string& message) {
    if constexpr (std::is_constructible_v<Kind, std::string>) {
      throw Kind(message);
    } else {
      throw Kind();
    }
  }
};

/// Each before its bases. Any other becomes a `std::runtime_error`.
using Failures = KindsOfFailure<ShapeError, IndexError, ValueError, CompileError, OutOfMemory, DeviceError,
                                FileError, InternalError, Error, std::invalid_argument, std::domain_error,
                                std::length_error, std::out_of_range, std::logic_error, std::range_error,
                                std::overflow_error, std::underflow_error, std::bad_alloc>;

}  // namespace fusevec::mpi::detail
