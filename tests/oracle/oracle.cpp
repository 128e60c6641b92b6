// Strata, rounds, and how each kind of relation takes in the rows of a round.
#include "tests/oracle/oracle.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "tests/oracle/aggregates.hpp"
#include "tests/oracle/forms.hpp"
#include "tests/oracle/matcher.hpp"

namespace oracle {
namespace {

class Evaluation {
 public:
  Evaluation(const Program& program, std::uint64_t steps)
      : program_(program), needs_(dependencies(program)), database_(program.relations.size(), steps) {}

  // Computes the relation, after all that it needs.
  const RowSet& complete(std::size_t relation) {
    if (started_.contains(relation)) return database_.rows(relation);
    std::vector<std::size_t> stratum;
    for (std::size_t other = 0; other < needs_.size(); ++other) {
      if (!needs_[relation][other]) continue;
      if (needs_[other][relation]) {
        stratum.push_back(other);
      } else {
        complete(other);
      }
    }
    started_.insert(relation);
    started_.insert(stratum.begin(), stratum.end());
    if (stratum.empty()) {
      absorb(relation, derive(relation));
    } else {
      const GroupForm form = form_of(program_, stratum);
      switch (form.kind) {
        case GroupForm::Kind::Plain: iterate(stratum); break;
        case GroupForm::Kind::Iterated: run_iterations(form); break;
        case GroupForm::Kind::Growing: grow(stratum); break;
        case GroupForm::Kind::Acyclic: sum_upwards(stratum);
      }
    }
    return database_.rows(relation);
  }

 private:
  // Each round reads only the rows of the round before.
  void iterate(const std::vector<std::size_t>& stratum) {
    for (const std::size_t relation : stratum) absorb(relation, program_.relations[relation].facts);
    for (bool changed = true; changed;) {
      std::map<std::size_t, std::vector<Row>> derived;
      for (const std::size_t relation : stratum) derived[relation] = derive(relation);
      changed = false;
      for (auto& [relation, rows] : derived) changed |= absorb(relation, std::move(rows));
      if (std::any_of(stratum.begin(), stratum.end(), [&](std::size_t relation) { return at_limit(relation); })) return;
    }
  }

  // The next iteration is the least in which the rows so far give any relation a row.
  void run_iterations(const GroupForm& form) {
    for (std::optional<Datum> now;;) {
      std::optional<Datum> next;
      for (const auto& [relation, column] : form.iteration_columns) {
        for (const Row& row : derive(relation)) {
          if ((!now || row[column] > *now) && (!next || row[column] < *next)) next = row[column];
        }
      }
      if (!next) return;
      now = next;
      for (const GroupForm::Layer& layer : form.layers) {
        for (bool changed = true; std::exchange(changed, false);) {
          for (const std::size_t relation : layer.relations)
            changed |= derive_iteration(relation, form.iteration_columns.at(relation), *now) && layer.recursive;
        }
      }
    }
  }

  bool derive_iteration(std::size_t relation, std::size_t column, const Datum& now) {
    const auto is_other = [&](const Row& row) { return row[column] != now; };
    std::vector<Row> rows = derive(relation);
    std::erase_if(rows, is_other);
    RowSet earlier = database_.rows(relation);
    std::erase_if(earlier, std::not_fn(is_other));
    std::erase_if(database_.edit(relation), is_other);
    const bool changed = absorb(relation, std::move(rows));
    database_.edit(relation).merge(earlier);
    return changed;
  }

  // Each round takes the sums anew, from all their terms.
  void grow(const std::vector<std::size_t>& stratum) {
    for (bool changed = true; std::exchange(changed, false);) {
      for (const std::size_t relation : stratum) {
        std::vector<Row> rows = derive(relation);
        if (is_summed(program_, relation)) refuse_negative_terms(*aggregating_head(program_, relation), rows);
        changed |= is_summed(program_, relation) ? refold(relation, rows) : absorb(relation, std::move(rows));
      }
    }
  }

  static void refuse_negative_terms(const Literal& head, const std::vector<Row>& rows) {
    for (const Row& row : rows) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        const bool is_negative = row[i].type() == Type::Float ? !(row[i].as_real() >= 0)
                                                              : row[i].type() == Type::Number && row[i].as_number() < 0;
        if (is_negative && head.terms[i].is_fold() && (head.terms[i].name == "sum" || head.terms[i].name == "count"))
          throw Stop{Verdict::NegativeTerm};
      }
    }
  }

  bool refold(std::size_t relation, const std::vector<Row>& rows) {
    RowSet folded = fold_groups(*aggregating_head(program_, relation), rows);
    std::swap(folded, database_.edit(relation));
    return folded != database_.rows(relation);
  }

