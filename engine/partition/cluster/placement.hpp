// Gets a rank the rows of finished relations that its rules read. Whatever here may move rows is collective.
#pragma once

#include "engine/partition/cluster/exchange.hpp"
#include "engine/partition/cluster/ranks.hpp"
#include "engine/partition/local_scc.hpp"
#include "engine/storage/spilled_rows.hpp"

namespace xlog {

// Rows as they arrive from other ranks. They are spilled once they crowd the backend's memory.
class Arrivals {
 public:
  explicit Arrivals(Database& database) : database_(database) {}

  void add(const Table& table);
  std::shared_ptr<const Rows> rows() const;

 private:
  Database& database_;
  std::vector<Table> tables_;
  std::uint64_t bytes_ = 0;
  std::shared_ptr<SpilledRows> spilled_;
};

// The channel by which a view gets its rows.
Channel channel_to(const View& view, RowBounds bounds);

class Placement {
 public:
  explicit Placement(Database& database);

  const Site& site() const { return site_; }
  void renumber() { site_.renumbers = true; }
  void partition_by(Partitioner partitioner);

  // The rows whose column this rank owns, with their keys as they are. Without a column the first rank owns all.
  IndexedRows& own(RelationId id, std::uint32_t column);

  // This rank's part of the SCC, with its facts and all that its rules read.
  LocalScc share(const Scc& scc, const Partitioning& partitioning);
  // Lets go of the rows that own() has kept.
  void forget() { owned_.clear(); }

 private:
  // Fills the views of relations that are no members, and makes whole those that the rules read directly.
  void supply(LocalScc& local);
  // As own(), in the form that the site's relations hold.
  std::shared_ptr<const Rows> own_as_held(RelationId id, std::uint32_t column);
  std::shared_ptr<const Rows> fetch_own(RelationId id, std::uint32_t column);
  std::shared_ptr<const Rows> as_held(const IndexedRows& rows, std::uint32_t column) const;
  std::shared_ptr<const Rows> rows_of_view(const View& view);
  std::shared_ptr<const Rows> share_of(RelationId id);

  Database& database_;
  Backend& backend_;
  Partitioner partitioner_;
  Site site_;
  std::map<std::pair<RelationId, std::uint32_t>, IndexedRows> owned_;
};

// Makes what this rank derived for a member its share of that relation.
void keep_share(Database& database, RelationId id, const RowBounds& bounds, const IndexedRows& home, std::uint32_t key,
                const Site& site);

}  // namespace xlog
