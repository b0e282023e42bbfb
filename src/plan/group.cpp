#include "plan/group.hpp"

#include <algorithm>
#include <map>

namespace fusevec::plan {
namespace {

struct Size {
  int operations = 0;
  int parameters = 0;
  int state_bytes = 0;  ///< What reductions and look-backs hold for each element or thread.

  Size operator+(const Size& other) const {
    return {operations + other.operations, parameters + other.parameters, state_bytes + other.state_bytes};
  }
  // 480 parameters stay within the 4,096 bytes that every driver takes.
  bool fits() const { return operations <= 1024 && parameters <= 480 && state_bytes <= 256; }
};

class Cutter {
 public:
  Cutter(const Program& program, const std::vector<Mark>& marks, bool fuse)
      : program_(program), marks_(marks), fuse_(fuse), counted_in_(program.size(), none) {}

  void add(const std::vector<int>& units, int domain) {
    open(domain);
    for (const int unit : units) {
      const bool joined = shares_loop(unit);
      const Size grown = size_ + measure(unit);
      const bool separate = (!fuse_ && program_[unit].walked != none) || clashes(unit);
      if (groups_.back().units.empty() || joined || (grown.fits() && !separate)) {
        size_ = grown;
      } else {
        groups_.back().cut = !clashes(unit);
        open(domain);
        size_ = measure(unit);
      }
      groups_.back().units.push_back(unit);
      if (needs_look_back(program_[unit])) looks_back_ = unit;
    }
  }

  std::vector<Group> take() { return std::move(groups_); }

 private:
  int current() const { return static_cast<int>(groups_.size()); }

  void open(int domain) {
    groups_.push_back({.domain = domain});
    size_ = {};
    looks_back_ = none;
  }

  /// A kernel looks back along its positions or along one set of segments.
  bool clashes(int unit) const {
    if (looks_back_ == none || !needs_look_back(program_[unit])) return false;
    const auto segments = [&](const Term& term) {
      if (term.kind() != Kind::ReduceSegments) return std::pair{none, none};
      return std::pair{term.operands[term.operands.size() - 2], term.operands.back()};
    };
    return segments(program_[unit]) != segments(program_[looks_back_]);
  }

  /// A result of a loop that this kernel runs anyway.
  bool shares_loop(int unit) const {
    return program_[unit].kind() == Kind::Field && counted_in_[program_[unit].operands[0]] == current();
  }

  /// What the unit adds to the current kernel.
  Size measure(int unit) {
    const Term& own = program_[unit];
    Size size{1, 1, is_filter(own) ? graph::size_of(own.shape.type) : 0};
    if (has_epilogue(own.kind()) || own.kind() == Kind::Reduce) {
      for (int k = 0; k < own.shape.fields; ++k)
        size.state_bytes += graph::size_of(program_[own.operands[k]].shape.type);
    }
    counted_in_[unit] = current();
    for (std::vector<int> pending = own.operands; !pending.empty();) {
      const int t = pending.back();
      pending.pop_back();
      if (std::exchange(counted_in_[t], current()) == current()) continue;
      const Term& term = program_[t];
      size.operations += weight_of(term);
      size.parameters += marks_[t].once || term.kind() <= Kind::Argument ? 1 : 0;
      if (!marks_[t].once) pending.insert(pending.end(), term.operands.begin(), term.operands.end());
    }
    return size;
  }

  const Program& program_;
  const std::vector<Mark>& marks_;
  bool fuse_;
  std::vector<int> counted_in_;
  std::vector<Group> groups_;
  Size size_;
  int looks_back_ = none;
};

}  // namespace

std::vector<Group> group(const Program& program, const std::vector<Mark>& marks,
                         const std::vector<Placement>& placements, bool fuse) {
  struct Stage {
    std::map<int, std::vector<int>> passes;  // by domain
    std::vector<int> alone;
  };
  std::map<int, Stage> stages;
  for (int t = 0; t < program.size(); ++t) {
    if (!is_unit(program, marks, t)) continue;
    Stage& stage = stages[placements[t].stage];
    (stands_alone(program[t].kind()) ? stage.alone : stage.passes[placements[t].domain]).push_back(t);
  }

  Cutter cutter(program, marks, fuse);
  for (auto& [number, stage] : stages) {
    // Arithmetic on single values rides along with a pass, unless that overwrites what it might read.
    const auto overwrites = [&](int unit) {
      return program[unit].kind() == Kind::Scatter && program[program[unit].operands[0]].donated;
    };
    const auto host = std::find_if(stage.passes.upper_bound(none), stage.passes.end(), [&](const auto& pass) {
      return std::none_of(pass.second.begin(), pass.second.end(), overwrites);
    });
    if (host != stage.passes.end() && stage.passes.contains(none)) {
      const std::vector<int> singles = std::move(stage.passes.extract(none).mapped());
      host->second.insert(host->second.end(), singles.begin(), singles.end());
    }
    for (const int unit : stage.alone) cutter.add({unit}, program[unit].walked);
    // Scatters go last, so that whatever else reads their base has done so, and it can be updated in place.
    for (const bool scatters : {false, true}) {
      for (const auto& [domain, units] : stage.passes) {
        const auto is_scatter = [&](int unit) { return program[unit].kind() == Kind::Scatter; };
        if (std::any_of(units.begin(), units.end(), is_scatter) == scatters) cutter.add(units, domain);
      }
    }
  }

  std::vector<Group> groups = cutter.take();
  for (Group& each : groups) {
    const auto walks = [&](int unit) { return program[unit].walked != none; };
    if (std::none_of(each.units.begin(), each.units.end(), walks)) each.domain = none;
  }
  return groups;
}

}  // namespace fusevec::plan
