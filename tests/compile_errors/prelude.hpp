// What every case in cases.cpp may use. It is precompiled once.

#include <fusevec/fusevec.hpp>

namespace fv = fusevec;

struct Point {
  BOOST_HANA_DEFINE_STRUCT(Point, (float, x), (float, y));
};

extern fv::Vector<bool> mask;
extern fv::Vector<int> ints;
extern fv::Vector<unsigned> naturals;
extern fv::Vector<float> floats;
extern fv::Vector<std::complex<float>> complexes;
extern fv::Vector<Point> points;
extern fv::Val<int> value;
