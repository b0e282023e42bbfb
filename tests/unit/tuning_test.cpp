#include "kernel/tuning.hpp"

#include <gmock/gmock.h>

#include "support/errors.hpp"

namespace fusevec::kernel {
namespace {

TEST(Tuning, TakesChangesByName) {
  const Tuning tuning = changed(tuning_sm_90, "scan_threads=256, merge_packs=11,");
  EXPECT_EQ(tuning.scan_threads, 256);
  EXPECT_EQ(tuning.merge_packs, 11);
  EXPECT_EQ(tuning.scan_packs, tuning_sm_90.scan_packs);
}

TEST(Tuning, NamesWhatItCannotUse) {
  EXPECT_ERROR(ValueError, changed({}, "scan_treads=256"), "FUSEVEC_TUNING", "scan_treads", "scan_threads");
  EXPECT_ERROR(ValueError, changed({}, "scan_threads=100"), "scan_threads", "100", "power of two");
  EXPECT_ERROR(ValueError, changed({}, "merge_packs=99"), "merge_packs", "1 to 31");
  for (const char* malformed : {"scan_packs", "scan_packs=", "scan_packs=4x", "scan_packs=99999999999"}) {
    EXPECT_ERROR(ValueError, changed({}, malformed), "scan_packs");
  }
}

}  // namespace
}  // namespace fusevec::kernel
