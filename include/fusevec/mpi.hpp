#pragma once

// Arrays that are spread over the ranks of an MPI communicator. Each rank holds its piece as an ordinary
// array, and the pieces in rank order, along axis 0, are the whole.
// It needs MPI, so fusevec.hpp leaves it out. It uses only fusevec's public names.

#include <cstdlib>
#include <memory>

#include "fusevec/mpi/folds.hpp"
#include "fusevec/mpi/gather.hpp"
#include "fusevec/mpi/shuffle.hpp"
#include "fusevec/mpi/sort.hpp"
#include "fusevec/mpi/sums.hpp"

namespace fusevec::mpi {

/// A cheap handle, for one thread at a time. From `together` on, every call is collective: all ranks make it,
/// in the same order, and an error on one is thrown on all.
class Team {
 public:
  /// Collective.
  explicit Team(MPI_Comm communicator, const TeamOptions& options = {})
      : channel_(std::make_shared<detail::Channel>(communicator, options)) {}
  // A move copies, so that a Team is never empty.
  Team(const Team&) = default;
  Team& operator=(const Team&) = default;
  ~Team() = default;

  int rank() const { return channel_->rank(); }
  int size() const { return channel_->size(); }

  /// What FUSEVEC_DEVICE names; else, or if that is just `cuda`, a GPU by the rank on its node; else the CPU.
  Device device() const {
    const Device chosen = fusevec::default_device();
    const char* setting = std::getenv("FUSEVEC_DEVICE");
    const std::string_view name = setting == nullptr ? "" : setting;
    if (chosen == Device::cpu() || !(name.empty() || name == "cuda")) return chosen;
    std::vector<Device> gpus = fusevec::devices();
    std::erase_if(gpus, [](const Device& each) { return !each.name().starts_with("cuda"); });
    return gpus[channel_->rank_on_node() % gpus.size()];
  }

  /// The beginning and the end of this rank's even share of `n` rows.
  std::pair<Index, Index> block(Index n) const {
    if (n < 0) throw ShapeError("block: the length " + std::to_string(n) + " is negative; pass 0 or more");
    return {detail::Split::even_begin(n, size(), rank()), detail::Split::even_begin(n, size(), rank() + 1)};
  }

  /// Runs `f`, which makes no collective call, waits for its work, and gives what it gives.
  template <class F>
  auto together(F&& f) const {
    return channel_->together(f);
  }

  /// The rows of the whole.
  template <class T>
  Index length(Expr<T> x) const {
    return detail::survey(*channel_, "length", [&] { return x; }).split.total();
  }
  /// The rows before this rank's.
  template <class T>
  Index offset(Expr<T> x) const {
    return detail::survey(*channel_, "offset", [&] { return x; }).split.begin(rank());
  }

  /// Each rank's value, folded in rank order.
  template <class T, class Op = std::plus<>>
  Scalar<T> combine(Val<T> value, Op op = {}) const {
    if constexpr (detail::host_adds<T, Op>) {
      return detail::add_up(*channel_, [&] { return value; });
    } else if constexpr (detail::adds_in_float<T, Op>) {
      return detail::add_up<T>(*channel_, [&] { return fusevec::cast<float>(value); });
    } else {
      return detail::fold_parts(*channel_, value, op, [&] {
        fusevec::reduce_or(Expr<T>{}, T{}, op);  // which refuses the operators that a reduction does
        return detail::Part<T>{1, value.get()};
      });
    }
  }

  // As on the whole array, with the same bits on every rank.
  template <class T, class Init = T, class Op = std::plus<>>
  Scalar<T> reduce(Expr<T> x, Init init = {}, Op op = {}) const {
    if constexpr (detail::host_adds<T, Op>) {
      return detail::add_up(*channel_, [&] { return own_sum(x, init); });
    } else if constexpr (detail::adds_in_float<T, Op>) {
      return detail::add_up<T>(*channel_,
                               [&] { return own_sum(fusevec::cast<float>(x), detail::float_init<T>(init)); });
    } else {
      return detail::fold_parts(*channel_, x, op, [&] { return detail::total_of(*channel_, x, init, op); });
    }
  }
  template <class T>
  Scalar<detail::Sum<T>> sum(Expr<T> x) const {
    return detail::add_up(*channel_, [&] { return fusevec::sum(x); });
  }
  template <class T, class U>
  auto dot(Expr<T> x, Expr<U> y) const {
    return detail::add_up(*channel_, [&] { return fusevec::dot(x, y); });
  }
  /// Takes `(mask)` or `(x, predicate)`.
  template <class T, class... Predicate>
  Scalar<Index> count(Expr<T> x, Predicate... predicate) const {
    return detail::add_up(*channel_, [&] { return fusevec::count(x, predicate...); });
  }
  template <class T>
  Scalar<detail::Mean<T>> mean(Expr<T> x) const {
    return detail::mean(*channel_, x);
  }
  template <class T>
  Scalar<detail::Variance<T>> variance(Expr<T> x) const {
    return detail::variance(*channel_, x);
  }
  template <class T>
  Scalar<T> min(Expr<T> x) const {
    return detail::extreme(*channel_, x, smallest);
  }
  template <class T>
  Scalar<T> max(Expr<T> x) const {
    return detail::extreme(*channel_, x, largest);
  }
  template <class T>
  Scalar<Index> argmin(Expr<T> x) const {
    return detail::extreme_position(*channel_, x, smallest,
                                    [](const auto& all) { return fusevec::argmin(all); });
  }
  template <class T>
  Scalar<Index> argmax(Expr<T> x) const {
    return detail::extreme_position(*channel_, x, largest,
                                    [](const auto& all) { return fusevec::argmax(all); });
  }

