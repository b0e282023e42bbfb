#include "runtime/text_arguments.hpp"

#include <cstring>

#include "fusevec/detail/runtime.hpp"
#include "fusevec/errors.hpp"
#include "graph/draft.hpp"
#include "runtime/block.hpp"
#include "runtime/device_access.hpp"
#include "runtime/memory.hpp"

namespace fusevec::runtime {
namespace {

using codegen::Passing;
using detail::TextArgument;
using graph::Kind;
using graph::Ref;

Ref& node_of(TextArgument& argument) {
  return argument.output != nullptr ? *argument.output : argument.input;
}

}  // namespace

const graph::Place* common_place(std::string_view name, std::span<TextArgument> arguments) {
  const graph::Place* place = nullptr;
  for (TextArgument& argument : arguments) {
    const graph::Place* own = node_of(argument) ? graph::node(node_of(argument)).place : nullptr;
    if (own != nullptr && place != nullptr && own != place) graph::refuse_two_places(name, *place, *own);
    if (own != nullptr) place = own;
  }
  return place;
}

Passing choose_passing(TextArgument& argument) {
  if (argument.output != nullptr) return Passing::Output;
  if (!argument.input) return Passing::Number;
  const graph::Node& input = graph::node(argument.input);
  if (input.header.array) return Passing::Span;
  if (input.header.kind != Kind::Argument && input.header.kind != Kind::Literal) return Passing::Value;
  std::memcpy(argument.bytes.data(), &input.bits, sizeof input.bits);
  argument.input = {};
  return Passing::Number;
}

// Inputs keep their nodes meanwhile, so one that is also an output still shows the old contents.
void prepare_arguments(std::span<TextArgument> arguments, device::Device& device) {
  std::vector<Ref*> lazy;
  detail::Fields roots;
  for (TextArgument& argument : arguments) {
    Ref& ref = node_of(argument);
    if (!ref || graph::node(ref).header.kind == Kind::Buffer) continue;
    lazy.push_back(&ref);
    roots.push_back(ref);
  }
  if (!roots.empty()) {
    // Those with no operand on a device go where the other arguments are.
    const Scope scope({.device = detail::DeviceAccess::handle(device)});
    detail::evaluate(roots);
    for (std::size_t i = 0; i < lazy.size(); ++i) *lazy[i] = std::move(roots[i]);
  }
  for (TextArgument& argument : arguments) {
    if (argument.output != nullptr) detail::unshare(*argument.output);
  }
}

void ArgumentPacker::add(const void* bytes, std::size_t size) {
  const std::size_t first = words_.size();
  words_.resize(first + (size + 7) / 8);
  std::memcpy(&words_[first], bytes, size);
}

void ArgumentPacker::add_address(const Ref& buffer, device::Access access) {
  const std::byte* address = nullptr;
  if (device::MemoryPtr memory = buffer ? block_of(graph::node(buffer)).memory() : nullptr) {
    stream_.use(*memory, access);
    address = memory->address() + graph::node(buffer).bits * graph::size_of(graph::type_of(buffer));
    held_.push_back(std::move(memory));
  }
  add(&address, sizeof address);
}

void ArgumentPacker::add_argument(TextArgument& argument, Passing passing) {
  if (passing == Passing::Number) return add(argument.bytes.data(), graph::size_of(argument.type));
  const Ref& buffer = node_of(argument);
  add_address(buffer, passing == Passing::Output ? device::Access::Write : device::Access::Read);
  if (passing == Passing::Value) return;
  const graph::Length length = graph::is_array(buffer) ? graph::length_of(buffer) : graph::Length{.bound = 1};
  add(&length.bound, sizeof length.bound);
  add_address(length.device, device::Access::Read);
}

}  // namespace fusevec::runtime
