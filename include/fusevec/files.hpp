#pragma once

// Arrays in NumPy's .npy files, and in safetensors files.

#include <filesystem>
#include <string>

#include "fusevec/vector.hpp"

namespace fusevec {
namespace detail {

FUSEVEC_API Ref load_npy(const std::filesystem::path& path, Type type, const std::optional<Device>& device);
FUSEVEC_API void save_npy(const std::filesystem::path& path, Ref x);
struct TensorFile;

template <class T>
constexpr Type stored_type() {
  static_assert(Number<T>, "fusevec: a file holds numbers: load or save each field of a record by itself");
  return type_code<T>;
}

}  // namespace detail

namespace qualified {

/// A file is missing, cut short or malformed, or cannot be written.
class FUSEVEC_API FileError : public Error {
 public:
  using Error::Error;
};

/// The array in the file, which must hold elements of type T. Without a device: the scope's, else the
/// default.
template <class T>
Vector<T> load_npy(const std::filesystem::path& path, const std::optional<Device>& device = {}) {
  return detail::wrap<Vector<T>>(detail::load_npy(path, detail::stored_type<T>(), device));
}

/// Evaluates an array or a value, waits, and replaces the file. If that fails, the old one stays whole.
template <detail::Handle X>
void save_npy(const std::filesystem::path& path, X x) {
  detail::stored_type<detail::element_t<X>>();
  detail::save_npy(path, detail::take(std::move(x)));
}

/// An open safetensors file. Its header is checked at once, and a tensor is read when it is asked for.
class FUSEVEC_API Safetensors {
 public:
  explicit Safetensors(const std::filesystem::path& path);
  // No moves, so that none is ever empty.
  Safetensors(const Safetensors&) = default;
  Safetensors& operator=(const Safetensors&) = default;
  ~Safetensors() = default;

  /// In sorted order.
  std::vector<std::string> names() const;
  bool contains(std::string_view name) const;
  /// The format's own word, as `BF16`.
  std::string type(std::string_view name) const;
  Shape shape(std::string_view name) const;
  /// The tensor, which must hold elements of type T.
  template <class T>
  Vector<T> get(std::string_view name, const std::optional<Device>& device = {}) const {
    return detail::wrap<Vector<T>>(load(name, detail::stored_type<T>(), device));
  }

 private:
  detail::Ref load(std::string_view name, detail::Type type, const std::optional<Device>& device) const;

  std::shared_ptr<const detail::TensorFile> file_;
};

}  // namespace qualified
}  // namespace fusevec
