// Misuse of the typed interface. Each case must give one error, whose message holds the text after its name.

void misuse() {
#ifdef ASSIGN_TO_ELEMENT  // v.set(i, value)
  ints[3] = 5;
#endif
#ifdef ASSIGN_VAL_TO_ELEMENT  // v.set(i, value)
  ints[3] = ints[4];
#endif
#ifdef ADD_TO_ELEMENT  // v.set(i, value)
  ints[3] += 5;
#endif
#ifdef INCREMENT_ELEMENT  // v.set(i, value)
  ints[3]++;
#endif
#ifdef ASSIGN_TO_SLICE  // v.write(offset, e)
  fv::slice(ints, 0, 2) = ints;
#endif
#ifdef ASSIGN_TO_FIELD  // assigning to a temporary
  points[&Point::x] = floats;
#endif
#ifdef ASSIGN_TO_TEMPORARY_VECTOR  // assigning to a temporary
  fv::evaluate(ints) = ints + 1;
#endif
#ifdef ASSIGN_TO_TEMPORARY_SCALAR  // assigning to a temporary
  fv::evaluate(value) = value;
#endif
#ifdef BRANCH_ON_VAL  // fv::where(condition, a, b)
  if (value > 0) return;
#endif
#ifdef BRANCH_IN_CALLABLE  // fv::where(condition, a, b)
  fv::map(ints, [](auto x) { return x > 0 ? x : -x; });
#endif
#ifdef BRANCH_ON_ARRAY  // fv::all(mask).get()
  if (ints == ints) return;
#endif
#ifdef INDEX_BY_MASK  // fv::filter(x, mask)
  ints[mask];
#endif
#ifdef INDEX_BY_FLOATS  // indices are integers
  ints[floats];
#endif
#ifdef FLOATING_LENGTH  // convert it to fv::Index
  fv::iota(1e6);
#endif
#ifdef VECTOR_OF_A_LENGTH  // fv::zeros<T>(n)
  fv::Vector<float> v(100);
#endif
#ifdef CONSTRUCT_OTHER_TYPE  // fv::cast<T>(x)
  fv::Vector<float> v = ints + 1;
#endif
#ifdef ASSIGN_OTHER_TYPE  // fv::cast<T>(x)
  ints += floats;
#endif
#ifdef ARRAY_INTO_VAL  // reduce it first
  value += ints;
#endif
#ifdef ASSIGN_TOO_FEW  // one expression for each destination
  fv::assign(std::tie(ints, floats), ints + 1);
#endif
#ifdef NOT_AN_ELEMENT  // Boost.Hana struct
  fv::Vector<std::string> v;
#endif
#ifdef POINTER_TO_RECORDS  // a field per buffer
  points.data();
#endif
#ifdef MIXED_SIGNS  // fv::cast<T>(x) on one of them
  ints + naturals;
#endif
#ifdef COMPARE_MIXED_SIGNS  // fv::cast<T>(x) on one of them
  ints < naturals;
#endif
#ifdef BITS_OF_FLOATS  // take integers
  floats & 1;
#endif
#ifdef ADD_RECORDS  // work on their fields
  points + points;
#endif
#ifdef SUM_RECORDS  // fv::reduce(x, init, op)
  fv::sum(points);
#endif
#ifdef SORT_COMPLEX  // fv::abs(x)
  fv::sort(complexes);
#endif
#ifdef COMPARE_COMPLEX  // fv::abs(x)
  complexes < complexes;
#endif
#ifdef CAST_COMPLEX_TO_REAL  // fv::real(x)
  fv::cast<float>(complexes);
#endif
#ifdef BIT_CAST_OTHER_SIZE  // of one size
  fv::bit_cast<double>(ints);
#endif
#ifdef WHERE_ON_NUMBERS  // must be bool
  fv::where(ints, 1, 2);
#endif
#ifdef FILTER_BY_NUMBERS  // array of bool
  fv::filter(floats, ints);
#endif
#ifdef COUNT_A_VALUE  // array of bool
  fv::count(ints, 3);
#endif
#ifdef MAX_OF_TWO  // fv::maximum(a, b)
  fv::max(ints, 0);
#endif
#ifdef FLOATING_INIT  // write an integer
  fv::reduce(ints, 0.5, std::plus<>{});
#endif
#ifdef FLOATING_FILL  // write an integer
  fv::shift(ints, 1, 0.5);
#endif
#ifdef FLOATING_NEEDLE  // write an integer
  fv::lower_bound(ints, 0.5);
#endif
#ifdef FLOATING_NEEDLES  // write an integer
  fv::upper_bound(ints, floats);
#endif
#ifdef FLOATING_SCATTER  // write an integer
  fv::scatter(ints, ints, floats);
#endif
#ifdef FLOATING_SET  // write an integer
  ints.set(0, 0.5);
#endif
#ifdef WIDER_INIT  // fv::cumsum
  fv::exclusive_scan(ints, std::int64_t{0});
#endif
#ifdef OP_FOR_INIT  // comes before op
  fv::reduce_segments(ints, 3, fv::maximum);
#endif
#ifdef INIT_FOR_OP  // whether this function takes an init
  fv::inclusive_scan(ints, 0);
#endif
#ifdef MASK_FOR_OP  // the op comes first
  fv::scatter_reduce(ints, ints, 1, mask);
#endif
#ifdef OP_FOR_MASK  // fv::scatter_reduce(base, indices, values, op)
  fv::scatter(ints, ints, 1, fv::maximum);
#endif
#ifdef ROW_OF_A_PARAMETER  // a host integer, not a Val
  fv::tabulate(2, [](auto i) { return fv::sum(fv::row(ints, 3, i)); });
#endif
#ifdef SCAN_OF_BOOLS  // fv::cumsum
  fv::inclusive_scan(mask);
#endif
#ifdef REDUCE_OF_BOOLS  // fv::cumsum
  fv::reduce(mask, 0, std::plus<>{});
#endif
#ifdef OP_OF_OTHER_TYPE  // op must return the element type
  fv::inclusive_scan(ints, [](auto a, auto b) { return a * 0.5 + b; });
#endif
#ifdef PREDICATE_OF_OTHER_TYPE  // must return bool
  fv::filter(ints, [](auto x) { return x % 2; });
#endif
#ifdef LESS_OF_OTHER_TYPE  // must return bool
  fv::sort(ints, std::minus<>{});
#endif
#ifdef CALLABLE_ON_HOST_NUMBERS  // generic lambda
  fv::map(ints, [](int x) { return x; });
#endif
#ifdef CALLABLE_OF_OTHER_ARITY  // one Val per operand
  fv::reduce(ints, 0, [](auto x) { return x; });
#endif
#ifdef CALLABLE_GIVES_ARRAY  // must return a Val
  fv::tabulate(3, [](auto i) { return ints + i; });
#endif
#ifdef CALLABLE_FIRST  // callable last
  fv::map([](auto x) { return x; }, ints);
#endif
#ifdef FOLD_CHANGES_TYPE  // type of its init
  fv::fold(0, 3, 0, [](auto total, auto i) { return total + i; });
#endif
#ifdef WHILE_CHANGES_TYPE  // type of its init
  const auto small = [](auto x) { return x < 9; };
  fv::while_loop(1.0F, small, [](auto x) { return fv::cast<double>(x); });
#endif
#ifdef MAKE_TOO_FEW  // each member of S
  fv::make<Point>(floats);
#endif
#ifdef GET_PAST_THE_END  // count from 0
  fv::get<2>(points);
#endif
#ifdef UNIFORM_INTEGERS  // integers<T>(n, low, high)
  fv::Rng(1).uniform<int>(3);
#endif
#ifdef SELECT_BY_AN_ARRAY  // fv::take(x, indices, axis)
  floats(ints, fv::every);
#endif
#ifdef VECTOR_OF_A_SHAPE  // fv::zeros<T>(shape)
  fv::Vector<float>(floats.shape()).size();
#endif
#ifdef RANGE_OF_A_VAL  // host integers
  floats(fv::range(0, value));
#endif
#ifdef IPOW_OF_FLOATS  // fv::pow
  fv::ipow(floats, 2);
#endif
#ifdef SOFTMAX_OF_COMPLEX_NUMBERS  // real numbers
  fv::softmax(complexes, fv::axis(0));
#endif
#ifdef GRAD_BY_INTEGERS  // arrays or values of floats
  fv::grad([](auto x) { return fv::mean(x); }, ints);
#endif
#ifdef GRAD_OF_A_HOST_NUMBER  // leave out its get()
  fv::grad([](auto x) { return fv::sum(x).get(); }, floats);
#endif
#ifdef MATMUL_OF_RECORDS  // arrays of numbers
  fv::matmul(points, points);
#endif
#ifdef MEDIAN_OF_RECORDS  // take real numbers
  fv::median(points);
#endif
#ifdef QUANTILE_AT_A_RECORD  // put them in an fv::Vector
  fv::quantile(floats, std::pair{0.25, 0.75});
#endif
#ifdef SAVE_RECORDS  // each field of a record
  fv::save_npy("points.npy", points);
#endif
}
