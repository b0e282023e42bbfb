#pragma once

// Reductions and scans whose operator only a kernel can run. Each rank's part goes to all, and one thread
// folds them in rank order.

#include "fusevec/mpi/parcel.hpp"

namespace fusevec::mpi::detail {

/// What a rank has to fold. That of an empty piece counts for nothing.
template <class T>
struct Part {
  Index count;  ///< Of elements.
  T value;

  static Part of(Val<Index> count, Val<T> value) {
    const auto [stored_count, stored_value] = fusevec::evaluate(std::move(count), std::move(value));
    return {stored_count.get(), stored_value.get()};
  }
};

/// An operator's result in the type of its operands.
template <class T, class U>
Val<T> as(const Val<U>& result) {
  if constexpr (Record<T>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return fusevec::make<T>(
          detail::as<typename std::tuple_element_t<I, Val<T>>::value_type>(fusevec::get<I>(result))...);
    }
    (std::make_index_sequence<std::tuple_size_v<Val<T>>>{});
  } else {
    return fusevec::cast<T>(result);
  }
}

/// Device memory for the parts. It is taken before the collective, and the kernel that reads it is prepared
/// then too, since an error after it would be one rank's alone.
template <class T>
class Tray {
 public:
  Tray() = default;
  Tray(int ranks, const Device& device)
      : values_(Vector<T>::uninitialized(ranks, device)), count_(Vector<Index>::uninitialized(1, device)) {}

  void fill(std::vector<T> values) {
    count_.copy_from({std::ssize(values)});
    values.resize(values_.size(), values.front());
    values_.copy_from(values);
  }

  /// What was put in, and then copies of the first.
  const Vector<T>& padded() const { return values_; }

  /// By a loop, which unlike a reduction groups alike on every device.
  template <class Op>
  Val<T> folded(const Op& op) const {
    return fusevec::fold(1, count_[0], values_[0], [&](const Val<T>& total, const Val<Index>& i) {
      return detail::as<T>(fusevec::map(total, values_[i], op));
    });
  }

 private:
  Vector<T> values_;
  Vector<Index> count_;
};

/// The values of the first `ranks` parts that count.
template <class T>
std::vector<T> counted_values(const std::vector<Part<T>>& parts, int ranks) {
  std::vector<T> values;
  for (int peer = 0; peer < ranks; ++peer) {
    if (parts[peer].count > 0) values.push_back(parts[peer].value);
  }
  return values;
}

/// `part` gives this rank's, from `x`. At least one counts.
template <class X, class Op, class Own, class T = typename X::value_type>
Scalar<T> fold_parts(Channel& channel, const X& x, const Op& op, const Own& part) {
  Tray<T> tray;
  const auto parts = channel.from_all([&] {
    tray = Tray<T>(channel.size(), x.device());
    fusevec::prepare(tray.folded(op));
    return part();
  });
  tray.fill(detail::counted_values(parts, channel.size()));
  return tray.folded(op);
}

template <class T, class Op>
Part<T> total_of(const Expr<T>& x, const Op& op) {
  return Part<T>::of(fusevec::length(x), fusevec::reduce_or(x, T{}, op));
}

/// `init` counts once, on rank 0.
template <class T, class Init, class Op>
Part<T> total_of(const Channel& channel, const Expr<T>& x, const Init& init, const Op& op) {
  return channel.rank() == 0 ? Part<T>{1, fusevec::reduce(x, init, op).get()} : detail::total_of(x, op);
}

/// `first` gives the scan of a piece that nothing comes before, and `later` that of one after a carry.
template <class T, class Op, class Own, class First, class Later>
Expr<T> scan(Channel& channel, const Expr<T>& x, const Op& op, const Own& part, const First& first,
             const Later& later) {
  Tray<T> tray;
  Expr<T> alone;
  const auto parts = channel.from_all([&] {
    alone = first();
    tray = Tray<T>(channel.size(), x.device());
    return part();
  });
  const std::vector<T> earlier = detail::counted_values(parts, channel.rank());
  if (earlier.empty()) return alone;
  tray.fill(earlier);
  return later(tray.folded(op));
}

/// `find(x)` if there is an element, else zero.
template <class T, class Find, class Found = std::invoke_result_t<Find, Expr<T>>>
Found if_any(const Expr<T>& x, const Find& find) {
  try {
    return fusevec::where(fusevec::length(x) > 0, find(x), Found{});
  } catch (const ValueError&) {
    if (!x.empty()) throw;
    return {};
  }
}

/// `find` is `min` or `max`.
template <class T, class Find>
Scalar<T> extreme(Channel& channel, const Expr<T>& x, const Find& find) {
  Tray<T> tray;
  const auto parts = channel.from_all([&] {
    tray = Tray<T>(channel.size(), x.device());
    fusevec::prepare(find(tray.padded()));
    return Part<T>::of(fusevec::length(x), detail::if_any(x, find));
  });
  const std::vector<T> values = detail::counted_values(parts, channel.size());
  if (values.empty()) return find(Expr<T>{});  // which throws as in one process
  tray.fill(values);
  return find(tray.padded());
}

/// `locate` is the `argmin` or `argmax` that goes with `find`.
template <class T, class Find, class Locate>
Scalar<Index> extreme_position(Channel& channel, const Expr<T>& x, const Find& find, const Locate& locate) {
  using Placed = std::pair<T, Index>;
  Tray<Placed> tray;
  const auto best = [&] { return fusevec::get<1>(tray.padded())[locate(fusevec::get<0>(tray.padded()))]; };
  auto parts = channel.from_all([&] {
    tray = Tray<Placed>(channel.size(), x.device());
    fusevec::prepare(best());
    return Part<Placed>::of(fusevec::length(x),
                            fusevec::make<Placed>(detail::if_any(x, find), detail::if_any(x, locate)));
  });
  Index before = 0;
  for (Part<Placed>& part : parts) part.value.second += std::exchange(before, before + part.count);
  if (before == 0) return locate(Expr<T>{});  // which throws as in one process
  tray.fill(detail::counted_values(parts, channel.size()));
  return best();
}

}  // namespace fusevec::mpi::detail
