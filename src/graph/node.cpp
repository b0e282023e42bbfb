#include "graph/node.hpp"

#include "graph/draft.hpp"
#include "support/recycling.hpp"

namespace fusevec {

// Dead nodes wait in a list threaded through their `bits`, so any depth takes no stack and no memory.
void detail::destroy(Counted* node) noexcept {
  auto* pending = static_cast<graph::Node*>(node);
  pending->bits = 0;
  const auto drop = [&pending](Ref& ref) {
    auto* operand = static_cast<graph::Node*>(ref.release());
    if (operand == nullptr || !operand->drop()) return;
    operand->bits = reinterpret_cast<std::uintptr_t>(pending);
    pending = operand;
  };
  while (pending != nullptr) {
    graph::Node* dead = pending;
    pending = reinterpret_cast<graph::Node*>(static_cast<std::uintptr_t>(dead->bits));
    for (Ref& operand : dead->operands) drop(operand);
    drop(dead->length.device);
    delete dead;
  }
}

namespace graph {

void* Node::operator new(std::size_t /*bytes*/) { return support::SpareBlocks<sizeof(Node)>::take(); }
void Node::operator delete(void* memory) { support::SpareBlocks<sizeof(Node)>::give(memory); }

Length length_of(const Ref& array) {
  const Length& length = node(array).length;
  if (length.device && node(length.device).storage) {
    const Index known = node(length.device).storage->known_length.load(std::memory_order_acquire);
    if (known >= 0) return {.bound = known};
  }
  return length;
}

Ref make_buffer(Type type, std::shared_ptr<Storage> storage, const Place* place, const Length* length,
                std::uint8_t flags) {
  Draft buffer = length != nullptr ? draft_array(Kind::Buffer, type, *length) : draft(Kind::Buffer, type);
  buffer->header.flags = flags;
  buffer->storage = std::move(storage);
  buffer->place = place;
  return Ref(buffer.release());
}

Ref make_length_buffer(std::shared_ptr<Storage> storage, const Place* place, Index bound) {
  Draft buffer = draft(Kind::Buffer, Type::I64);
  buffer->header.flags = Aligned;
  buffer->storage = std::move(storage);
  buffer->place = place;
  buffer->length = {.bound = bound, .inherited = true};
  buffer->interval = {0, bound};
  return Ref(buffer.release());
}

}  // namespace graph
}  // namespace fusevec
