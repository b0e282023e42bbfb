#pragma once

// The operands of each kind that has several, by name, in the order in which the builders lay them out. `R`
// is a Ref in a graph and a TermId in a program. Each is made from the operands and `Header::fields`.

#include <algorithm>
#include <span>

namespace fusevec::graph::operands {

/// Hands out operands in order.
template <class R>
class Cursor {
 public:
  Cursor(std::span<const R> all, std::size_t fields) : rest_(all), fields_(fields) {}

  /// `records` operands for each field.
  std::span<const R> take(std::size_t records = 1) {
    const std::span<const R> taken = rest_.first(records * fields_);
    rest_ = rest_.subspan(taken.size());
    return taken;
  }
  /// Empty past the end. A program has some operands that a graph lacks.
  const R& one() {
    static const R absent;
    if (rest_.empty()) return absent;
    const R& taken = rest_.front();
    rest_ = rest_.subspan(1);
    return taken;
  }
  /// All but the last `spared`.
  std::span<const R> rest(std::size_t spared) {
    const std::span<const R> taken = rest_.first(rest_.size() - std::min(spared, rest_.size()));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }

 private:
  std::span<const R> rest_;
  std::size_t fields_;
};

/// Of the Operation Select. And and Or have a condition and `chosen`.
template <class R>
struct Select {
  Cursor<R> next;
  const R &condition = next.one(), &chosen = next.one(), &otherwise = next.one();
};

template <class R>
struct Check {
  Cursor<R> next;
  const R &checked = next.one(), &ok = next.one();
  const R &value = next.one(), &limit = next.one();  ///< I64s that describe the fault.
};

template <class R>
struct Loop {
  Cursor<R> next;
  std::span<const R> init = next.take(), state = next.take();
  const R& condition = next.one();
  std::span<const R> body = next.take();  ///< The state after a step.
};

template <class R>
struct View {
  Cursor<R> next;
  const R &source = next.one(), &offset = next.one(), &stride = next.one();
  std::span<const R> inner = next.rest(1);  ///< The Size and the stride of each axis after the outermost.
  const R& line = next.one();  ///< With those, the last extent of its shape: a factor of the last Size.

  const R& last_size() const { return inner[inner.size() - 2]; }
};

template <class R>
struct Neighbour {
  Cursor<R> next;
  const R& source = next.one();
  const R& length = next.one();  ///< Only in a program.
};

template <class R>
struct Read {
  Cursor<R> next;
  const R &source = next.one(), &index = next.one(), &when = next.one();
  /// Optional: the index is `line * size + column`, so views in the source need not divide it.
  const R &line = next.one(), &size = next.one(), &column = next.one();
};

template <class R>
struct Locate {
  Cursor<R> next;
  const R &offsets = next.one(), &count = next.one(), &position = next.one();
};

/// Of a reduction or a scan.
template <class R>
struct Reduction {
  Cursor<R> next;
  std::span<const R> items = next.take(), identity = next.take();
  std::span<const R> parameters = next.take(2);  ///< The earlier operand's fields, then the later one's.
  std::span<const R> combined = next.take();
  const R& offsets = next.one();     ///< Only of a ReduceSegments,
  const R& item_count = next.one();  ///< and this only in a program.
};

/// Of a ReduceAlong, ScanAlong or SortAlong, after the operands of a Reduction or a MergeSort.
template <class R>
struct Along {
  Cursor<R> next;
  std::span<const R> others = next.rest(2);
  const R& length = next.one();  ///< A Size above 1.
  const R& inner = next.one();   ///< A Size, or the Literal 1.
};

template <class R>
struct Compact {
  Cursor<R> next;
  const R &source = next.one(), &mask = next.one();
  const R& rank = next.one();  ///< Empty for a filter.
};

template <class R>
struct Scatter {
  Cursor<R> next;
  const R &base = next.one(), &index = next.one(), &value = next.one(), &mask = next.one();
  // Only of an Insert:
  const R& last_cell = next.one();  ///< It stays empty, and so ends every probe.
  const R &own = next.one(), &other = next.one();
  const R& same_key = next.one();  ///< Of those two Parameters.
};

template <class R>
struct Sorted {
  Cursor<R> next;
  const R &result = next.one(), &unsorted = next.one();
  const R& radix_key = next.one();         ///< That of the last RadixSort, which stands for the whole sort.
  std::span<const R> keys = next.rest(0);  ///< In the default order.
};

template <class R>
struct Either {
  Cursor<R> next;
  const R &preferred = next.one(), &otherwise = next.one();
  // Only for UnlessSorted:
  const R& radix_key = next.one();
  const R& selection = next.one();  ///< What the fields of one record share.
};

template <class R>
struct MergeSort {
  Cursor<R> next;
  std::span<const R> items = next.take(), parameters = next.take(2);
  const R& less = next.one();
};

template <class R>
struct Merge {
  Cursor<R> next;
  std::span<const R> first = next.take(), second = next.take(), parameters = next.take(2);
  const R& less = next.one();
  const R &first_length = next.one(), &second_length = next.one();  ///< Only in a program.
};

template <class R>
struct Matmul {
  Cursor<R> next;
  const R &left = next.one(), &right = next.one();
  std::span<const R> layout = next.rest(0);  ///< Arguments: the numbers of a ProductLayout.
};

}  // namespace fusevec::graph::operands
