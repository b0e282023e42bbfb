#include "plan/slots.hpp"

namespace fusevec::plan {

Slots::Slots(const Program& program, std::vector<Slot>& slots)
    : program_(program),
      slots_(slots),
      values_(program.size(), none),
      inputs_(program.size(), none),
      faults_(program.size(), {none, none}) {}

int Slots::add(Type type, int domain, Kind producer) {
  slots_.push_back({.type = type, .domain = domain, .producer = producer});
  return static_cast<int>(slots_.size()) - 1;
}

int Slots::of(int term) {
  const Term& own = program_[term];
  if (own.kind() == Kind::Buffer && own.domain == none) return of_input(term);
  if (values_[term] == none) {
    const Kind producer = own.kind() == Kind::Field ? program_[own.operands[0]].kind() : own.kind();
    values_[term] = add(own.shape.type, own.domain, producer);
  }
  return values_[term];
}

int Slots::of_input(int term) {
  if (inputs_[term] == none) {
    const Term& buffer = program_[term];
    inputs_[term] = add(buffer.shape.type, buffer.domain, Kind::Buffer);
    Slot& slot = slots_.back();
    slot.input = buffer.origin;
    slot.storage = static_cast<int>(buffer.identity);
    slot.aligned = (buffer.shape.flags & graph::Aligned) != 0;
    slot.donated = buffer.donated;
  }
  return inputs_[term];
}

std::array<int, 2> Slots::of_faults(int term) {
  if (faults_[term][0] == none) {
    const int domain = program_[term].domain;
    faults_[term] = {add(Type::U64, domain, Kind::Check), add(Type::I64, domain, Kind::Check)};
  }
  return faults_[term];
}

}  // namespace fusevec::plan
