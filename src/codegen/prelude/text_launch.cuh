// What the entry point of a For or a Kernel is made of.

namespace fv {

template <class T>
struct SpanArgument {
  T* first;
  i64 length;
  const i64* length_on_device;

  FV_INLINE Span<T> span(Fault* fault) const {
    return {first, length_on_device != nullptr ? *length_on_device : length, fault};
  }
};

#ifdef FV_CPU

// `steps(begin, end)` runs a chunk. A step may be long, so even a short loop is spread over the threads.
template <class Steps>
FV_INLINE void run_chunks(const Host& host, i64 count, Steps steps) {
  const i64 size = smaller<i64>(divide_up(count, 16 * host.threads), 16384);
  run_workers(host, {divide_up(count, size)}, [&](Share& share) {
    for (i64 chunk; (chunk = host.take(share)) >= 0;) steps(chunk * size, smaller((chunk + 1) * size, count));
  });
}

#endif

}  // namespace fv
