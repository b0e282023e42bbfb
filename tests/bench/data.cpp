#include "data.hpp"

#include <cmath>

namespace bench {

namespace {

auto maker(Data::Contents contents) {
  return [=]<class T>(fv::Vector<T>& vector, const fv::Expr<T>& elements) {
    vector = contents == Data::Contents::Filled ? fv::Vector<T>(elements)
                                                : fv::Vector<T>::uninitialized(elements.size());
  };
}

}  // namespace

Data::Data(Index length, Contents contents)
    : n(length), segments(n / 128), bodies(static_cast<Index>(4 * std::sqrt(n))), contents_(contents) {
  const auto make = maker(contents);
  fv::Rng rng(1);
  for (auto* floats : {&x, &y, &z, &w}) make(*floats, rng.uniform<float>(n));
  make(bits, rng.integers<std::uint32_t>(n, 0, Index{1} << 32));
  for (auto* rising : {&left, &right})
    make(*rising, fv::inclusive_scan(rng.integers<std::uint32_t>(n / 2, 0, 4)));
  make(small, rng.integers<int>(n, 0, 1000));
  const Index width = ModelSizes(n).width;
  make(parameters, rng.normal<float>(12 * width * width, 0, 0.02f));
  make(runs, fv::iota<int>(n) / 37);

  const auto i = fv::iota(segments + 1);
  make(even_offsets, i * (n / segments));
  make(skewed_offsets, fv::where(i <= segments / 2, i / 2 * 3, n - (segments - i) / 2 * 3));
}

const KeyedData& Data::keyed() const {
  if (keyed_) return *keyed_;
  const auto make = maker(contents_);
  const Index lines = n / 8 * 3, offers = lines / 15 * 2;
  keyed_ = std::make_unique<KeyedData>(KeyedData{tpch::made_up(lines / 4, make), lines / 6});
  KeyedData& own = *keyed_;
  fv::Rng rng(2);
  make(own.offer_part, fv::iota<int>(offers) / 4 * 101);
  make(own.offer_supplier, fv::iota<int>(offers) % 9'973 * 1'009);
  const auto offer = rng.integers<int>(lines, 0, offers);
  make(own.line_part, own.offer_part[offer]);
  make(own.line_supplier, own.offer_supplier[offer]);
  for (auto* bytes : {&own.first_byte, &own.second_byte})
    make(*bytes, rng.integers<std::int8_t>(lines, -128, 128));
  return own;
}

KeyInputs KeyedData::pointers() const {
  const tpch::Tables& t = tables;
  const auto count = [](const auto& column) { return static_cast<int>(column.size()); };
  return {.customers = count(t.c_custkey),
          .orders = count(t.o_orderkey),
          .lines = count(t.l_orderkey),
          .offers = count(offer_part),
          .needles = static_cast<int>(needles),
          .c_custkey = t.c_custkey.data(),
          .o_orderkey = t.o_orderkey.data(),
          .o_custkey = t.o_custkey.data(),
          .l_orderkey = t.l_orderkey.data(),
          .l_quantity = t.l_quantity.data(),
          .l_extendedprice = t.l_extendedprice.data(),
          .l_discount = t.l_discount.data(),
          .l_tax = t.l_tax.data(),
          .o_orderdate = t.o_orderdate.data(),
          .o_shippriority = t.o_shippriority.data(),
          .l_shipdate = t.l_shipdate.data(),
          .c_mktsegment = t.c_mktsegment.data(),
          .l_returnflag = t.l_returnflag.data(),
          .l_linestatus = t.l_linestatus.data(),
          .offer_part = offer_part.data(),
          .offer_supplier = offer_supplier.data(),
          .line_part = line_part.data(),
          .line_supplier = line_supplier.data(),
          .first_byte = first_byte.data(),
          .second_byte = second_byte.data()};
}

Inputs Data::pointers() const {
  return {.n = static_cast<int>(n),
          .x = x.data(),
          .y = y.data(),
          .z = z.data(),
          .w = w.data(),
          .parameters = parameters.data(),
          .bits = bits.data(),
          .left = left.data(),
          .right = right.data(),
          .small = small.data(),
          .runs = runs.data(),
          .even_offsets = even_offsets.data(),
          .skewed_offsets = skewed_offsets.data(),
          .segments = static_cast<int>(segments),
          .bodies = static_cast<int>(bodies)};
}

}  // namespace bench