  // Each round takes every aggregate anew. Once all the groups are there, and have no cycle, the values settle.
  void sum_upwards(const std::vector<std::size_t>& stratum) {
    for (bool changed = true, checked = false; std::exchange(changed, false);) {
      bool grew = false;
      for (const std::size_t relation : stratum) {
        const std::size_t before = database_.rows(relation).size();
        changed |= refold(relation, derive(relation));
        grew |= database_.rows(relation).size() != before;
      }
      if (!grew && !std::exchange(checked, true) && has_cycle(stratum)) throw Stop{Verdict::Cycle};
    }
  }

  // Removes the edges from rows that nothing feeds, until none is left or none can go.
  bool has_cycle(const std::vector<std::size_t>& stratum) {
    using Node = std::pair<std::size_t, Row>;
    std::multimap<Node, Node> feeders;
    for (const Rule& rule : program_.rules) {
      for (const Literal& head : rule.heads) {
        if (std::ranges::count(stratum, head.relation) == 0) continue;
        for (const Schedule& alternative : schedules(rule.body, head.terms)) {
          Body body;
          for (const Step& step : alternative) body.push_back(step.literal);
          for (const Literal& atom : body) {
            if (!atom.reads_relation() || std::ranges::count(stratum, atom.relation) == 0) continue;
            std::vector<Term> both = head.terms;
            both.insert(both.end(), atom.terms.begin(), atom.terms.end());
            match(database_, body, both, [&](const Row&, const Row& rows) {
              const auto middle = rows.begin() + std::ssize(head.terms);
              feeders.emplace(
                  Node(head.relation, group_of(*aggregating_head(program_, head.relation), {rows.begin(), middle})),
                  Node(atom.relation, group_of(*aggregating_head(program_, atom.relation), {middle, rows.end()})));
            });
          }
        }
      }
    }
    do {
      database_.spend(feeders.size());
    } while (std::erase_if(feeders, [&](const auto& edge) { return !feeders.contains(edge.second); }) > 0);
    return !feeders.empty();
  }

