#include "engine/eval/database.hpp"

#include "engine/backend/kernels/table_kernels.hpp"
#include "engine/base/dictionary.hpp"
#include "engine/storage/partition_rows.hpp"
#include "engine/storage/spilled_rows.hpp"
#include "planner/ir/order_dependence.hpp"
#include "planner/plan/scc.hpp"

namespace xlog {
namespace {

// Inline facts are loaded as input is, so the copy that the rules are rewritten in can do without them.
Program without_facts(const Program& source) {
  Program program{source.schema, {}, source.rules, source.strata};
  for (const Relation& relation : source.relations)
    program.relations.push_back(relation), program.relations.back().facts = {};
  return program;
}

}  // namespace

Database::Database(const Program& source, std::vector<std::vector<HostTable>> rows, Backend& backend,
                   Dictionary& dictionary, const InputShares& shares)
    : program_(without_facts(source)),
      dictionary_(dictionary),
      spills_(std::make_shared<SpillStore>(backend)),
      context_(std::make_shared<Context>(backend, dictionary)),
      domains_(std::make_shared<Domains>(program_)),
      host_(std::make_shared<HostOperators>(source, dictionary, backend.options())),
      slots_(source.relations.size()),
      forges_ids_(forges_ids(source)) {
  std::vector<std::vector<StagedTable>> staged(rows.size());
  for (const Stratum& stratum : program_.strata) {
    for (const RelationId id : members_of(stratum)) {
      const Relation& relation = source.relations[id];
      if (!relation.facts.empty())
        rows[id].push_back(
            HostTable::from_rows(relation.arity(), relation.facts.size() / relation.arity(), relation.facts));
      const bool whole = rows[id].size() == 1 && !shares.relations.contains(id);
      for (const HostTable& table : std::exchange(rows[id], {}))
        staged[id].push_back(whole ? stage_sorting(backend, table) : stage(backend, table));
    }
  }
  std::vector<std::optional<Domain>> domains = choose_domains(staged, shares);
  encode_rules(domains, ids_of_constants(domains));
  for (RelationId id = 0; id < staged.size(); ++id) {
    const std::size_t arity = program_.relations[id].arity();
    set(id, RowBounds(arity), no_rows());
    if (staged[id].empty()) continue;
    backend.poll();
    const bool is_distinct = staged[id].size() == 1 && staged[id][0].order != RowOrder::Unknown;
    Table packed = pack(backend, std::exchange(staged[id], {}), arity, domains_of(id, domains));
    if (shares.relations.contains(id)) {
      const auto [share, all] = shares.sort(std::move(packed));
      set(id, share.layout->bounds(), std::make_shared<TableRows>(share));
      set_spread(id, {all, no_column, true});
    } else {
      // Distinct rows are sorted only if a rule asks for an index.
      const Table table = is_distinct ? packed : sort_owned(backend, std::move(packed));
      set(id, table.layout->bounds(), std::make_shared<TableRows>(table));
    }
  }
  context_->set_domains(std::move(domains));
}

Database::Database(const Program& source, Backend& backend, Dictionary& dictionary)
    : program_(without_facts(source)),
      dictionary_(dictionary),
      spills_(std::make_shared<SpillStore>(backend)),
      context_(std::make_shared<Context>(backend, dictionary)),
      domains_(std::make_shared<Domains>(program_)),
      host_(std::make_shared<HostOperators>(source, dictionary, backend.options())),
      slots_(source.relations.size()),
      forges_ids_(forges_ids(source)) {
  for (RelationId id = 0; id < slots_.size(); ++id) set(id, RowBounds(program_.relations[id].arity()), no_rows());
  context_->set_domains(std::vector<std::optional<Domain>>(domains_->size()));
}

void Database::restart_host_steps(const Program& source) {
  host_ = std::make_shared<HostOperators>(source, dictionary_, backend().options());
}

Database::Database(const Database& model, std::shared_ptr<Context> context, std::shared_ptr<SpillStore> spills)
    : program_{model.program_.schema, model.program_.relations},
      dictionary_(model.dictionary_),
      spills_(std::move(spills)),
      context_(std::move(context)),
      domains_(model.domains_),
      host_(model.host_),
      slots_(model.slots_.size()),
      forges_ids_(model.forges_ids_) {
  for (RelationId id = 0; id < slots_.size(); ++id) set(id, RowBounds(program_.relations[id].arity()), no_rows());
}

Database::Database(Database&& other, Backend& backend)
    : Database(other, other.context_on(backend), std::make_shared<SpillStore>(backend)) {
  program_ = std::move(other.program_);
  Backend& from = other.backend();
  for (RelationId id = 0; id < slots_.size(); ++id) {
    const IndexedRows& relation = other.relation(id);
    slots_[id].released_size = other.slots_[id].released_size;
    slots_[id].mirrored = other.slots_[id].mirrored;
    if (!relation.rows().is_bitmap() && plain_bytes(relation) > static_cast<double>(backend.available()) / 4) {
      set(id, relation.bounds(), spill_relation(*spills_, from, relation));
      continue;
    }
    auto rows = std::make_shared<TableRows>();
    relation.scan([&](const Table& table) { rows->add(move_table(from, backend, table), count_rows(from, table)); });
    set(id, relation.bounds(), std::move(rows));
  }
}

std::shared_ptr<Context> Database::context_on(Backend& backend) const {
  context_->dictionary().settle();
  std::vector<std::optional<Domain>> domains = context_->domains();
  for (std::optional<Domain>& domain : domains) {
    if (domain) domain->values = backend.to_backend(context_->backend().to_host(domain->values.get(), domain->size));
  }
  auto context = std::make_shared<Context>(backend, dictionary_);
  context->set_domains(std::move(domains));
  return context;
}

Database Database::fork(const std::vector<RelationId>& kept) const {
  Database result(*this, context_, spills_);
  for (Relation& relation : result.program_.relations) relation.mirrors_records = false;
  for (const RelationId id : kept) result.adopt(id, *this, id);
  return result;
}

Database Database::fork(const std::vector<RelationId>& kept, Backend& backend) const {
  Database result = Database(*this, context_on(backend), spills_).fork({});
  for (const RelationId id : kept) {
    const IndexedRows& relation = *slots_[id].stored;
    result.set(id, relation.bounds(), spill_relation(*spills_, context_->backend(), relation));
  }
  return result;
}

RelationId Database::add_relation(Relation relation) {
  slots_.emplace_back();
  set(slots_.size() - 1, RowBounds(program_.relations.emplace_back(std::move(relation)).arity()), no_rows());
  return slots_.size() - 1;
}

RelationId Database::add_like(RelationId model, RowBounds bounds) {
  const RelationId id = add_relation(program_.relations[model]);
  set(id, std::move(bounds), no_rows());
  return id;
}

RelationId Database::add_set(std::string name, std::size_t arity) {
  return add_relation({std::move(name), std::vector<Attribute>(arity, {"", primitive_type(Kind::Unsigned)}), true});
}

ColumnDomains Database::domains_of(RelationId id, const std::vector<std::optional<Domain>>& domains) const {
  ColumnDomains result;
  for (std::size_t c = 0; c < program_.relations[id].arity(); ++c) {
    const std::optional<Domain>& domain = domains[domains_->of(id, c)];
    result.push_back(domain ? &*domain : nullptr);
  }
  return result;
}

void Database::set(RelationId id, RowBounds bounds, std::shared_ptr<const Rows> rows) {
  slots_[id].stored = std::make_shared<StoredRelation>(backend(), std::move(bounds), std::move(rows));
  slots_[id].spread.reset();
}

bool Database::is_resident(const std::vector<RelationId>& ids) const {
  return std::ranges::all_of(ids, [&](RelationId id) { return slots_[id].stored->rows().is_resident(); });
}

void Database::warn(Location location, const std::string& message) const { host_->warn_once(location, message); }

void Database::release(RelationId id) {
  slots_[id].released_size = size(id);
  slots_[id].mirrored = 0;
  set(id, RowBounds(program_.relations[id].arity()), no_rows());
}

std::uint64_t Database::size(RelationId id) const {
  const Slot& slot = slots_[id];
  if (slot.spread) return slot.spread->rows;
  const auto* divided = dynamic_cast<const PartitionedRows*>(&slot.stored->rows());
  return divided != nullptr && !divided->counted() ? 0 : slot.released_size + slot.stored->size();
}

Inputs Database::inputs(const RuleQuery& query) {
  for (const RelationId id : query.inputs) {
    if (program_.relations[id].mirrors_records) update_mirror(id);
  }
  Inputs result;
  for (const RelationId id : query.inputs) result.push_back(&relation(id));
  return result;
}

Bounds Database::made_ids(Kind kind) const {
  if (kind != Kind::Symbol && kind != Kind::Record) return Bounds::all();
  const std::uint32_t headroom = backend().model().rounds.id_headroom_bits;
  const std::uint64_t count = kind == Kind::Symbol ? dictionary_.symbols.size() : dictionary_.records.size() + 1;
  // Few ids get more room, since widening costs the same for few rows.
  return Bounds::ids() & Bounds{0, low_bits(std::max(bit_length(count), 7 * headroom) + headroom)};
}

void Database::bound_made_ids() {
  context_->dictionary().settle();
  for (const Kind kind : {Kind::Symbol, Kind::Record}) context_->dictionary().bound_ids(kind, made_ids(kind));
}

void Database::unbound_made_ids() {
  for (const Kind kind : {Kind::Symbol, Kind::Record}) context_->dictionary().bound_ids(kind, Bounds::ids());
}

// An empty mirror stays so for now, since a rule that waits for a record then bounds nothing.
void Database::loosen_mirror(RelationId id) {
  update_mirror(id);
  RowBounds bounds = relation(id).bounds();
  for (std::size_t c = 0; c < bounds.size() && relation(id).size() != 0; ++c)
    bounds[c] = bounds[c] | made_ids(program_.kind(id, c));
  if (relation(id).bounds() != bounds) set(id, std::move(bounds), relation(id).shared_rows());
}

// Records of other types have the same number of fields. Those that hold a number in place of an id are left out, since
// they would widen every relation that takes that field.
bool Database::update_mirror(RelationId id) {
  const std::size_t arity = program_.relations[id].arity();
  const std::span<const Value> ids = dictionary_.records.ids_of_arity(arity - 1);
  if (ids.size() == slots_[id].mirrored) return true;

  std::vector<Value> values;
  for (const Value record : ids.subspan(std::exchange(slots_[id].mirrored, ids.size()))) {
    const std::span<const Value> fields = dictionary_.records.fields(record);
    bool fits = true;
    for (std::size_t f = 0; f < fields.size() && !forges_ids_; ++f)
      fits = fits && fields[f] <= made_ids(program_.kind(id, f + 1)).high;
    if (!fits) continue;
    values.push_back(record);
    values.insert(values.end(), fields.begin(), fields.end());
  }
  if (values.empty()) return true;
  const StagedTable staged = stage(backend(), HostTable::from_rows(arity, values.size() / arity, values));
  Table added = pack(backend(), {&staged, 1}, arity);
  added.sorted = true;
  RowBounds bounds = relation(id).bounds();
  widen(bounds, added.layout->bounds());
  // Each part stays twice as large as the next, so there are few, and a row is seldom copied.
  std::vector<Table> parts = relation(id).rows().tables(backend());
  for (parts.push_back(added); parts.size() > 1 && parts.end()[-2].count < 2 * parts.back().count; parts.pop_back()) {
    parts.end()[-2] = gather_tables(backend(), std::span(parts).last(2), make_layout(bounds));
  }
  auto rows = std::make_shared<TableRows>();
  for (const Table& part : parts) rows->add(part, part.count);
  const bool fits = bounds == relation(id).bounds();
  fits ? relation(id).grow(std::move(rows), added) : set(id, std::move(bounds), std::move(rows));
  return fits;
}

// A choice goes by the first column first, so its candidates can stay bitmaps, but for a few values of that at a time.
Table Database::choose_in_slices(RelationId id, RelationId from, const Rows& candidates) {
  const SharedLayout layout = layout_for(relation(from).bounds(), candidates.bitmap_column().value_or(0));
  const Table all = sorted_copy(backend(), candidates.tables(backend()), layout, true);
  const Expanded groups = expand(backend(), all.count, GroupStarts{all.view(), all.field(0)}, 1);
  const Table leaders = allocate_table(backend(), layout, groups.count, true);
  backend().for_each(groups.count, Gather{all.view(), groups.data.get(), leaders.data.get()});
  std::vector<Value> starts = backend().to_host(groups.data.get(), groups.count);
  starts.push_back(all.count);
  const Table firsts = allocate_table(backend(), make_layout({Bounds::all()}), groups.count);
  backend().for_each(groups.count, UnpackColumn{leaders.view(), leaders.field(0), nullptr, {firsts.data.get()}});
  context_->dictionary().settle();

  const std::vector<std::uint64_t> order =
      host_->choice_order(id, unpack(backend(), firsts, {domains_of(from, context_->domains())[0]}));

  std::vector<StagedTable> chosen;
  std::vector<Table> slice;
  std::uint64_t entries = 0;
  for (const std::uint64_t& group : order) {
    entries += slice.emplace_back(all.slice({starts[group], starts[group + 1]})).count;
    if (entries < backend().model().tables.small_rows / 16 && &group != &order.back()) continue;
    const HostTable kept =
        host_->apply(id, to_host(from, gather_tables(backend(), std::exchange(slice, {}), layout, true)));
    chosen.push_back(stage(backend(), kept));
    entries = 0;
    backend().poll();
  }
  return pack(backend(), chosen, layout->arity());
}

Table Database::apply_host_step(RelationId id, const Rows& source) {
  const RelationId from = program_.relations[id].host->source;
  const bool chooses = program_.relations[id].host->action == HostStep::Action::Choose;
  if (chooses && source.bitmap_column().value_or(0) != 0 && source.size() > backend().model().tables.slice_rows / 8)
    return choose_in_slices(id, from, source);
  const std::vector<Table> parts = source.tables(backend());
  const Table all =
      parts.size() == 1 ? parts[0] : gather_tables(backend(), parts, make_layout(relation(from).bounds()));
  return upload_rows(backend(), host_->apply(id, to_host(from, all)));
}

RowBounds Database::decoded_bounds(RelationId id, RowBounds bounds) const {
  const ColumnDomains domains = domains_of(id, context_->domains());
  for (std::size_t c = 0; c < bounds.size(); ++c) {
    if (domains[c] != nullptr) bounds[c] = domains[c]->bounds;
  }
  return bounds;
}

HostTable Database::to_host(RelationId id, const Table& table) const {
  context_->dictionary().settle();
  return unpack(backend(), table, domains_of(id, context_->domains()));
}

}  // namespace xlog
