#pragma once

#include <stdexcept>

#include "fusevec/detail/export.hpp"

namespace fusevec {

/// The base of every error that fusevec throws.
class FUSEVEC_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Lengths that do not match, a negative count, or bad bounds or offsets.
class FUSEVEC_API ShapeError : public Error {
 public:
  using Error::Error;
};

/// An index outside its array.
class FUSEVEC_API IndexError : public Error {
 public:
  using Error::Error;
};

/// A value that an operation cannot take, or input past a stated limit.
class FUSEVEC_API ValueError : public Error {
 public:
  using Error::Error;
};

/// A kernel that did not compile, or a missing compiler.
class FUSEVEC_API CompileError : public Error {
 public:
  using Error::Error;
};

/// A device ran out of memory. It stays usable.
class FUSEVEC_API OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// A device is unavailable or has failed.
class FUSEVEC_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// A bug in fusevec, which its message asks you to report.
class FUSEVEC_API InternalError : public Error {
 public:
  using Error::Error;
};

}  // namespace fusevec
