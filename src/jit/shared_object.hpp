#pragma once

#include <string_view>

namespace fusevec::jit {

/// Host code, loaded from bytes. Each has static variables of its own.
class SharedObject {
 public:
  /// Throws CompileError.
  explicit SharedObject(std::string_view image);
  SharedObject(const SharedObject&) = delete;
  SharedObject& operator=(const SharedObject&) = delete;
  ~SharedObject();

  /// Null if there is none.
  void* symbol(const char* name) const;

 private:
  void* handle_ = nullptr;
};

}  // namespace fusevec::jit
