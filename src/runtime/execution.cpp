#include "runtime/execution.hpp"

#include <algorithm>
#include <cstring>

#include "codegen/source.hpp"
#include "runtime/block.hpp"

namespace fusevec::runtime {
namespace {

using plan::none;
using plan::Step;

struct Services {
  device::FaultChannel faults;
  device::Workspace workspace;
};
static_assert(sizeof(Services) == 8 * codegen::service_words);

Index signed_value(const graph::Node& number) {
  const int unused = 64 - 8 * graph::size_of(number.shape.type);
  const auto bits = static_cast<Index>(number.bits);
  return graph::is_signed(number.shape.type) ? static_cast<Index>(number.bits << unused) >> unused : bits;
}

graph::Ref share(const graph::Node* node) {
  auto* counted = const_cast<graph::Node*>(node);
  counted->references.fetch_add(1, std::memory_order_relaxed);
  return graph::Ref(counted);
}

}  // namespace

Execution::Execution(const CachedPlan& plan, std::span<const graph::Node* const> nodes,
                     device::Stream& stream)
    : plan_(plan.plan()),
      kernels_(plan.kernels()),
      nodes_(nodes),
      stream_(stream),
      bounds_(plan_, nodes),
      slots_(plan_.slots.size()),
      faults_(stream.fault_channel()) {
  for (std::size_t k = 0; k < slots_.size(); ++k) {
    const plan::Slot& slot = plan_.slots[k];
    if (slot.input == none) continue;
    const graph::Node& buffer = *nodes[slot.input];
    Held& held = slots_[k];
    held.memory = block_of(buffer).memory();
    if (!held.memory) continue;
    held.address = held.memory->address() + buffer.bits * graph::size_of(slot.type);
    stream.use(*held.memory, device::Access::Read);
  }
  std::size_t spilled_words = 0;
  for (const plan::Kernel& kernel : plan_.kernels) {
    if (!codegen::takes_arguments_by_address(kernel, plan_.target)) continue;
    spilled_words = std::max(spilled_words, codegen::service_words + kernel.bindings.size());
  }
  if (spilled_words != 0) spilled_arguments_ = stream.allocate(8 * spilled_words);
}

void Execution::offer(device::MemoryPtr memory) {
  // Only plain stores are sure to stay within memory that has no padding.
  const int slot = plan_.outputs[0].slot;
  if (plan_.steps.empty() || plan_.steps.back().action != Step::Action::Launch) return;
  const plan::Kernel& kernel = plan_.kernels[plan_.steps.back().kernel];
  const auto stores_it = [&](const plan::Store& store) {
    return kernel.bindings[store.binding].index == slot;
  };
  if (std::none_of(kernel.stores.begin(), kernel.stores.end(), stores_it)) return;
  slots_[slot] = {memory, memory->address(), bounds_.of(plan_.slots[slot].domain)};
}

std::size_t Execution::bytes_of(int slot) const {
  return static_cast<std::size_t>(bounds_.of(plan_.slots[slot].domain)) *
         graph::size_of(plan_.slots[slot].type);
}

void Execution::allocate(int slot) {
  Held& held = slots_[slot];
  if (held.memory) return;
  held.memory = stream_.allocate(bytes_of(slot));
  held.address = held.memory->address();
  held.capacity = bounds_.of(plan_.slots[slot].domain);
}

void Execution::reserve_from(std::size_t step) {
  for (const Step& later : std::span(plan_.steps).subspan(step)) {
    for (const Step::Write& write : later.writes) {
      if (write.start != Step::Start::TakenOver) allocate(write.slot);
    }
    const LaunchShape shape = shape_launch(plan_.kernels[later.kernel], plan_.target, bounds_);
    if (shape.board_bytes + shape.partial_bytes != 0)
      stream_.workspace(shape.board_bytes, shape.partial_bytes);
  }
}

void Execution::start(const Step::Write& write) {
  Held& held = slots_[write.slot];
  if (write.start == Step::Start::TakenOver && !held.memory) {
    const Held& from = slots_[write.from];
    held = {from.memory, from.address, bounds_.of(plan_.slots[write.slot].domain)};
    if (plan_.slots[write.from].input != none) stream_.use(*held.memory, device::Access::Write);
    return;
  }
  allocate(write.slot);
  if (write.start == Step::Start::Zeroed) stream_.zero(held.address, bytes_of(write.slot));
  if (write.start == Step::Start::Copied && slots_[write.from].memory) {
    // The source may have given back its spare capacity.
    const Held& from = slots_[write.from];
    const std::size_t available = from.memory->address() + from.memory->bytes() - from.address;
    stream_.copy(held.address, from.address, std::min(bytes_of(write.slot), available));
  }
}

void Execution::run() {
  for (std::size_t number = 0; number < plan_.steps.size(); ++number) {
    const Step& step = plan_.steps[number];
    if (static_cast<int>(number) == plan_.first_overwrite) reserve_from(number);
    if (step.action == Step::Action::Wait) {
      wait(step);
    } else if (step.action == Step::Action::RadixSort) {
      radix_sort(step);
    } else {
      for (const Step::Write& write : step.writes) start(write);
      step.action == Step::Action::MergeSort ? merge_sort(step) : launch(step);
    }
    for (const int slot : step.releases) slots_[slot] = {};
  }
}

std::uint64_t Execution::word_of(const plan::Binding& binding, const LaunchShape& shape, Index run) const {
  using Source = plan::Binding::Source;
  switch (binding.source) {
    case Source::Address: return reinterpret_cast<std::uintptr_t>(slots_[binding.index].address);
    case Source::Number: return nodes_[binding.index]->bits;
    case Source::Bound: return nodes_[binding.index]->length.bound;
    case Source::Reciprocal: return reciprocal_of(signed_value(*nodes_[binding.index])).multiplier;
    case Source::ReciprocalShift: return reciprocal_of(signed_value(*nodes_[binding.index])).shift;
    case Source::BinCount: return shape.bins[binding.index].count;
    case Source::BinOffset: return shape.bins[binding.index].offset;
    case Source::BinBytes: return shape.bin_bytes;
    case Source::Run: break;
  }
  return run;
}

void Execution::launch(const Step& step, Index run) {
  const plan::Kernel& kernel = plan_.kernels[step.kernel];
  const bool has_work =
      bounds_.of(kernel.domain) != 0 || !kernel.final_stores.empty() || !kernel.final_faults.empty();
  if (!has_work) return;
  const LaunchShape shape = shape_launch(kernel, plan_.target, bounds_);
  Services services{faults_, {}};
  if (shape.board_bytes + shape.partial_bytes != 0) {
    services.workspace = stream_.workspace(shape.board_bytes, shape.partial_bytes);
  }

  std::vector<std::uint64_t> words(codegen::service_words + kernel.bindings.size());
  std::memcpy(words.data(), &services, sizeof services);
  std::transform(kernel.bindings.begin(), kernel.bindings.end(), words.begin() + codegen::service_words,
                 [&](const plan::Binding& binding) { return word_of(binding, shape, run); });
  if (codegen::takes_arguments_by_address(kernel, plan_.target)) {
    stream_.upload(spilled_arguments_->address(), words.data(), 8 * words.size());
    words = {reinterpret_cast<std::uintptr_t>(spilled_arguments_->address())};
  }
  stream_.launch(*kernels_[step.kernel],
                 {{static_cast<std::uint32_t>(shape.blocks), 1, 1},
                  {static_cast<std::uint32_t>(kernel.geometry.threads), 1, 1},
                  static_cast<std::uint32_t>(kernel.geometry.tile_bytes + shape.bin_bytes),
                  std::as_bytes(std::span(words)),
                  step.name.c_str()});
}

void Execution::radix_sort(const Step& step) {
  const bool has_values = step.reads.size() == 2;
  const auto spare = [&](std::size_t k) {
    return step.writes[k].start == Step::Start::TakenOver ? std::move(slots_[step.reads[k]].memory) : nullptr;
  };
  device::SortRequest request{plan_.slots[step.reads[0]].type, 0, bounds_.of(step.domain),
                              slots_[step.reads[0]].address};
  request.spare_keys = spare(0);
  if (has_values) {
    request.value_bytes = graph::size_of(plan_.slots[step.reads[1]].type);
    request.values = slots_[step.reads[1]].address;
    request.spare_values = spare(1);
  }
  const device::SortResult sorted = stream_.sort(std::move(request));
  slots_[step.writes[0].slot] = {sorted.keys, sorted.keys->address(), bounds_.of(step.domain)};
  if (has_values)
    slots_[step.writes[1].slot] = {sorted.values, sorted.values->address(), bounds_.of(step.domain)};
}

// The kernel reads the spares and writes the results, so the two trade memory between rounds.
void Execution::merge_sort(const Step& step) {
  const std::size_t fields = step.writes.size() / 2;
  const auto spare = [&](std::size_t k) -> Held& { return slots_[step.writes[2 * k + 1].slot]; };
  for (std::size_t k = 0; k < fields; ++k) spare(k).address = slots_[step.reads[k]].address;
  launch(step, 0);
  for (std::size_t k = 0; k < fields; ++k) spare(k).address = spare(k).memory->address();
  for (Index run = plan_.kernels[step.kernel].geometry.tile(); run < bounds_.of(step.domain); run *= 2) {
    for (std::size_t k = 0; k < fields; ++k) std::swap(spare(k), slots_[step.writes[2 * k].slot]);
    launch(step, run);
  }
}

void Execution::wait(const Step& step) {
  const int slot = step.reads[0], input = plan_.slots[slot].input;
  Index length = input == none ? -1 : nodes_[input]->storage->known_length.load();
  if (length < 0) stream_.download(&length, slots_[slot].address, sizeof length);
  if (input != none) nodes_[input]->storage->known_length = length;
  bounds_.learn(step.domain, length);
}

const graph::Ref& Execution::length_buffer(int slot, Index bound) {
  Held& held = slots_[slot];
  if (held.buffer) return held.buffer;
  const int input = plan_.slots[slot].input;
  if (input != none) return held.buffer = share(nodes_[input]);
  auto block = std::make_shared<Block>(held.memory, Block::Owner::Library, 1);
  return held.buffer = graph::make_length_buffer(std::move(block), &stream_.device(), bound);
}

graph::Ref Execution::result(std::size_t number) {
  const plan::Plan::Output& output = plan_.outputs[number];
  const plan::Slot& slot = plan_.slots[output.slot];
  Held& held = slots_[output.slot];
  if (held.buffer) return held.buffer;
  if (slot.input != none) return share(nodes_[slot.input]);
  for (const plan::Plan::Output& array : plan_.outputs) {
    if (array.length == output.slot) return length_buffer(output.slot, slots_[array.slot].capacity);
  }

  graph::Length length{.bound = held.capacity};
  if (output.length != none && bounds_.is_learnt(slot.domain)) {
    length.bound = bounds_.of(slot.domain);
  } else if (output.length != none) {
    length = {held.capacity, length_buffer(output.length, held.capacity), true};
  }
  auto block = std::make_shared<Block>(std::move(held.memory), Block::Owner::Library, length.bound);
  return held.buffer = graph::make_buffer(slot.type, std::move(block), &stream_.device(),
                                          slot.domain == none ? nullptr : &length, true);
}

}  // namespace fusevec::runtime
