#include "engine/cluster/heavy_keys.hpp"

#include <cmath>
#include <cstring>
#include <numeric>

#include "engine/eval/query_runner.hpp"
#include "planner/lower/body.hpp"

namespace xlog {
namespace {

constexpr std::uint64_t sampled_rows = 1 << 15;
constexpr std::size_t most_heavy_keys = 1024;  // Of one rank.
// Less work than this is done before it could be shared.
constexpr double least_shared_work = 1 << 18;

struct KeyWork {
  Value key = 0;
  double work = 0;
};

class WorkMeter {
 public:
  WorkMeter(Database& database, const Unit& unit, const Division& division, Placement& placement, const Rule& rule,
            Term pivot)
      : database_(database),
        backend_(database.backend()),
        unit_(unit),
        division_(division),
        placement_(placement),
        rule_(rule),
        pivot_(pivot) {}

  // The largest atom that can have more than one row for a key.
  std::optional<std::size_t> first_atom() const {
    std::optional<std::size_t> best;
    for (std::size_t a = 0; a < rule_.atoms.size(); ++a) {
      const Atom& atom = rule_.atoms[a];
      if (unit_.has(atom.relation) || column_in(atom) == no_column || atom.terms.size() < 2) continue;
      if (!best || database_.size(atom.relation) > database_.size(rule_.atoms[*best].relation)) best = a;
    }
    return best;
  }

  // Of this rank's keys.
  std::vector<KeyWork> measure(std::size_t first) {
    const Atom& atom = rule_.atoms[first];
    const StoredRelation& own = placement_.own(atom.relation, column_in(atom));
    StoredRelation sample(backend_, own.bounds(), sample_of(own));
    Query query{.head = {pivot_, Term::constant(1)},
                .kinds = {Kind::Unsigned, Kind::Unsigned},
                .folds = {Fold::None, Fold::Sum},
                .atoms = {{0, atom.terms}},
                .variables = static_cast<std::uint32_t>(rule_.variables.size()),
                .root = 0};
    Inputs inputs{&sample};
    if (const Atom* second = second_atom(first); second != nullptr && !rows_for(*second).rows().compact()) {
      query.atoms.push_back({1, second->terms});
      inputs.push_back(&rows_for(*second));
    }
    if (sample.size() == 0) return {};
    const double scale = static_cast<double>(own.size()) / static_cast<double>(sample.size());
    const HostTable counts = count(query, inputs, own.bounds()[column_in(atom)]);
    std::vector<KeyWork> keys;
    keys.reserve(counts.rows);
    for (std::uint64_t row = 0; row < counts.rows; ++row)
      keys.push_back({counts.columns[0][row], scale * static_cast<double>(counts.columns[1][row])});
    return keys;
  }

 private:
  std::uint32_t column_in(const Atom& atom) const { return pivot_column(database_.program(), division_, atom, pivot_); }

  // One that the first leads to, if possible by another variable than the pivot.
  const Atom* second_atom(std::size_t first) const {
    const lowering::Variables bound = lowering::Variables::of(rule_.atoms[first]);
    const Atom* best = nullptr;
    for (const Atom& atom : rule_.atoms) {
      if (&atom == &rule_.atoms[first] || unit_.has(atom.relation) || !bound.meets(atom)) continue;
      if (best == nullptr || (column_in(*best) != no_column && column_in(atom) == no_column)) best = &atom;
    }
    return best;
  }

  StoredRelation& rows_for(const Atom& atom) const {
    if (column_in(atom) != no_column) return placement_.own(atom.relation, column_in(atom));
    make_whole(database_, atom.relation);
    return database_.relation(atom.relation);
  }

  std::shared_ptr<const Rows> sample_of(const StoredRelation& own) const {
    auto sample = std::make_shared<TableRows>();
    const double share = static_cast<double>(sampled_rows) / static_cast<double>(own.size() + 1);
    own.scan([&](const Table& table) {
      Table picked = table;
      if (share < 1) {
        const auto count = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(table.count)));
        picked = allocate_table(backend_, table.layout, count, table.worded);
        backend_.for_each(picked.count, Gather{table.view(), nullptr, picked.data.get()});
      }
      sample->add(picked, count_rows(backend_, picked));
    });
    return sample;
  }

  HostTable count(const Query& query, const Inputs& inputs, Bounds keys) const {
    const auto groups = make_groups(backend_, {keys, Bounds::all()}, query.folds, query.kinds, false);
    groups->expect(inputs[0]->size());
    collect(*groups, [&] { QueryRunner(database_.context(), query).run(inputs, *groups); });
    return unpack(backend_, groups->publish().table);
  }

  Database& database_;
  Backend& backend_;
  const Unit& unit_;
  const Division& division_;
  Placement& placement_;
  const Rule& rule_;
  Term pivot_;
};

// A rank with more than the mean gives up its heaviest keys until it has no more.
std::vector<Value> keys_to_share(Cluster& cluster, std::vector<KeyWork> keys, double least_work) {
  double load = 0;
  for (const KeyWork& key : keys) load += key.work;
  const std::vector<Value> loads = cluster.gather({static_cast<Value>(std::min(load, 1e18))});
  const double mean = std::accumulate(loads.begin(), loads.end(), 0.0) / static_cast<double>(loads.size());
  const auto most = static_cast<double>(std::ranges::max(loads));
  if (most <= 1.1 * mean || most < least_work) return {};
  std::ranges::sort(keys, std::greater{}, &KeyWork::work);
  std::string given;
  for (const KeyWork& key : std::span(keys).first(std::min(keys.size(), most_heavy_keys))) {
    if (load <= mean) break;
    given.append(reinterpret_cast<const char*>(&key.key), sizeof(Value));
    load -= key.work;
  }
  std::string all;
  for (const std::string& text : cluster.gather_text(std::move(given))) all += text;
  std::vector<Value> heavy(all.size() / sizeof(Value));
  if (!heavy.empty()) std::memcpy(heavy.data(), all.data(), all.size());
  std::ranges::sort(heavy);
  return heavy;
}

}  // namespace

void find_heavy_keys(Database& database, const Unit& unit, Division& division, Placement& placement) {
  const EvaluationOptions& options = database.backend().options();
  const double least_work = options.tuning.parts != 0 ? 0 : least_shared_work;
  for (std::size_t r = 0; r < unit.rules.size(); ++r) {
    const Rule& rule = unit.rules[r];
    Pivot& pivot = division.pivots[r];
    if (!pivot.term.is_variable() || rule.atoms.size() < 2 || sums_floats(database.program(), rule.head.relation))
      continue;
    WorkMeter meter(database, unit, division, placement, rule, pivot.term);
    const std::optional<std::size_t> first = meter.first_atom();
    if (!first) continue;
    pivot.atom = *first;
    pivot.heavy = keys_to_share(*options.cluster, meter.measure(*first), least_work);
  }
}

}  // namespace xlog
