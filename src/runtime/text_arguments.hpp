#pragma once

// The way from what a For or Kernel is launched with to its kernel's parameter.

#include <span>
#include <string_view>
#include <vector>

#include "codegen/text_launch.hpp"
#include "device/stream.hpp"
#include "fusevec/detail/text.hpp"

namespace fusevec::runtime {

/// The device that holds the arguments, if any does. Throws a ValueError with `name` if they are on several.
const graph::Place* common_place(std::string_view name, std::span<detail::TextArgument> arguments);

/// A Val that only holds a host number is turned into that number, which saves a kernel.
codegen::Passing choose_passing(detail::TextArgument& argument);

/// Evaluates the lazy arguments, and gives each output memory of its own.
void prepare_arguments(std::span<detail::TextArgument> arguments, device::Device& device);

/// Lays out a kernel's parameter, and orders the stream after other work on the memory that it names.
class ArgumentPacker {
 public:
  explicit ArgumentPacker(device::Stream& stream) : stream_(stream) {}

  void add(const void* bytes, std::size_t size);
  void add_argument(detail::TextArgument& argument, codegen::Passing passing);

  std::span<const std::byte> bytes() const { return std::as_bytes(std::span(words_)); }

 private:
  void add_address(const graph::Ref& buffer, device::Access access);

  device::Stream& stream_;
  std::vector<std::uint64_t> words_;
  std::vector<device::MemoryPtr> held_;
};

}  // namespace fusevec::runtime
