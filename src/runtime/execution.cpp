#include "runtime/execution.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "codegen/arguments.hpp"
#include "runtime/block.hpp"
#include "runtime/reciprocal.hpp"
#include "skeletons/skeleton.hpp"

namespace fusevec::runtime {
namespace {

using kernel::Binding;
using kernel::Kernel;
using plan::Step;
using plan::Write;
using skeletons::Grid;
using support::none;

struct Services {
  device::FaultChannel faults;
  device::Workspace workspace;
  std::byte* scratch;
  Index parts;
};
static_assert(sizeof(Services) == 8 * codegen::service_words);

/// Allocates only if the stream has never had a grid so large.
Services services_for(const Grid& grid, const device::FaultChannel& faults, device::Stream& stream) {
  if (grid.board_bytes + grid.partial_bytes + grid.scratch_bytes == 0)
    return {faults, {}, nullptr, grid.parts};
  const std::size_t partial_bytes = skeletons::round_up(static_cast<Index>(grid.partial_bytes), 64);
  const device::Workspace workspace = stream.workspace(grid.board_bytes, partial_bytes + grid.scratch_bytes);
  return {faults, workspace, workspace.partials + partial_bytes, grid.parts};
}

Index signed_value(const graph::Node& number) {
  const int unused = 64 - 8 * graph::size_of(number.header.type);
  const auto bits = static_cast<Index>(number.bits);
  return graph::is_signed(number.header.type) ? static_cast<Index>(number.bits << unused) >> unused : bits;
}

class LaunchSizes final : public skeletons::Sizes {
 public:
  LaunchSizes(const Bounds& bounds, const device::Executable& loaded) : bounds_(bounds), loaded_(loaded) {}
  Index bound(DomainId domain) const override { return bounds_.of(domain); }
  Index number(kernel::EntryId size) const override { return bounds_.number(size); }
  int resident_blocks(int threads, int shared_bytes) const override {
    return loaded_.resident_blocks(threads, shared_bytes);
  }

