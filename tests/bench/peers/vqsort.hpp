#pragma once

// Highway 1.0.3 needs this to compile for a processor that has both AVX-512 and AVX-VNNI.
#define HWY_WANT_AVX3_DL
#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>

namespace bench {

/// While it lives, vqsort leaves AVX-512 alone where its way with 32-bit keys is several times slower than
/// AVX2's.
struct FastTargets {
#if defined(__AVX512F__) && defined(__SSE4A__) && !defined(HWY_AVX3_ZEN4)
  FastTargets() { hwy::DisableTargets(HWY_AVX2 - 1); }
  ~FastTargets() { hwy::DisableTargets(0); }
#endif
};

}  // namespace bench
