// A backtracking search. Each relation is taken after one that reads it, whose column leaves it few choices.
#include "planner/rewrite/recursion/iteration_column.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "planner/rewrite/graph.hpp"
#include "planner/rewrite/recursion/offsets.hpp"

namespace xlog::lowering {
namespace {

// Columns that are merely copied can be matched in exponentially many ways.
constexpr std::size_t most_trials = 1 << 22;

// An atom of the group in one of its rules.
struct Link {
  const checked::Rule* rule = nullptr;
  const checked::Atom* atom = nullptr;
  const char* treatment = nullptr;  // Set where it must be complete before the rule runs.
  // By a column of the head and one of the atom: how far the first is ahead of the second.
  std::map<std::pair<std::size_t, std::size_t>, std::int64_t> lags;
};

class ColumnSearch {
 public:
  explicit ColumnSearch(const RecursiveGroup& group) : group_(group) {
    for (const checked::Rule* rule : group.rules) add_links(*rule);
    std::map<RelationId, std::vector<RelationId>> reads;
    for (const Link& link : links_) reads[link.rule->head.relation].push_back(link.atom->relation);
    const auto shifting = std::ranges::find_if(links_, shifts);
    has_shift_ = shifting != links_.end();
    const auto shifts_a_sum = [&](const Link& link) {
      return shifts(link) && (group.is_summed(link.rule->head.relation) || group.is_summed(link.atom->relation));
    };
    const auto has_candidate = [&](const auto& member) { return !candidates(member.first).empty(); };
    result_.is_attempted = has_shift_ && (std::ranges::all_of(group.functions, has_candidate) ||
                                          std::ranges::any_of(links_, shifts_a_sum));
    const auto add = [&](RelationId id) {
      if (places_.try_emplace(id, order_.size()).second) order_.push_back(id);
    };
    add((has_shift_ ? *shifting : links_[0]).rule->head.relation);
    for (std::size_t next = 0; next < order_.size(); ++next) std::ranges::for_each(reads[order_[next]], add);
    settled_by_.resize(order_.size());
    for (const Link& link : links_)
      settled_by_[std::max(places_.at(link.rule->head.relation), places_.at(link.atom->relation))].push_back(&link);
  }

  IterationColumns run() && {
    if (!has_shift_) {
      result_.obstacle = {{}, "no rule raises a column by a constant, as in 'r(i + 1, x) :- r(i, x)'"};
    } else if (search(0, 0)) {
      result_.obstacle.reset();
    }
    return std::move(result_);
  }

 private:
  static bool shifts(const Link& link) {
    return std::ranges::any_of(link.lags, [](const auto& entry) { return entry.second != 0; });
  }

  std::vector<std::size_t> candidates(RelationId id) const {
    const checked::Relation& relation = group_.program.relations[id];
    std::vector<std::size_t> columns;
    for (std::size_t c = 0; c < relation.columns.size() - relation.joins.size(); ++c) {
      const bool is_integer = group_.program.schema.kind(relation.columns[c]) <= Kind::Unsigned;
      if (is_integer && group_.functions.at(id)[c] == checked::Function::None) columns.push_back(c);
    }
    return columns;
  }

  void add_links(const checked::Rule& rule) {
    const std::size_t first = links_.size();
    const bool counts = group_.is_summed(rule.head.relation) && !rule.dominating;
    const auto for_each_link = [&](const Offsets& outer, const auto& visit) {
      const auto of_group = [&](const checked::Atom& atom, const Offsets& offsets, Reading reading) {
        if (group_.has(atom.relation)) visit(atom, offsets, reading);
      };
      if (rule.dominating) of_group(*rule.dominating, outer, Reading::Positive);
      for_each_reading(rule.body, outer, of_group);
    };
    for_each_link(Offsets({}, {}), [&](const checked::Atom& atom, const Offsets&, Reading reading) {
      links_.push_back({&rule, &atom,
                        reading == Reading::Negated      ? "negated"
                        : reading == Reading::Aggregated ? "aggregated"
                        : counts                         ? "counted or summed"
                                                         : nullptr});
    });
    for (const std::size_t column : candidates(rule.head.relation)) {
      std::size_t next = first;
      for_each_link(Offsets(rule.head.arguments[column], rule.body.conditions),
                    [&](const checked::Atom& atom, const Offsets& offsets, Reading) {
                      Link& link = links_[next++];
                      for (const std::size_t c : candidates(atom.relation)) {
                        const std::optional<std::int64_t> offset = offsets.of(atom.arguments[c]);
                        if (offset && -longest_lag <= *offset && *offset <= longest_lag)
                          link.lags[{column, c}] = -*offset;
                      }
                    });
    }
  }

  std::optional<std::int64_t> lag_of(const Link& link) const {
    const auto lag =
        link.lags.find({result_.columns.at(link.rule->head.relation), result_.columns.at(link.atom->relation)});
    return lag != link.lags.end() ? std::optional(lag->second) : std::nullopt;
  }

