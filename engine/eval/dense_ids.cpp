// Chooses the domains that get dense ids: when the input is loaded, or for computed values once the last of them is
// made.
#include <algorithm>
#include <map>

#include "engine/eval/database.hpp"
#include "engine/storage/partitioned_rows.hpp"

namespace xlog {
namespace {

HostTable column_of(const std::vector<Value>& values) { return HostTable::from_rows(1, values.size(), values); }

}  // namespace

// A recursion may hold a bit for each pair of ids, so there even a modest gain counts. A join needs only a directory.
std::vector<std::optional<Domain>> Database::choose_domains(const std::vector<std::vector<StagedTable>>& staged,
                                                            const InputShares& shares) const {
  std::vector<std::vector<StagedColumn>> columns(domains_->size());
  for (RelationId id = 0; id < staged.size(); ++id) {
    for (const StagedTable& table : staged[id]) {
      for (std::size_t c = 0; c < table.columns.size() && table.rows != 0; ++c)
        columns[domains_->of(id, c)].push_back(table.columns[c]);
    }
  }
  std::set<DomainId> partial;
  for (const RelationId id : shares.relations) {
    for (std::size_t c = 0; c < program_.relations[id].arity(); ++c) partial.insert(domains_->of(id, c));
  }
  std::vector<std::optional<Domain>> domains(domains_->size());
  for (DomainId d = 0; d < domains.size(); ++d) {
    const Domains::Facts& facts = domains_->facts(d);
    if (!facts.computed_by.empty() || !(facts.joined || facts.recursive)) continue;
    if (!facts.constants.empty()) columns[d].push_back(stage(backend(), column_of(facts.constants)).columns[0]);
    if (partial.contains(d)) columns[d] = {shares.all_values(columns[d])};
    domains[d] = make_domain(backend(), columns[d], facts.recursive ? 0.75 : 0.25);
  }
  return domains;
}

Database::ConstantIds Database::ids_of_constants(const std::vector<std::optional<Domain>>& domains) const {
  ConstantIds ids;
  for (DomainId d = 0; d < domains.size(); ++d) {
    const std::vector<Value>& constants = domains_->facts(d).constants;
    if (!domains[d] || constants.empty()) continue;
    const StagedTable staged = stage(backend(), column_of(constants));
    const Table table = pack(backend(), {&staged, 1}, 1, {&*domains[d]});
    const std::vector<Value> found = backend().to_host(table.data.get(), table.count);
    for (std::size_t i = 0; i < found.size(); ++i) ids[{d, constants[i]}] = found[i];
  }
  return ids;
}

void Database::encode_rules(const std::vector<std::optional<Domain>>& domains, const ConstantIds& ids) {
  domains_->encode(
      program_, [&](DomainId d) { return domains[d].has_value(); },
      [&](DomainId d, Value value) {
        return ids.at({d, value});
      });
}

// Each domain is measured once, before the first join or recursion whose own rows make that worth while.
std::set<RelationId> Database::make_dense(const Scc& scc, const std::function<bool(RelationId)>& is_finished) {
  const CostModel::Tables& model = backend().model().tables;
  const bool recurs = scc.stratum.recursive;
  if (!recurs && std::ranges::none_of(scc.rules, [](const Rule& rule) { return rule.atoms.size() > 1; })) return {};
  std::set<RelationId> changed;
  for (const RelationId id : scc.inputs()) {
    for (std::size_t c = 0; c < program_.relations[id].arity() && size(id) >= model.least_renumbered_rows; ++c) {
      const DomainId domain = domains_->of(id, c);
      const Domains::Facts& facts = domains_->facts(domain);
      const auto rows = static_cast<double>(size(id));
      if (facts.computed_by.empty() || context_->domains()[domain] || measured_domains_.contains(domain) ||
          (!recurs && relation(id).bounds()[c].span() <= 4 * rows) ||
          !std::ranges::all_of(facts.computed_by, is_finished))
        continue;
      double all_rows = 0;
      for (const RelationId holder : facts.holders) all_rows += static_cast<double>(relation(holder).size());
      if (all_rows > (recurs ? 64 : 8) * rows) continue;
      measured_domains_.insert(domain);
      if (make_dense(domain, recurs ? 0.5 : 0.25)) changed.insert(facts.holders.begin(), facts.holders.end());
    }
  }
  return changed;
}

// Rows that are held as bits are expanded, if they are few. Nothing changes until all the new tables exist, so a lack
// of memory only leaves the values as they are.
bool Database::make_dense(DomainId domain, double dense_share) try {
  const Domains::Facts& facts = domains_->facts(domain);
  std::vector<StagedColumn> columns;
  std::map<RelationId, std::vector<StagedTable>> staged;
  for (const RelationId id : facts.holders) {
    const Rows& rows = relation(id).rows();
    if (!rows.is_resident()) return false;
    if ((rows.compact() || rows.is_bitmap()) && rows.size() > backend().model().tables.slice_rows / 8) return false;
    relation(id).scan([&](const Table& table) {
      const StagedTable& own = staged[id].emplace_back(
          stage(backend(), table.view().is_bitmap() ? expand_bitmaps(backend(), table) : table));
      for (std::size_t c = 0; c < own.columns.size(); ++c) {
        if (domains_->of(id, c) == domain) columns.push_back(own.columns[c]);
      }
    });
  }
  if (!facts.constants.empty()) columns.push_back(stage(backend(), column_of(facts.constants)).columns[0]);
  std::vector<std::optional<Domain>> added(domains_->size());
  added[domain] = make_domain(backend(), columns, dense_share);
  if (!added[domain]) return false;

  std::map<RelationId, Table> packed;
  for (const auto& [id, tables] : staged)
    packed[id] = pack(backend(), tables, program_.relations[id].arity(), domains_of(id, added));
  std::vector<std::optional<Domain>> all = context_->domains();
  all[domain] = added[domain];
  const ConstantIds ids = ids_of_constants(added);
  context_->set_domains(std::move(all));
  encode_rules(added, ids);
  for (const auto& [id, table] : packed) set(id, table.layout->bounds(), std::make_shared<TableRows>(table));
  return true;
} catch (const OutOfMemory&) {
  return false;
}

}  // namespace xlog
