#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "fusevec/device.hpp"
#include "peers/peer.hpp"

namespace bench {

using Work = std::function<void()>;

/// All that differs between the scoreboard for the GPU and the one for the CPU.
struct Platform {
  fusevec::Stream stream;
  std::vector<Peer> peers;
  int default_log2_n;
  int growth_first_log2_n, growth_last_log2_n;
  Setup::Allocate allocate;
  /// The fastest copy within the device's memory; it need not wait.
  std::function<void(void* to, const void* from, std::size_t bytes)> copy;
  std::function<void(void* to, const void* from, std::size_t bytes)> download;
  /// How long the device takes over what `work` queues.
  std::function<double(const Work& work)> seconds;
  Work empty_launch;  ///< Null where nothing is launched.
};

/// Starts the device. Each executable has its own definition.
Platform open_platform();

}  // namespace bench
