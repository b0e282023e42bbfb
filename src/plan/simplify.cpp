#include "plan/simplify.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <unordered_map>

namespace fusevec::plan {
namespace {

using Entry = graph::Signature::Entry;

bool closes_trace(Kind kind) {
  return kind == Kind::Loop || kind == Kind::Reduce || has_epilogue(kind) || kind == Kind::MergeSort ||
         kind == Kind::Merge;
}

bool is_elementwise(const Program& program, const Term& term) {
  const Kind kind = term.kind();
  return (kind >= Kind::Broadcast && kind <= Kind::Field && !is_boundary_field(program, term)) ||
         kind == Kind::Read || kind == Kind::Locate;
}

class Simplifier {
 public:
  Simplifier(const graph::Signature& signature, bool fuse) : signature_(signature), fuse_(fuse) {}

  Program run() {
    program_.functions = signature_.functions;
    const std::vector<int> first_field = first_fields();
    auto operand = signature_.operands.begin();
    for (int i = 0; i < static_cast<int>(signature_.entries.size()); ++i) {
      const Entry& entry = signature_.entries[i];
      Term term{.shape = entry.shape, .origin = i, .identity = entry.identity, .donated = entry.donated};
      for (int k = 0; k < entry.operand_count; ++k) term.operands.push_back(term_of_[*operand++]);
      if (entry.shape.array) term.domain = domain_of(i);
      if (walks_results(term.kind())) term.walked = domain_of(first_field[i]);
      term_of_.push_back(rewrite(std::move(term)));
    }
    for (const auto& root : signature_.roots) {
      const int term = to_store(term_of_[root.entry]), domain = program_[term].domain;
      const bool on_device = domain != none && program_.domains[domain].extent != Extent::Host;
      program_.roots.push_back({term, on_device ? program_.domains[domain].length : none,
                                root.destination < 0 ? none : term_of_[root.destination]});
    }
    return std::move(program_);
  }

 private:
  /// A term's value before a filter: `source` has it where the mask of `filter`, a Compact, holds.
  struct Unfiltered {
    int source = none;
    int filter = none;
  };

  std::vector<int> first_fields() const {
    std::vector<int> result(signature_.entries.size(), none);
    std::size_t operand = 0;
    for (std::size_t i = 0; i < result.size(); operand += signature_.entries[i++].operand_count) {
      if (signature_.entries[i].shape.kind != Kind::Field) continue;
      int& first = result[signature_.operands[operand]];
      if (first == none) first = static_cast<int>(i);
    }
    return result;
  }

  int domain_of(int origin) {
    const Entry& entry = signature_.entries[origin];
    const bool on_host = entry.extent == Extent::Host;
    const int key = on_host ? -1 - entry.length : term_of_[entry.length];
    const auto [found, added] = domains_.try_emplace(key, static_cast<int>(program_.domains.size()));
    if (added) {
      const int length =
          on_host ? add({.shape = {Kind::Argument, Type::I64}, .origin = origin, .is_bound = true}) : key;
      program_.domains.push_back({origin, length, entry.extent});
    }
    return found->second;
  }

  int length_of(int term) const { return program_.domains[program_[term].domain].length; }

  int rewrite(Term term) {
    const std::vector<int>& operands = term.operands;
    switch (term.kind()) {
      case Kind::Element: return operands[0];
      case Kind::Broadcast:
        if (program_[operands[0]].domain == term.domain) return operands[0];
        break;
      case Kind::SameLength:
        if (operands[0] == operands[1]) return operands[0];
        break;
      case Kind::Neighbour: term.operands.push_back(program_.domains[term.domain].length); break;
      case Kind::ReduceSegments: term.operands.push_back(length_of(operands[0])); break;
      case Kind::Merge:
        term.operands.insert(operands.end(),
                             {length_of(operands[0]), length_of(operands[term.shape.fields])});
        break;
      default: break;
    }
    for (std::size_t k = 0; k < operands.size(); ++k) {
      const Role role = role_of(program_, term, k);
      if (role == Role::Stored || role == Role::Base) term.operands[k] = to_store(operands[k]);
    }
    const bool elementwise = is_elementwise(program_, term);
    if (elementwise) {
      for_each_operand(program_, term, [&](int operand, Role role) {
        if (role == Role::Same && term.domain == none) term.domain = program_[operand].domain;
      });
    }
    const std::optional<int> filter = fuse_ ? common_filter(term) : std::nullopt;
    if (!filter) return add(std::move(term));
    return elementwise ? map_before(std::move(term), *filter) : mask_by(std::move(term), *filter);
  }

