#pragma once

// Arrays that are lent to MPI.

#include "fusevec/mpi/layout.hpp"

namespace fusevec::mpi::detail {

template <class T>
concept Record = requires {
  std::tuple_size<Expr<T>>::value;
};

enum class Use { Send, Receive, ReceiveSomeRows };

/// Where MPI finds one field.
struct Buffer {
  std::byte* address;
  Index element_bytes;
};

/// The fields of an array, each with a copy on the host if MPI cannot reach its device.
template <class T>
class Fields {
 public:
  explicit Fields(Expr<T> evaluated) : resident_(std::move(evaluated)) {}

  void lend(Use use, const Device& on, std::vector<Buffer>& buffers) {
    const bool direct = resident_.device() == on;
    if (!direct) {
      staged_ = use == Use::Receive ? Vector<T>::uninitialized(resident_.size(), on) : resident_.to(on);
    }
    Vector<T>& lent = direct ? resident_ : staged_;
    T* address = use == Use::Send ? const_cast<T*>(lent.data()) : lent.mutable_data();
    buffers.push_back({reinterpret_cast<std::byte*>(address), sizeof(T)});
  }

  Expr<T> take_back() {
    if (!staged_.empty()) resident_.copy_from(std::span(staged_.data(), staged_.size()));
    return std::move(resident_);
  }

 private:
  Vector<T> resident_, staged_;
};

template <Record T>
class Fields<T> {
 public:
  explicit Fields(Expr<T> evaluated) : members_(members_of(std::move(evaluated))) {}

  void lend(Use use, const Device& on, std::vector<Buffer>& buffers) {
    std::apply([&](auto&... each) { (each.lend(use, on, buffers), ...); }, members_);
  }

  Expr<T> take_back() {
    return std::apply([](auto&... each) { return fusevec::make<T>(each.take_back()...); }, members_);
  }

 private:
  struct Wrap {
    template <class... Members>
    std::tuple<Fields<Members>...> operator()(Expr<Members>... each) const {
      return {Fields<Members>(std::move(each))...};
    }
  };
  using Members = decltype(std::apply(Wrap{}, fusevec::unzip(Expr<T>{})));

  static Members members_of(Expr<T> x) { return std::apply(Wrap{}, fusevec::unzip(std::move(x))); }

  Members members_;
};

/// Making one is local work, which may fail. Nothing after that allocates on the device.
template <class T>
class Parcel {
 public:
  Parcel(const Channel& channel, Vector<T> x, Use use)
      : lent_on_(channel.reaches(x.device()) ? x.device() : Device::cpu()), fields_(std::move(x)) {
    fields_.lend(use, lent_on_, buffers_);
  }

  static Parcel to_fill(const Channel& channel, const Shape& shape, const Device& device) {
    return Parcel(channel, Vector<T>::uninitialized(shape, device), Use::Receive);
  }

  const Device& lent_on() const { return lent_on_; }
  const std::vector<Buffer>& buffers() const { return buffers_; }
  Vector<T> open() && { return fields_.take_back(); }

 private:
  Device lent_on_;
  Fields<T> fields_;
  std::vector<Buffer> buffers_;
};

}  // namespace fusevec::mpi::detail