  // These three give this rank's piece lazily, so that it fuses with its readers.
  template <class T, class Op = std::plus<>>
  Expr<T> inclusive_scan(Expr<T> x, Op op = {}) const {
    if constexpr (detail::adds_in_float<T, Op>) {
      return fusevec::cast<T>(inclusive_scan(fusevec::cast<float>(x)));
    } else {
      return detail::scan(
          *channel_, x, op, [&] { return detail::total_of(x, op); },
          [&] { return fusevec::inclusive_scan(x, op); },
          [&](const Val<T>& carry) { return fusevec::inclusive_scan(x, op, carry); });
    }
  }
  template <class T, class Init = T, class Op = std::plus<>>
  Expr<T> exclusive_scan(Expr<T> x, Init init = {}, Op op = {}) const {
    if constexpr (detail::adds_in_float<T, Op>) {
      return fusevec::cast<T>(
          exclusive_scan(fusevec::cast<float>(x), together([&] { return detail::float_init<T>(init); })));
    } else {
      return detail::scan(
          *channel_, x, op, [&] { return detail::total_of(*channel_, x, init, op); },
          [&] { return fusevec::exclusive_scan(x, init, op); },
          [&](const Val<T>& carry) { return fusevec::exclusive_scan(x, carry, op); });
    }
  }
  /// Row i of the whole is row `i - by`, or `fill`. Only the rows that change their rank are sent.
  template <class T, class Fill = T>
  Expr<T> shift(Expr<T> x, Index by, Fill fill) const {
    return detail::shift(*channel_, std::move(x), by, std::move(fill));
  }

  /// The rows of the whole at this rank's `indices`.
  template <class T, class I>
  Vector<T> gather(Expr<T> x, Expr<I> indices) const {
    return detail::gather(*channel_, std::move(x), std::move(indices));
  }
  /// The same rows in the same order, in the pieces of `block`.
  template <class T>
  Vector<T> rebalance(Expr<T> x) const {
    return detail::rebalance(*channel_, std::move(x));
  }
  /// The whole, on every rank.
  template <class T>
  Vector<T> all_gather(Expr<T> x) const {
    return detail::all_gather(*channel_, std::move(x));
  }

  /// This rank's piece of the stable sort, which is at most twice an even share.
  template <class T, class Less = std::less<>>
  Vector<T> sort(Expr<T> x, Less less = {}) const {
    const detail::KeysAlone<T, Less> order{less};
    return detail::sort(*channel_, order, [&] { return order.sorted(std::exchange(x, {})); });
  }
  template <class K, class V, class Less = std::less<>>
  std::pair<Vector<K>, Vector<V>> sort_by_key(Expr<K> keys, Expr<V> values, Less less = {}) const {
    using Order = detail::KeysWithValues<K, V, Less>;
    return apart(detail::sort(*channel_, Order{less}, [&] {
      return Order::rows_of(fusevec::sort_by_key(std::move(keys), std::move(values), less));
    }));
  }
  /// Brings equal keys to one rank, the same in every call, where they keep their order.
  template <class K, class V>
  std::pair<Vector<K>, Vector<V>> shuffle(Expr<K> keys, Expr<V> values) const {
    return apart(detail::shuffle(*channel_, std::move(keys), std::move(values)));
  }

 private:
  static constexpr auto smallest = [](const auto& x) { return fusevec::min(x); };
  static constexpr auto largest = [](const auto& x) { return fusevec::max(x); };

  /// `init` counts once, and -0 changes no sum.
  template <class T, class Init>
  Val<T> own_sum(const Expr<T>& x, const Init& init) const {
    return rank() == 0 ? fusevec::reduce(x, init) : fusevec::reduce(x, static_cast<T>(-T{}));
  }

  template <class K, class V>
  static std::pair<Vector<K>, Vector<V>> apart(const Vector<std::pair<K, V>>& rows) {
    return {fusevec::get<0>(rows), fusevec::get<1>(rows)};
  }

  std::shared_ptr<detail::Channel> channel_;
};

}  // namespace fusevec::mpi
