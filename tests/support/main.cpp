#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>
#include <string_view>

#include "device/cuda/driver.hpp"
#include "fusevec/fusevec.hpp"

namespace {

namespace fv = fusevec;

constexpr int skipped = 77;

/// Charges a fault that nothing waited for to the test that caused it, and not to the next one.
class StrayFaults : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo&) override {
    try {
      fv::synchronize();
    } catch (const fv::Error& error) {
      ADD_FAILURE() << "the test left a fault behind: " << error.what();
    }
  }
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  try {
    const fv::Device device = fv::default_device();
    std::cout << "Device: " << device << std::endl;
  } catch (const fv::Error& error) {
    std::cout << error.what() << '\n';
    const char* choice = std::getenv("FUSEVEC_DEVICE");
    const bool wants_any_gpu = choice != nullptr && std::string_view(choice) == "cuda";
    return wants_any_gpu && fv::device::cuda::gpu_is_absent() ? skipped : EXIT_FAILURE;
  }
  testing::UnitTest::GetInstance()->listeners().Append(new StrayFaults);
  return RUN_ALL_TESTS();
}
