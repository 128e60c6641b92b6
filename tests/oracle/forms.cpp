// Tries every choice of columns, and compares terms by trying values in them.
#include "tests/oracle/forms.hpp"

#include <algorithm>
#include <optional>

namespace oracle {
namespace {

// An atom of the group in a rule for one of its relations.
struct Read {
  const Rule* rule = nullptr;
  const Literal* head = nullptr;
  const Literal* atom = nullptr;
  bool strict = false;  // It must be complete first.
};

void add_reads(const Body& body, Read read, const std::vector<std::size_t>& group, std::vector<Read>& reads) {
  for (const Literal& literal : body) {
    Read inner = read;
    inner.strict = read.strict || literal.form == Literal::Form::Negation || literal.form == Literal::Form::Aggregate;
    inner.atom = &literal;
    if (literal.reads_relation() && std::ranges::count(group, literal.relation) != 0) reads.push_back(inner);
    for (const Body& part : literal.bodies) add_reads(part, inner, group, reads);
  }
}

std::vector<Read> reads_of(const Program& program, const std::vector<std::size_t>& group) {
  std::vector<Read> reads;
  for (const Rule& rule : program.rules) {
    for (const Literal& head : rule.heads) {
      if (std::ranges::count(group, head.relation) == 0) continue;
      add_reads(rule.body, {&rule, &head, nullptr, !rule.subsumes && is_summed(program, head.relation)}, group, reads);
    }
  }
  return reads;
}

// The term's value where each variable has one of its own, unless an equality defines it from another.
std::optional<std::int64_t> trial_value(const Term& term, const Body& body, std::int64_t trial, int depth = 0) {
  if (!is_integer(term.type) || depth > 4) return std::nullopt;
  if (term.form == Term::Form::Constant) return term.constant.as_number();
  if (term.is_variable()) {
    for (const Literal& literal : body) {
      const bool defines = literal.form == Literal::Form::Compare && literal.name == "=";
      for (std::size_t side = 0; defines && side < 2; ++side) {
        const Term& name = literal.terms[side];
        const Term& value = literal.terms[1 - side];
        if (name.is_variable() && name.index == term.index && !value.is_variable())
          return trial_value(value, body, trial, depth + 1);
      }
    }
    return trial * static_cast<std::int64_t>((term.index + 2) * (term.index + 1009));
  }
  if (term.form != Term::Form::Apply || term.arguments.size() != 2 || (term.name != "+" && term.name != "-"))
    return std::nullopt;
  const std::optional<std::int64_t> left = trial_value(term.arguments[0], body, trial, depth);
  const std::optional<std::int64_t> right = trial_value(term.arguments[1], body, trial, depth);
  if (!left || !right) return std::nullopt;
  return static_cast<std::int64_t>(term.name == "+" ? 0ULL + *left + *right : 0ULL + *left - *right);
}

// How far the head's iteration is ahead of the atom's, if that is the same for all values.
std::optional<std::int64_t> lead_of(const Read& read, const std::map<std::size_t, std::size_t>& columns) {
  const auto lead = [&](std::int64_t trial) -> std::optional<std::int64_t> {
    const auto value = [&](const Literal* atom) {
      return trial_value(atom->terms[columns.at(atom->relation)], read.rule->body, trial);
    };
    const std::optional<std::int64_t> head = value(read.head);
    const std::optional<std::int64_t> body = value(read.atom);
    return head && body ? std::optional(static_cast<std::int64_t>(0ULL + *head - *body)) : std::nullopt;
  };
  return lead(1) == lead(7) ? lead(1) : std::nullopt;
}

// Fills in the layers, if the form's columns are iteration columns.
bool fits(const Program& program, const std::vector<Read>& reads, GroupForm& form) {
  for (const auto& [relation, column] : form.iteration_columns) {
    const Literal* head = aggregating_head(program, relation);
    if (head != nullptr && head->terms[column].is_fold()) return false;
  }
  Program within{program.relations};
  for (const Read& read : reads) {
    const std::int64_t lead = lead_of(read, form.iteration_columns).value_or(-1);
    if (lead < 0) return false;
    if (lead == 0) within.rules.push_back({{*read.head}, {*read.atom}});
  }
  const std::vector<std::vector<bool>> needs = dependencies(within);
  const auto spoils = [&](const Read& read) {
    return read.strict && lead_of(read, form.iteration_columns) == 0 && needs[read.atom->relation][read.head->relation];
  };
  if (std::ranges::any_of(reads, spoils)) return false;

  // A relation reaches all that its inputs do, and itself. So the sets that they reach put them in order.
  std::map<std::pair<std::ptrdiff_t, std::vector<bool>>, GroupForm::Layer> layers;
  for (const auto& entry : form.iteration_columns) {
    std::vector<bool> reached = needs[entry.first];
    reached[entry.first] = true;
    GroupForm::Layer& layer = layers[{std::count(reached.begin(), reached.end(), true), reached}];
    layer.relations.push_back(entry.first);
    layer.recursive = needs[entry.first][entry.first];
  }
  for (const auto& entry : layers) form.layers.push_back(entry.second);
  return true;
}

bool find_columns(const Program& program, const std::vector<std::size_t>& group, const std::vector<Read>& reads,
                  std::size_t next, GroupForm& form) {
  if (next == group.size()) return fits(program, reads, form);
  for (std::size_t column = 0; column < program.relations[group[next]].columns.size(); ++column) {
    form.iteration_columns[group[next]] = column;
    if (find_columns(program, group, reads, next + 1, form)) return true;
  }
  return false;
}

// Whether the head takes what the atom aggregates into a sum, or takes what it sums into anything.
bool passes_a_value(const Program& program, const Read& read) {
  const Literal* aggregating = aggregating_head(program, read.atom->relation);
  bool passes = false;
  for (std::size_t column = 0; aggregating != nullptr && column < read.atom->terms.size(); ++column) {
    const Term& value = read.atom->terms[column];
    if (!aggregating->terms[column].is_fold() || !value.is_variable()) continue;
    for_each_term(Body{*read.head},
                  [&](const Term& term) { passes = passes || (term.is_variable() && term.index == value.index); });
  }
  return passes && (is_summed(program, read.head->relation) || is_summed(program, read.atom->relation));
}

}  // namespace

bool is_summed(const Program& program, std::size_t relation) {
  const Literal* head = aggregating_head(program, relation);
  return head != nullptr && std::ranges::any_of(head->terms, [](const Term& term) {
           return term.is_fold() && term.name != "min" && term.name != "max";
         });
}

GroupForm form_of(const Program& program, const std::vector<std::size_t>& group) {
  const std::vector<Read> reads = reads_of(program, group);
  if (std::ranges::none_of(reads, &Read::strict)) return {};
  if (GroupForm form{GroupForm::Kind::Iterated}; find_columns(program, group, reads, 0, form)) return form;
  const bool passes = std::ranges::any_of(reads, [&](const Read& read) { return passes_a_value(program, read); });
  return {passes ? GroupForm::Kind::Acyclic : GroupForm::Kind::Growing};
}

}  // namespace oracle
