#pragma once

// Numbers that name things, a type for each kind of thing, and tables that only the right kind can index.

#include <fmt/core.h>

#include <compare>
#include <concepts>
#include <vector>

namespace fusevec::support {

/// Converts to the Id of any kind that names nothing.
struct None {};
inline constexpr None none;

/// `Tag` gives the letter that prints before the number.
template <class Tag>
class Id {
 public:
  constexpr Id(None = none) {}
  constexpr explicit Id(std::integral auto number) : number_(static_cast<int>(number)) {}

  constexpr int number() const { return number_; }
  constexpr explicit operator bool() const { return number_ >= 0; }
  friend constexpr auto operator<=>(const Id&, const Id&) = default;

 private:
  int number_ = -1;
};

/// Consecutive ids, for a range-based loop.
template <class Key>
struct Ids {
  int at, stop, step;

  Ids begin() const { return *this; }
  int end() const { return stop; }
  bool operator!=(int last) const { return at != last; }
  void operator++() { at += step; }
  Key operator*() const { return Key(at); }
};

template <class Key, class T>
class Table {
 public:
  Table() = default;
  explicit Table(std::size_t size, const T& each = {}) : items_(size, each) {}

  decltype(auto) operator[](Key key) { return items_[key.number()]; }
  decltype(auto) operator[](Key key) const { return items_[key.number()]; }
  std::size_t size() const { return items_.size(); }
  bool has(Key key) const { return key && key < next(); }
  /// The key that `add` gives next.
  Key next() const { return Key(items_.size()); }
  Key add(T item) {
    items_.push_back(std::move(item));
    return Key(items_.size() - 1);
  }
  void resize(std::size_t size) { items_.resize(size); }

  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }
  Ids<Key> keys() const { return {0, next().number(), 1}; }
  Ids<Key> keys_backwards() const { return {next().number() - 1, -1, -1}; }

 private:
  std::vector<T> items_;
};

}  // namespace fusevec::support

template <class Tag>
struct std::hash<fusevec::support::Id<Tag>> {
  std::size_t operator()(fusevec::support::Id<Tag> id) const { return id.number(); }
};

template <class Tag>
struct fmt::formatter<fusevec::support::Id<Tag>> : formatter<string_view> {
  auto format(fusevec::support::Id<Tag> id, format_context& context) const {
    return id ? fmt::format_to(context.out(), "{}{}", Tag::prefix, id.number())
              : fmt::format_to(context.out(), "none");
  }
};