 private:
  const Bounds& bounds_;
  const device::Executable& loaded_;
};

}  // namespace

Execution::Execution(const CachedPlan& plan, std::span<const graph::Node* const> nodes,
                     device::Stream& stream)
    : plan_(plan.plan()),
      fast_math_(plan.options().fast_math),
      kernels_(plan.kernels()),
      nodes_(nodes),
      stream_(stream),
      bounds_(plan_, nodes),
      slots_(plan_.slots.size()),
      faults_(stream.fault_channel()) {
  for (const SlotId k : slots_.keys()) {
    const plan::Slot& slot = plan_.slots[k];
    if (slot.input == none) continue;
    const graph::Node& buffer = node(slot.input);
    Held& held = slots_[k];
    held.memory = slot.donated ? block_of(buffer).fixed_memory() : block_of(buffer).memory();
    if (!held.memory) continue;
    held.address = held.memory->address() + buffer.bits * graph::size_of(slot.type);
    stream.use(*held.memory, device::Access::Read);
  }
  std::size_t spilled_words = 0;
  for (const Step& step : plan_.steps) {
    if (const auto* wait = std::get_if<plan::Wait>(&step.action)) slots_[wait->length].awaited = true;
    if (step.kernel() == nullptr || !codegen::takes_arguments_by_address(*step.kernel())) continue;
    spilled_words = std::max(spilled_words, codegen::service_words + step.kernel()->bindings.size());
  }
  if (spilled_words != 0) spilled_arguments_ = stream.allocate(8 * spilled_words);
}

void Execution::offer(device::MemoryPtr memory) {
  // Only plain stores are sure to stay within memory that has no padding.
  const SlotId slot = plan_.outputs[0].slot;
  if (plan_.steps.empty() || !plan_.steps.back().is<plan::Launch>()) return;
  const Kernel& kernel = *plan_.steps.back().kernel();
  const auto stores_it = [&](const kernel::Store& store) {
    return kernel.bindings[store.binding].slot == slot;
  };
  if (std::none_of(kernel.main.stores.begin(), kernel.main.stores.end(), stores_it)) return;
  slots_[slot] = {memory, memory->address(), bounds_.of(plan_.slots[slot].domain)};
}

std::size_t Execution::bytes_of(SlotId slot) const {
  return static_cast<std::size_t>(bounds_.of(plan_.slots[slot].domain)) *
         graph::size_of(plan_.slots[slot].type);
}

void Execution::allocate(SlotId slot) {
  Held& held = slots_[slot];
  if (held.memory) return;
  held.memory = stream_.allocate(bytes_of(slot));
  held.address = held.memory->address();
  held.capacity = bounds_.of(plan_.slots[slot].domain);
}

Grid Execution::grid_of(std::size_t step) const {
  const Kernel& kernel = *plan_.steps[step].kernel();
  return kernel.skeleton->grid(kernel, LaunchSizes(bounds_, *kernels_[step]));
}

void Execution::reserve_from(std::size_t step) {
  for (; step < plan_.steps.size(); ++step) {
    for (const Write& write : plan_.steps[step].writes) {
      if (write.start != Write::Start::TakenOver) allocate(write.slot);
    }
    services_for(grid_of(step), faults_, stream_);
  }
}

void Execution::start(const Write& write) {
  Held& held = slots_[write.slot];
  if (write.start == Write::Start::TakenOver && !held.memory) {
    const Held& from = slots_[write.from];
    held = {from.memory, from.address, bounds_.of(plan_.slots[write.slot].domain)};
    if (plan_.slots[write.from].input != none) stream_.use(*held.memory, device::Access::Write);
    return;
  }
  allocate(write.slot);
  if (write.start == Write::Start::Zeroed) stream_.zero(held.address, bytes_of(write.slot));
  if (write.start == Write::Start::Copied && slots_[write.from].memory) {
    // The source may have given back its spare capacity.
    const Held& from = slots_[write.from];
    const std::size_t available = from.memory->address() + from.memory->bytes() - from.address;
    stream_.copy(held.address, from.address, std::min(bytes_of(write.slot), available));
  }
}

void Execution::run() {
  for (std::size_t step = 0; step < plan_.steps.size(); ++step) run_step(step);
}

void Execution::run_step(std::size_t step) {
  if (step == plan_.first_overwrite) reserve_from(step);
  std::visit([&](const auto& action) { perform(step, action); }, plan_.steps[step].action);
  for (const SlotId slot : plan_.steps[step].releases) slots_[slot] = {};
}

std::uint64_t Execution::word_of(const Binding& binding, const Grid& grid, Index run) const {
  using Source = Binding::Source;
  switch (binding.source) {
    case Source::Address: return reinterpret_cast<std::uintptr_t>(slots_[binding.slot].address);
    case Source::Mirror: {
      const Held& held = slots_[binding.slot];
      const bool for_host = held.awaited || plan_.slots[binding.slot].output;
      return for_host ? reinterpret_cast<std::uintptr_t>(stream_.mirror(*held.memory)) : 0;
    }
    case Source::Number: return node(binding.entry).bits;
    case Source::Bound: return node(binding.entry).length.bound;
    case Source::Reciprocal: return reciprocal_of(signed_value(node(binding.entry))).multiplier;
    case Source::ReciprocalShift: return reciprocal_of(signed_value(node(binding.entry))).shift;
    case Source::BinCount: return grid.bins[binding.scatter].count;
    case Source::BinOffset: return grid.bins[binding.scatter].offset;
    case Source::BinCopies: return grid.bins[binding.scatter].copies;
    case Source::Splits: return static_cast<std::uint64_t>(grid.splits);
    case Source::BinBytes: return grid.bin_bytes;
    case Source::Run: break;
  }
  return run;
}

void Execution::launch(std::size_t step, Index run) {
  const Kernel& kernel = *plan_.steps[step].kernel();
  const bool has_work =
      bounds_.of(kernel.domain) != 0 || !kernel.finish.stores.empty() || !kernel.finish.faults.empty();
  if (!has_work) return;
  const Grid grid = grid_of(step);
  const bool starts_sort = plan_.steps[step].is<plan::MergeRounds>() && run == 0;
  if (grid.splits == skeletons::Splits::Found && !starts_sort) launch(step, search_before(grid), run);
  launch(step, grid, run);
}

void Execution::launch(std::size_t step, const Grid& grid, Index run) {
  const Kernel& kernel = *plan_.steps[step].kernel();
  const Services services = services_for(grid, faults_, stream_);

  std::vector<std::uint64_t> words(codegen::service_words + kernel.bindings.size());
  std::memcpy(words.data(), &services, sizeof services);
  std::transform(kernel.bindings.begin(), kernel.bindings.end(), words.begin() + codegen::service_words,
                 [&](const Binding& binding) { return word_of(binding, grid, run); });
  if (codegen::takes_arguments_by_address(kernel)) {
    stream_.upload(spilled_arguments_->address(), words.data(), 8 * words.size());
    words = {reinterpret_cast<std::uintptr_t>(spilled_arguments_->address())};
  }
  stream_.launch(*kernels_[step], {{static_cast<std::uint32_t>(grid.blocks), 1, 1},
                                   {static_cast<std::uint32_t>(grid.threads), 1, 1},
                                   static_cast<std::uint32_t>(kernel.geometry.tile_bytes + grid.bin_bytes),
                                   std::as_bytes(std::span(words)),
                                   plan_.steps[step].name.c_str()});
}

void Execution::perform(std::size_t step, const plan::Launch&) {
  for (const Write& write : plan_.steps[step].writes) start(write);
  launch(step);
}

// The kernel reads the spares and writes the results, so the two trade memory between rounds.
void Execution::perform(std::size_t step, const plan::MergeRounds& sort) {
  for (const Write& write : plan_.steps[step].writes) start(write);
  for (const plan::Sorted& field : sort.fields) slots_[field.spare].address = slots_[field.input].address;
  launch(step, 0);
  for (const plan::Sorted& field : sort.fields)
    slots_[field.spare].address = slots_[field.spare].memory->address();
  for (Index run = sort.kernel.geometry.tile(); run < bounds_.of(sort.kernel.domain); run *= 2) {
    for (const plan::Sorted& field : sort.fields) std::swap(slots_[field.spare], slots_[field.result]);
    launch(step, run);
  }
}

void Execution::perform(std::size_t step, const plan::RadixSort& sort) {
  const std::vector<Write>& writes = plan_.steps[step].writes;
  const auto spare = [&](const Write& write) {
    return write.start == Write::Start::TakenOver ? std::move(slots_[write.from].memory) : nullptr;
  };
  const Index count = bounds_.of(plan_.steps[step].domain);
  const plan::Sorted &keys = sort.fields.front(), &values = sort.fields.back();
  const bool has_values = sort.fields.size() == 2;
  device::SortRequest request{plan_.slots[keys.input].type, 0, count, slots_[keys.input].address};
  request.spare_keys = spare(writes.front());
  if (has_values) {
    request.value_bytes = graph::size_of(plan_.slots[values.result].type);
    request.values = values.input ? slots_[values.input].address : nullptr;
    request.spare_values = spare(writes.back());
  }
  const device::SortResult sorted = stream_.sort(std::move(request));
  slots_[keys.result] = {sorted.keys, sorted.keys->address(), count};
  if (has_values) slots_[values.result] = {sorted.values, sorted.values->address(), count};
}

void Execution::perform(std::size_t /*step*/, const plan::Matmul& product) {
  graph::ProductLayout::Numbers numbers;
  std::ranges::transform(product.layout, numbers.begin(),
                         [&](kernel::EntryId entry) { return bounds_.number(entry); });
  allocate(product.result);
  stream_.multiply({plan_.slots[product.left].type, std::bit_cast<graph::ProductLayout>(numbers),
                    slots_[product.left].address, slots_[product.right].address,
                    slots_[product.result].address, fast_math_});
}

void Execution::perform(std::size_t step, const plan::Wait& wait) {
  const kernel::EntryId input = plan_.slots[wait.length].input;
  Index length = input ? node(input).storage->known_length.load() : -1;
  const Held& held = slots_[wait.length];
  if (length < 0) stream_.read(&length, *held.memory, held.address - held.memory->address(), sizeof length);
  if (input) node(input).storage->known_length = length;
  bounds_.learn(plan_.steps[step].domain, length);
}

const graph::Ref& Execution::length_buffer(SlotId slot, Index bound) {
  Held& held = slots_[slot];
  if (held.buffer) return held.buffer;
  const kernel::EntryId input = plan_.slots[slot].input;
  if (input != none) return held.buffer = graph::share(&node(input));
  auto block = std::make_shared<Block>(held.memory, Block::Owner::Library, 1);
  return held.buffer = graph::make_length_buffer(std::move(block), &stream_.device(), bound);
}

graph::Ref Execution::result(std::size_t number) {
  const plan::Plan::Output& output = plan_.outputs[number];
  const plan::Slot& slot = plan_.slots[output.slot];
  Held& held = slots_[output.slot];
  if (held.buffer) return held.buffer;
  if (slot.input != none) return graph::share(&node(slot.input));
  if (slot.domain == none) {
    const auto array = std::ranges::find(plan_.outputs, output.slot, &plan::Plan::Output::length);
    if (array != plan_.outputs.end()) return length_buffer(output.slot, slots_[array->slot].capacity);
  }

  graph::Length length{.bound = held.capacity};
  if (output.length != none && bounds_.is_learnt(slot.domain)) {
    length.bound = bounds_.of(slot.domain);
  } else if (output.length != none) {
    length = {held.capacity, length_buffer(output.length, held.capacity), true};
  }
  auto block = std::make_shared<Block>(std::move(held.memory), Block::Owner::Library, length.bound);
  if (length.device)
    stream_.shrink_later(block, block_of(graph::node(length.device)).memory(), graph::size_of(slot.type));
  return held.buffer = graph::make_buffer(slot.type, std::move(block), &stream_.device(),
                                          slot.domain == none ? nullptr : &length, graph::Aligned);
}

}  // namespace fusevec::runtime