  /// The filter that all of the term's same-position arrays have passed through, if there is one.
  std::optional<int> common_filter(const Term& term) const {
    int filter = none;
    bool common = true;
    for_each_operand(program_, term, [&](int operand, Role role) {
      if (role != Role::Same || single_value(operand) != none) return;
      const int own = unfiltered_[operand].filter;
      if (filter == none) filter = own;
      common = common && own != none && program_[own].domain == program_[filter].domain &&
               std::equal(program_[own].operands.begin() + 1, program_[own].operands.end(),
                          program_[filter].operands.begin() + 1, program_[filter].operands.end());
    });
    return common && filter != none ? std::optional(filter) : std::nullopt;
  }

  int single_value(int term) const {
    if (program_[term].kind() == Kind::Broadcast) term = program_[term].operands[0];
    return program_[term].domain == none ? term : none;
  }

  /// The term over the filter's input.
  Term unfilter(const Term& term, int filter) {
    const int domain = program_[filter].walked;
    Term result = term;
    for (std::size_t k = 0; k < term.operands.size(); ++k) {
      const int operand = term.operands[k];
      if (role_of(program_, term, k) != Role::Same || program_[operand].domain == none) continue;
      Term broadcast = program_[operand];
      broadcast.domain = domain;
      result.operands[k] =
          single_value(operand) != none ? add(std::move(broadcast)) : unfiltered_[operand].source;
    }
    return result;
  }

  int map_before(Term term, int filter) {
    // A ranked filter runs in its scan's kernel, which should not have to wait for anything new.
    const bool waits = std::any_of(term.operands.begin(), term.operands.end(), [&](int operand) {
      return follows_boundary_[operand] && unfiltered_[operand].filter == none;
    });
    if (term.domain != program_[filter].domain || (waits && !is_filter(program_[filter])))
      return add(std::move(term));

    Term before = unfilter(term, filter);
    before.domain = program_[filter].walked;
    const int source = add(std::move(before));
    const int result = add(std::move(term));
    unfiltered_[result] = {source, filter};
    return result;
  }

  /// A mapped filter that has to be in memory is mapped first, and then needs no pass of its own.
  int to_store(int term) {
    const auto [source, filter] = unfiltered_[term];
    if (filter == none || filter == term) return term;
    Term after = program_[filter];
    after.shape.type = program_[term].shape.type;
    after.operands[0] = source;
    return add(std::move(after));
  }

  int mask_by(Term term, int filter) {
    const Kind kind = term.kind();
    const bool maskable = kind == Kind::Reduce || kind == Kind::Count ||
                          (is_filter(program_[filter]) && (kind == Kind::Scatter || is_filter(term)));
    if (!maskable) return add(std::move(term));

    const int mask = program_[filter].operands[1];
    term = unfilter(term, filter);
    if (kind == Kind::Reduce) {
      for (int k = 0; k < term.shape.fields; ++k) {
        term.operands[k] =
            operation(Op::Select, {mask, term.operands[k], term.operands[term.shape.fields + k]});
      }
    } else {
      term.operands.back() = operation(Op::And, {mask, term.operands.back()});
    }
    return add(std::move(term));
  }

  int operation(Op op, std::vector<int> operands) {
    const Type type = program_[operands.back()].shape.type;
    const int domain = program_[operands[0]].domain;
    return add(
        {{Kind::Operation, type, 0, true, static_cast<std::uint16_t>(op)}, std::move(operands), domain});
  }

