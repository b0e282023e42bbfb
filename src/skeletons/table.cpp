#include "skeletons/skeleton.hpp"
#include "support/internal_error.hpp"

// A kernel gets the first of these that takes it. Each is defined in the folder of its name.
#define FUSEVEC_SKELETONS(X) \
  X(columns) X(tiles) X(lines) X(merge) X(segments) X(runs) X(scan) X(reduce) X(map)

namespace fusevec::skeletons {

#define FUSEVEC_DECLARE(name) extern const Skeleton name##_skeleton;
FUSEVEC_SKELETONS(FUSEVEC_DECLARE)

void fit(Kernel& kernel) {
#define FUSEVEC_ROW(name) &name##_skeleton,
  for (const Skeleton* skeleton : {FUSEVEC_SKELETONS(FUSEVEC_ROW)}) {
    if (!skeleton->takes(kernel)) continue;
    kernel.skeleton = skeleton;
    return skeleton->fit(kernel);
  }
  support::internal_error("no skeleton takes a kernel");
}

}  // namespace fusevec::skeletons
