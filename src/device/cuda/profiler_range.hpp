#pragma once

#include <nvtx3/nvToolsExt.h>

namespace fusevec::device::cuda {

/// Names the work that is queued while it lives, in Nsight's timeline. Without a profiler it costs two tests.
class ProfilerRange {
 public:
  explicit ProfilerRange(const char* name) { nvtxRangePushA(name); }
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange() { nvtxRangePop(); }
};

}  // namespace fusevec::device::cuda