  static std::string key_of(const Term& term) {
    graph::Shape shape = term.shape;
    shape.array = false;
    std::string key;
    const auto append = [&](const auto& part) {
      key.append(reinterpret_cast<const char*>(&part), sizeof part);
    };
    append(shape);
    append(term.domain);
    append(term.identity);
    for (const int operand : term.operands) append(operand);
    return key;
  }

  /// A scatter into donated memory may have its operands stored first, so a loop in them needs its own guard.
  void guard_loops(Term& scatter) {
    if (!program_[scatter.operands[0]].donated) return;
    for (const int k : {1, 2}) {
      const int operand = scatter.operands[k];
      if (!runs_loop_[operand]) continue;
      const int zero = add({{Kind::Literal, program_[operand].shape.type}});
      scatter.operands[k] = operation(Op::Select, {scatter.operands[3], operand, zero});
    }
  }

  int add(Term term) {
    const Kind kind = term.kind();
    if (kind == Kind::Scatter) guard_loops(term);
    const int id = program_.size();
    if (kind != Kind::Buffer && kind != Kind::Argument && kind != Kind::Parameter) {
      const auto [found, added] = numbered_.try_emplace(key_of(term), id);
      if (!added) return found->second;
    }

    derive(term);
    if (kind == Kind::Field) {
      std::vector<int>& fields = program_.terms[term.operands[0]].fields;
      fields.resize(std::max<std::size_t>(fields.size(), term.shape.detail + 1), none);
      fields[term.shape.detail] = id;
    }
    if (kind == Kind::Compact && bounding_domain(program_.domains, term.walked) != term.domain) {
      int& parent = program_.domains[term.domain].parent;
      if (parent == none) parent = bounding_domain(program_.domains, term.walked);
    }
    const auto any_operand = [&](const std::vector<bool>& flags) {
      return std::any_of(term.operands.begin(), term.operands.end(), [&](int k) { return flags[k]; });
    };
    follows_boundary_.push_back(is_boundary(kind) || any_operand(follows_boundary_));
    runs_loop_.push_back(kind == Kind::Loop || kind == Kind::Call ||
                         (!is_boundary(kind) && any_operand(runs_loop_)));
    unfiltered_.push_back(kind == Kind::Compact ? Unfiltered{term.operands[0], id} : Unfiltered{});
    program_.terms.push_back(std::move(term));
    return id;
  }

  /// Fills in what follows from the operands.
  void derive(Term& term) const {
    const Kind kind = term.kind();
    term.open = kind == Kind::Parameter ? std::uint64_t{1} << term.shape.detail : 0;
    term.faulty = kind == Kind::Check || kind == Kind::SameLength;
    for_each_operand(program_, term, [&](int operand, Role role) {
      term.open |= program_[operand].open;
      term.faulty |= role == Role::Stored ? kind == Kind::Call : program_[operand].faulty;
    });
    if (closes_trace(kind)) term.open &= ~(std::uint64_t{1} << term.shape.detail);
    if (is_boundary(kind)) term.faulty = false;

    if (walks_results(kind)) return;
    if (is_boundary(kind)) {
      term.walked = program_[term.operands[kind == Kind::Scatter || kind == Kind::Compact ? 1 : 0]].domain;
    } else {
      term.walked = is_boundary_field(program_, term) ? none : term.domain;
    }
  }

  const graph::Signature& signature_;
  bool fuse_;
  Program program_;
  std::vector<int> term_of_;  // by entry
  std::vector<Unfiltered> unfiltered_;
  std::vector<bool> follows_boundary_, runs_loop_;
  std::unordered_map<int, int> domains_;
  std::unordered_map<std::string, int> numbered_;
};

}  // namespace

Program simplify(const graph::Signature& signature, bool fuse) { return Simplifier(signature, fuse).run(); }

}  // namespace fusevec::plan
