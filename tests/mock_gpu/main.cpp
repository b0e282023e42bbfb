// This suite runs the real CUDA device on two GPUs of processes/mock_driver.cpp. No kernel runs.

#include <gtest/gtest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  ::setenv("MOCK_DRIVER", "two_gpus", 1);
  ::setenv("FUSEVEC_DEVICE", "cuda", 1);
  // A child that was only forked could not use the GPU.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
