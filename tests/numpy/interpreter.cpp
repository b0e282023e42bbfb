// Runs the programs of compare.py. Each line of input is an operation and integers, of which the first is
// mostly the number of an earlier line's array.
// "print" writes that array or the program's error, and starts afresh.

#include <fusevec/fusevec.hpp>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <map>
#include <sstream>

namespace {

namespace fv = fusevec;
using fv::Index;
using Array = fv::Expr<double>;

/// The integers of a line, taken from left to right.
class Words {
 public:
  Words(std::istream& line, const std::vector<Array>& arrays) : line_(line), arrays_(arrays) {}

  Index number() {
    Index value = 0;
    line_ >> value;
    return value;
  }
  Array array() { return arrays_.at(number()); }
  /// After their count.
  std::vector<Index> list() {
    std::vector<Index> values(number());
    for (Index& value : values) value = number();
    return values;
  }
  fv::Axis axis() { return {list()}; }
  fv::KeepDims keep() { return {number() != 0}; }

  /// Each is a kind and three numbers, of which 99 is an omitted bound.
  std::vector<fv::detail::Selector> selectors() {
    std::vector<fv::detail::Selector> all(number());
    const auto bound = [](Index value) { return value == 99 ? fv::detail::RangeBound(fv::none) : value; };
    for (auto& selector : all) {
      const Index kind = number(), begin = number(), end = number(), step = number();
      selector = (kind == 0   ? fv::at(begin)
                  : kind == 1 ? fv::at(fv::range(bound(begin), bound(end), step))
                  : kind == 2 ? fv::at(fv::newaxis)
                              : fv::at(fv::ellipsis))
                     .selectors.front();
    }
    return all;
  }

 private:
  std::istream& line_;
  const std::vector<Array>& arrays_;
};

using Operation = Array (*)(const Array& x, Words& words);

fv::Expr<Index> whole(const Array& x) { return fv::cast<Index>(x); }

// Two words are never taken in one call, as the order of its arguments is open.
// clang-format off
#define OPERATION(name, ...) {#name, [](const Array& x, [[maybe_unused]] Words& w) -> Array { __VA_ARGS__; }}
#define REDUCTION(name, operand) OPERATION(name, const auto a = w.axis(); return fv::cast<double>(fv::name(operand, a, w.keep())))
#define ALONG(name) OPERATION(name, return fv::cast<double>(fv::name(x, w.axis())))
const std::map<std::string, Operation> operations{
    OPERATION(add, return x + w.array()),
    OPERATION(maximum, return fv::maximum(x, w.array())),
    OPERATION(where, const Array y = w.array(); return fv::where(x > 0, y, w.array())),
    OPERATION(mod, return fv::mod(x, w.number())),
    OPERATION(reshape, return fv::reshape(x, fv::Shape(w.list()))),
    OPERATION(transpose, return fv::transpose(x)),
    OPERATION(permute, return fv::permute(x, w.list())),
    OPERATION(broadcast_to, return fv::broadcast_to(x, fv::Shape(w.list()))),
    OPERATION(windows, const Index size = w.number(); return fv::windows(x, size, w.axis())),
    OPERATION(select, return fv::detail::wrap<Array>(fv::detail::select(fv::detail::fields_of(x), w.selectors()))),
    OPERATION(update, const Array e = w.array(); return fv::update(x, {w.selectors()}, e)),
    OPERATION(write, const Array e = w.array(); fv::Vector<double> v = x; v.write({w.selectors()}, e); return v),
    OPERATION(rotate, const Index by = w.number(); return fv::rotate(x, by, w.axis())),
    OPERATION(repeat, const Index times = w.number(); return fv::repeat(x, times, w.axis())),
    OPERATION(take, const Array i = w.array(); return fv::take(x, whole(i), w.axis())),
    OPERATION(take_along, const Array i = w.array(); return fv::take_along(x, whole(i), w.axis())),
    OPERATION(filter, const Array mask = w.array(); return fv::filter(x, mask > 0, w.axis())),
    OPERATION(concat, std::vector<Array> parts(w.number(), x); parts.push_back(w.array()); return fv::concat(parts, w.axis())),
    OPERATION(stack, const Array y = w.array(); return fv::stack({x, y}, w.axis())),
    OPERATION(split, const Index parts = w.number(); return fv::split(x, parts, w.axis()).back()),
    OPERATION(pad, const auto n = w.list(); const auto a = w.axis();
              return n[2] == 3 ? fv::pad(x, n[0], n[1], 7, a) : fv::pad(x, n[0], n[1], static_cast<fv::Pad>(n[2]), a)),
    REDUCTION(sum, x), REDUCTION(product, fv::clamp(x, -1, 1)), REDUCTION(mean, x), REDUCTION(variance, x), REDUCTION(stddev, x),
    REDUCTION(min, x), REDUCTION(max, x), REDUCTION(argmin, x), REDUCTION(argmax, x), REDUCTION(logsumexp, x),
    REDUCTION(count, x > 0), REDUCTION(any, x > 0), REDUCTION(all, x > 0),
    ALONG(expand_dims), ALONG(squeeze), ALONG(reverse), ALONG(cumsum), ALONG(sort), ALONG(argsort), ALONG(softmax), ALONG(log_softmax),
};
// clang-format on

Array stored(Words& words) {
  const fv::Shape shape(words.list());
  return fv::Vector<double>(words.list(), shape);
}

std::string text_of(const fv::Vector<double>& result) {
  std::ostringstream out;
  out << result.shape() << ';' << std::setprecision(17);
  for (const double value : result.to_host()) out << ' ' << value;
  return out.str();
}

void run(const std::string& name, Words& words, std::vector<Array>& arrays) {
  if (name == "stored") return arrays.push_back(stored(words));
  const Array x = words.array();
  if (name != "print") return arrays.push_back(operations.at(name)(x, words));
  std::cout << text_of(x) << '\n';
}

}  // namespace

int main() {
  std::vector<Array> arrays;
  std::string error;
  for (std::string text; std::getline(std::cin, text);) {
    std::istringstream line(text);
    std::string name;
    line >> name;
    Words words(line, arrays);
    try {
      if (error.empty()) run(name, words, arrays);
    } catch (const fv::Error& thrown) {
      error = thrown.what();
    }
    if (name != "print") continue;
    if (!error.empty()) std::cout << "error: " << std::exchange(error, "") << '\n';
    arrays.clear();
  }
}