  std::string column_text(RelationId id) const {
    return fmt::format("column '{}' of {}", group_.program.relations[id].columns[result_.columns.at(id)].name,
                       group_.quoted(id));
  }

  std::optional<Obstacle> obstacle_of(RelationId id) const {
    const checked::Relation& relation = group_.program.relations[id];
    const auto lacks_column = [&](const auto& domain) {
      return std::ranges::count(domain, result_.columns.at(id)) == 0;
    };
    if (relation.equivalence) return Obstacle{relation.location, group_.quoted(id) + " is an eqrel"};
    if (relation.size_limit)
      return Obstacle{relation.location, group_.quoted(id) + " has a size limit; bound the column instead"};
    if (std::ranges::any_of(relation.choice_domains, lacks_column))
      return Obstacle{relation.location, "a choice domain leaves out " + column_text(id)};
    return std::nullopt;
  }

  std::optional<Obstacle> obstacle_of(const Link& link) const {
    const std::optional<std::int64_t> lag = lag_of(link);
    const bool subsumes = link.rule->dominating && link.atom == &*link.rule->dominating;
    if (lag && (*lag == 0 || (*lag > 0 && !subsumes))) return std::nullopt;
    const std::string head = column_text(link.rule->head.relation);
    const std::string body = column_text(link.atom->relation);
    return Obstacle{link.rule->location,
                    subsumes ? "subsumption compares rows that may differ in " + head
                    : lag    ? fmt::format("{} in the head is less than {} in the body", head, body)
                             : fmt::format("{} in the head is not {} in the body, plus a constant", head, body)};
  }

  std::optional<Obstacle> unstratified_link() const {
    std::vector<Graph::Edge> edges;
    const auto edge_of = [&](const Link& link) {
      return Graph::Edge(places_.at(link.rule->head.relation), places_.at(link.atom->relation));
    };
    for (const Link& link : links_) {
      if (lag_of(link) == 0) edges.push_back(edge_of(link));
    }
    const StrongComponents strata = Graph(order_.size(), edges).components();
    for (const Link& link : links_) {
      const auto [head, body] = edge_of(link);
      if (link.treatment == nullptr || lag_of(link) != 0 || strata.component[head] != strata.component[body]) continue;
      return Obstacle{link.rule->location, fmt::format("{} is {} on a cycle that stays within one value of {}",
                                                       group_.quoted(link.atom->relation), link.treatment,
                                                       column_text(link.rule->head.relation))};
    }
    return std::nullopt;
  }

  // The nearest choice is the one that explains the most shifts, and then the one that gets furthest.
  void note(Obstacle obstacle, std::size_t shifted, std::size_t place, std::size_t fitting) {
    const std::tuple nearness(shifted, place, fitting);
    if (result_.obstacle && nearness <= nearness_) return;
    result_.obstacle = std::move(obstacle);
    nearness_ = nearness;
  }

  bool search(std::size_t place, std::size_t shifted) {
    if (place == order_.size()) {
      trials_ += links_.size();
      std::optional<Obstacle> obstacle = unstratified_link();
      if (obstacle) note(*obstacle, shifted, place, 0);
      return !obstacle;
    }
    const RelationId id = order_[place];
    const std::vector<std::size_t> columns = candidates(id);
    if (columns.empty())
      note({group_.program.relations[id].location, group_.quoted(id) + " has no integer column to hold the iteration"},
           shifted, place, 0);
    for (const std::size_t column : columns) {
      trials_ += settled_by_[place].size();
      if (trials_ > most_trials && result_.obstacle) return false;
      result_.columns[id] = column;
      std::optional<Obstacle> obstacle = obstacle_of(id);
      std::size_t more = 0;
      std::size_t fitting = 0;
      for (const Link* link : settled_by_[place]) {
        more += lag_of(*link).value_or(0) != 0 ? 1 : 0;
        fitting += lag_of(*link) ? 1 : 0;
        if (!obstacle) obstacle = obstacle_of(*link);
      }
      if (!obstacle && search(place + 1, shifted + more)) return true;
      if (obstacle) note(*obstacle, shifted + more, place, fitting);
    }
    return false;
  }

  const RecursiveGroup& group_;
  std::vector<Link> links_;
  std::vector<RelationId> order_;
  std::map<RelationId, std::uint32_t> places_;        // In that order.
  std::vector<std::vector<const Link*>> settled_by_;  // By place: the links whose other end comes no later.
  IterationColumns result_;
  std::tuple<std::size_t, std::size_t, std::size_t> nearness_;
  std::size_t trials_ = 0;
  bool has_shift_ = false;
};

}  // namespace

IterationColumns find_iteration_columns(const RecursiveGroup& group) { return ColumnSearch(group).run(); }

}  // namespace xlog::lowering