  static Row group_of(const Literal& head, Row row) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (head.terms[i].is_fold()) row[i] = {};
    }
    return row;
  }

  // A row for each distinct binding of an aggregating rule, and each distinct row of the facts and the other rules.
  std::vector<Row> derive(std::size_t relation) {
    const std::vector<Row>& facts = program_.relations[relation].facts;
    RowSet plain(facts.begin(), facts.end());
    std::vector<Row> rows;
    for (const Rule& rule : program_.rules) {
      for (const Literal& head : rule.heads) {
        if (head.relation != relation || rule.subsumes) continue;
        if (aggregates(head)) {
          contribute(head, rule.body, rows);
        } else {
          match(database_, rule.body, head.terms, [&](const Row&, const Row& row) { plain.insert(row); });
        }
      }
    }
    rows.insert(rows.end(), plain.begin(), plain.end());
    return rows;
  }

  void contribute(const Literal& head, const Body& body, std::vector<Row>& rows) {
    RowSet seen;
    match(database_, body, head.terms, [&](const Row& binding, const Row& row) {
      database_.spend(2);
      if (!seen.insert(binding).second) return;
      rows.push_back(row);
      for (std::size_t i = 0; i < row.size(); ++i) {
        if (head.terms[i].is_fold() && head.terms[i].name == "count") rows.back()[i] = Datum::number(1);
      }
    });
  }

  // Returns whether the relation changed.
  bool absorb(std::size_t index, std::vector<Row> rows) {
    const Relation& relation = program_.relations[index];
    const RowSet& old = database_.rows(index);
    if (const Literal* head = aggregating_head(program_, index)) {
      rows.insert(rows.end(), old.begin(), old.end());
      RowSet folded = fold_groups(*head, rows);
      std::swap(folded, database_.edit(index));
      return folded != old;
    }
    const std::size_t before = old.size();
    RowSet& table = database_.edit(index);
    std::erase_if(rows, [&](const Row& row) { return table.contains(row) || erased_[index].contains(row); });
    if (!relation.choice_domains.empty()) choose(relation, table, rows);
    table.insert(rows.begin(), rows.end());
    const bool changed = table.size() > before;
    if (relation.equivalence) close(table);
    subsume(index);
    return changed;
  }

  bool at_limit(std::size_t relation) const {
    const std::size_t limit = program_.relations[relation].size_limit;
    return limit != 0 && database_.rows(relation).size() >= limit;
  }

  static RowSet fold_groups(const Literal& head, const std::vector<Row>& rows) {
    std::map<Row, std::map<std::size_t, Row>> groups;
    for (const Row& row : rows) {
      auto& columns = groups[group_of(head, row)];
      for (std::size_t i = 0; i < row.size(); ++i) {
        if (head.terms[i].is_fold()) columns[i].push_back(row[i]);
      }
    }
    RowSet result;
    for (const auto& [key, columns] : groups) {
      Row row = key;
      for (const auto& [i, values] : columns) {
        const Term& term = head.terms[i];
        row[i] = combine(term.name == "count" ? "sum" : term.name, term.type, values);
      }
      result.insert(std::move(row));
    }
    return result;
  }

  static std::size_t depth_of(const Datum& datum) {
    if (!is_compound(datum.type())) return 0;
    const bool is_nil = datum.type() != Type::Shape && datum.fields().empty();
    std::size_t depth = is_nil ? 0 : 1;
    for (const Datum& field : datum.fields()) depth = std::max(depth, depth_of(field) + 1);
    return depth;
  }

  // Keeps the rows that agree with no earlier row on a domain. They come sorted, with shallower records first.
  static void choose(const Relation& relation, const RowSet& table, std::vector<Row>& rows) {
    std::map<std::vector<std::size_t>, RowSet> taken;
    const auto take = [&](const Row& row) {
      for (const auto& domain : relation.choice_domains) taken[domain].insert(Database::project(row, domain));
    };
    std::for_each(table.begin(), table.end(), take);
    std::map<std::vector<std::pair<std::size_t, Datum>>, Row> candidates;
    for (const Row& row : rows) {
      std::vector<std::pair<std::size_t, Datum>> key;
      key.reserve(row.size());
      for (const Datum& datum : row) key.emplace_back(depth_of(datum), datum);
      candidates.emplace(std::move(key), row);
    }
    rows.clear();
    for (const auto& [key, row] : candidates) {
      const auto clashes = [&](const auto& domain) { return taken[domain].contains(Database::project(row, domain)); };
      if (std::any_of(relation.choice_domains.begin(), relation.choice_domains.end(), clashes)) continue;
      take(row);
      rows.push_back(row);
    }
  }

  // Makes pairs reflexive, symmetric and transitive.
  void close(RowSet& pairs) {
    std::map<Datum, Datum> least;
    for (const Row& pair : pairs) least.insert({{pair[0], pair[0]}, {pair[1], pair[1]}});
    for (bool changed = true; changed;) {
      changed = false;
      for (const Row& pair : pairs) {
        changed |= least[pair[0]] != least[pair[1]];
        least[pair[0]] = least[pair[1]] = std::min(least[pair[0]], least[pair[1]]);
      }
    }
    database_.spend(least.size() * least.size() / 4);
    for (const auto& [a, class_of_a] : least) {
      for (const auto& [b, class_of_b] : least) {
        if (class_of_a == class_of_b) pairs.insert(Row{a, b});
      }
    }
  }

  void subsume(std::size_t relation) {
    RowSet dominated;
    for (const Rule& rule : program_.rules) {
      if (!rule.subsumes || rule.heads[0].relation != relation) continue;
      Body body = rule.body;
      body.insert(body.end(), rule.heads.begin(), rule.heads.end());
      std::vector<Term> both = rule.heads[0].terms;
      both.insert(both.end(), rule.heads[1].terms.begin(), rule.heads[1].terms.end());
      match(database_, body, both, [&](const Row&, const Row& rows) {
        const auto middle = rows.begin() + std::ssize(rows) / 2;
        if (!std::equal(rows.begin(), middle, middle)) dominated.emplace(rows.begin(), middle);
      });
    }
    for (const Row& row : dominated) database_.edit(relation).erase(row);
    erased_[relation].merge(dominated);
  }

  const Program& program_;
  std::vector<std::vector<bool>> needs_;
  Database database_;
  std::set<std::size_t> started_;
  std::map<std::size_t, RowSet> erased_;
};

}  // namespace

Answer evaluate(const Program& program, std::uint64_t steps) {
  try {
    for (const Rule& rule : program.rules) {
      for (const Literal& head : rule.heads) {
        if (!rule.subsumes) schedules(rule.body, head.terms);  // So that Unbound comes before any other verdict.
      }
    }
    Evaluation evaluation(program, steps);
    Answer answer;
    for (std::size_t relation = 0; relation < program.relations.size(); ++relation) {
      const RowSet& rows = evaluation.complete(relation);
      std::vector<Row>& sorted = answer.relations.emplace_back(rows.begin(), rows.end());
      std::sort(sorted.begin(), sorted.end());
    }
    return answer;
  } catch (const Stop& stop) {
    return {stop.verdict, {}};
  }
}

}  // namespace oracle
