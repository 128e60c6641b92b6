#include "engine/cluster/rank_files.hpp"

#include <algorithm>
#include <cstring>

#include "parser/error.hpp"

namespace xlog {
namespace {

// An error on one rank is every rank's, so that all go on to the next file in step.
RankInput read_in_step(Cluster& cluster, const Endpoint& endpoint, const std::vector<bool>& stored,
                       const IoContext& context) {
  if (!endpoint.standard_stream) return {read_table(endpoint, stored, context)};
  const auto read = [&] { return Descriptor::standard_input(context.checkpoint).read_to_end(); };
  const InputText text(from_first_rank(cluster, read), "<stdin>", context);
  return {endpoint.format == Format::Json ? read_json(text, endpoint, context)
                                          : read_delimited(text, endpoint, stored, context)};
}

}  // namespace

RankInput read_on_ranks(Cluster& cluster, const Endpoint& endpoint, const std::vector<bool>& stored,
                        const IoContext& context, bool /*cut_any*/) {
  RankInput input;
  cluster.together([&] { input = read_in_step(cluster, endpoint, stored, context); });
  const std::vector<Value> rows = cluster.gather({input.is_share ? 0 : input.rows.rows});
  if (std::ranges::count(rows, rows[0]) == std::ssize(rows)) return input;
  throw ProgramError("error: the ranks read different rows from " + endpoint.path.string() +
                     "; all must see the same file, and it cannot be a pipe");
}

}  // namespace xlog
