// Rewrites of one query, by its shape and its data, into smaller queries that do far less work together.
//
// The parts run in order, and each becomes the next input after the query's own. Then the rest gives the query's rows.
// Every query of a rewrite is planned as any other, so it may be rewritten in turn.
#pragma once

#include <span>

#include "planner/plan/cardinality.hpp"
#include "planner/plan/cost_model.hpp"

namespace xlog {

struct QueryRewrite {
  const char* method = "";                // For `explain`.
  std::vector<std::vector<Query>> parts;  // The queries of one part have one head, into which their rows merge.
  Query rest;
  std::optional<EdgeShape> shape_of_last_part;  // Where it is known without a pass over the rows.
  // Their bindings are counted first. If one has fewer than that, the query runs as one that `has_short_ranges`.
  std::vector<Query> counted;
  double least_bindings = 0;
  bool keeps_parts_compact = false;  // Where they are bit matrices, which the rest may then read by either column.
  bool ranks_first_part = false;     // It is a set of symbols, and gains a column for the place of each among them.
  std::vector<std::size_t> numbered_parts;  // Each gains a last column, in which its rows are numbered in order.
  // Two inputs before the parts: each key of that input with its leader, and the rows of the leaders. Its bitmaps are
  // the sets. If too few of them are equal, the query runs as one that `has_distinct_sets`.
  std::optional<RelationId> merged_input;
};

// A query on whole relations, and what is known of those.
struct RewriteInput {
  const Query& query;
  std::span<const InputProfile> inputs;
  const CostModel::Rewrites& model;
  std::uint64_t available_bytes = 0;
  KnownBounds known;

  RelationId input_of_part(std::size_t part) const { return inputs.size() + part; }
  // Whether the general join has so much work for each row that it reads.
  bool is_costly(double work_per_row) const;
  bool is_costly() const { return is_costly(model.work_per_row); }
  // Whether several atoms read large compact relations, so that a join might have to index one of those.
  bool joins_compact_inputs() const;
  // No group of the head has more bindings.
  double most_terms() const;
  // For another query over the same inputs, which must outlive the result.
  RewriteInput on(const Query& other) const { return {other, inputs, model, available_bytes, known}; }
};

// An upper bound, by the sizes and the bounds of the inputs.
double most_bindings(const Query& query, std::span<const InputProfile> inputs);

// Gives the query's rows from an input that has its head, in which several queries may have merged theirs.
Query aggregate_again(const Query& query, RelationId input);

using Rewriter = std::optional<QueryRewrite> (*)(const RewriteInput&);

// An index would expand a compact relation whole. It is scanned instead, for the rows that the body can ask about.
QueryRewrite narrow_negation(const Query& query, std::size_t negation, std::size_t inputs);
// The same for an atom whose variables a small join of the others binds.
std::optional<QueryRewrite> narrow_atom(const RewriteInput& input);

// The query once for each of `count` slices of a variable's values, so that what it stores on the way is that much
// smaller. It must aggregate, and not sum floats.
QueryRewrite in_slices(const RewriteInput& input, VariableId variable, std::size_t count, const char* method);

// For a join that would take the words of a large matrix apart. In a closure, all the nodes of a strong component have
// the same set, so their pairs need only be visited for one of them:
//
//   r(x, sum v) :- reach(x, y), w(y, v).    becomes   part(l, sum v) :- reach(l, y), w(y, v).
//                                                     r(x, sum v) :- leader(x, l), part(l, v).
std::optional<QueryRewrite> merge_equal_sets(const RewriteInput& input, std::size_t atom);

// Where both ends of such a matrix are joined, each is replaced by its labels in turn, which only ORs words:
//
//   r(a, b) :- reach(x, y), c(x, a), c(y, b).    becomes   part(a, y) :- reach(x, y), c(x, a).
//                                                          r(a, b) :- part(a, y), c(y, b).
//
// The second takes that column of that atom, whatever the data.
std::optional<QueryRewrite> merge_keys_by_label(const RewriteInput& input);
std::optional<QueryRewrite> merge_column_by_label(const RewriteInput& input, std::size_t atom,
                                                  std::uint32_t key_column);

// Variables that play the same part, and must ascend or differ, are counted once. Of n values, there are C(n, k) ways
// to choose them in order:
//
//   count : { e(a, b), e(a, c), e(b, c), e(a, d), e(b, d), c < d }    sums n(n - 1) / 2 over the edges (a, b)
//
// The first takes only twins whose neighbours one atom holds, so that there are no more counts than that has rows.
std::optional<QueryRewrite> count_guarded_twins(const RewriteInput& input);
std::optional<QueryRewrite> count_twins(const RewriteInput& input);

// Inclusion and exclusion: the bindings with x != y are all of them, less those with x = y.
std::optional<QueryRewrite> exclude_equal_pairs(const RewriteInput& input);

// Likewise, the bindings with !e(x, y) are all of them, less those with e(x, y).
std::optional<QueryRewrite> exclude_negated_atoms(const RewriteInput& input);

// The intervals that hold a point are those that have begun, less those that have ended. Each of the two is a range:
//
//   count : { s(a, b), a <= t, t < b }    is    count : { s(a, b), a < b, a <= t } - count : { s(a, b), a < b, b <= t }
std::optional<QueryRewrite> exclude_ended_intervals(const RewriteInput& input);

// Where comparisons only pick one of a pattern's symmetric copies, any order of the nodes gives the same count. The
// order by degree makes the lists that are intersected short.
std::optional<QueryRewrite> order_by_degree(const RewriteInput& input);

// Where one only picks a direction of a symmetric tree, both are counted:
//
//   count : { e(a, b), e(b, c), e(c, d), a < d }    is half of    count : { e(a, b), e(b, c), e(c, d), a != d }
std::optional<QueryRewrite> count_mirror_images(const RewriteInput& input);
// The same for a long cycle, which can be counted through its paths once only inequations are left.
std::optional<QueryRewrite> count_all_rotations(const RewriteInput& input);

// Selection pushdown in a cyclic body. What concerns only one edge is applied before its rows are intersected, and an
// attribute of one of its ends becomes its label:
//
//   e(x, y), e(y, z), e(x, z), p(x), p(y), p(z)    becomes   part(x, y), part(y, z), part(x, z)
std::optional<QueryRewrite> filter_edges_first(const RewriteInput& input);

// Both leave a cyclic body with plain edges, for the bit matrices and the other rewrites. The first drops the columns
// that nothing reads and that the ends of an edge determine. The second folds a label that all edges share into the
// nodes:
//
//   e(x, y, l), e(y, z, l), e(x, z, l)    becomes   part(u, v), part(v, w), part(u, w),   where u stands for (l, x)
std::optional<QueryRewrite> drop_unread_labels(const RewriteInput& input);
std::optional<QueryRewrite> fold_common_label(const RewriteInput& input);

// Parallel edges become one with a number, which leads to their labels without a search. Each intersection is then made
// once, and not for each label of the edges above it:
//
//   e(x, y, s), e(y, z, t), e(x, z, u)    becomes   part(x, y, i), part(y, z, j), part(x, z, k),
//                                                   labels(i, s), labels(j, t), labels(k, u)
std::optional<QueryRewrite> number_parallel_edges(const RewriteInput& input);

// Eager aggregation. A branch of the body that hangs on one atom is aggregated first, and its counts multiply:
//
//   r(x, min y) :- a(x, c), b(c, y).    becomes   part(c, min y) :- b(c, y).    r(x, min y) :- a(x, c), part(c, y).
std::optional<QueryRewrite> aggregate_atom_first(const RewriteInput& input);
std::optional<QueryRewrite> aggregate_branch_first(const RewriteInput& input);
// The same for an edge of a cycle that has several rows between its ends, which become its weight:
//
//   count : { e(x, y, s), e(y, z, t), e(x, z, u) }    sums k * m * n over   part(x, y, k), part(y, z, m), part(x, z, n)
std::optional<QueryRewrite> merge_parallel_edges(const RewriteInput& input);
// A term that adds up values of several branches would tie those together:
//
//   r(x, sum u + v) :- a(x, y, u), b(y, v).    becomes   part(x, sum u, sum v) :- a(x, y, u), b(y, v).
//                                                        r(x, sum s + t) :- part(x, s, t).
std::optional<QueryRewrite> sum_terms_apart(const RewriteInput& input);

// Symbols lie in an index by their ids, so it cannot narrow a comparison of their bytes. Their ranks among the
// symbols of the two atoms are numbers:
//
//   r(s, count) :- a(s), b(t), t < s.    becomes   a2(s, p) :- a(s), rank(s, p).   b2(t, q) :- b(t), rank(t, q).
//                                                  r(s, count) :- a2(s, p), b2(t, q), q < p.
std::optional<QueryRewrite> compare_by_rank(const RewriteInput& input);

// An atom that only inequalities tie to the rest is aggregated over a range of its index, without a visit to its rows:
//
//   r(s, count) :- a(s), b(t), t < s.
std::optional<QueryRewrite> aggregate_range(const RewriteInput& input);

// Both bring a query into that form. The first stores a join that only keys and inequalities tie to the rest. Where
// just one inequality does and only a match matters, it keeps the best witness of each key:
//
//   r(s, sum w) :- a(s), b(t, u), c(u, w), t < s.    gains   part(t, sum w) :- b(t, u), c(u, w).
//   r(s) :- a(s), b(t, u), c(u, w), t < s.           gains   part(min t) :- b(t, u), c(u, w).
std::optional<QueryRewrite> join_before_range(const RewriteInput& input);
// The second takes what one atom fixes out of the term:
//
//   r(s, min t - s) :- a(s), b(t), s < t.    becomes   part(s, min t) :- ...    r(s, min t - s) :- part(s, t).
std::optional<QueryRewrite> separate_term(const RewriteInput& input);

// An atom that only has to match within limits on two columns does so if its best row in the range of one does:
//
//   r(s, u) :- a(s, u), b(t, v), s < t, u < v.    becomes   r(s, u) :- a(s, u), u < the greatest v beyond s.
std::optional<QueryRewrite> test_best_witness(const RewriteInput& input);

// A distance between two atoms, or the lesser of their values, is linear on each side:
//
//   r(s, min abs(t - s)) :- a(s), b(t).    becomes   part(s, min t - s) :- a(s), b(t), s <= t.
//                                                    part(s, min s - t) :- a(s), b(t), t < s.
std::optional<QueryRewrite> split_by_order(const RewriteInput& input);

// Where two columns are limited, a range tree leaves the limits of one:
//
//   r(s, count) :- a(s, u), b(t, v), t < s, v < u.    becomes   r(s, count) :- a2(k, n, s, u), b2(k, n, t, v), v < u.
std::optional<QueryRewrite> key_by_range_tree(const RewriteInput& input);

// A cycle is cut at two of its variables, and the paths of one side are counted for each pair of ends:
//
//   e(a, b), e(b, c), e(c, d), e(d, f), e(f, a)    becomes   part(a, c, count) :- e(a, b), e(b, c).   and a rest that
//   asks it
//
// Where those might not fit, the query goes in slices, each with some of the values of one end.
std::optional<QueryRewrite> count_paths_first(const RewriteInput& input);

// Or it is cut at three, which leaves a triangle whose edges are weighted by the counts of their paths. Paths of one
// form are counted once:
//
//   the same cycle    becomes   the sum of n * m over   part(a, c, n), part(c, f, m), e(f, a)
std::optional<QueryRewrite> count_as_triangle(const RewriteInput& input);

// A mean of integers is a sum of floats, which the other rewrites must leave alone. Below 2^53 nothing is rounded:
//
//   r(t, sum to_float(v)) :- ...    becomes   part(t, sum v) :- ...    r(t, sum to_float(s)) :- part(t, s).
std::optional<QueryRewrite> sum_as_integers(const RewriteInput& input);

// Other floats are cut into digits, so that a range of an index can sum them:
//
//   r(s, sum v) :- a(s), b(t, v), t <= s.
//
// becomes   part(t, u, sum d) :- b(t, v), v has the digit d of unit u.
//           r(s, sum of u, n times) :- a(s), unit(u), n = the sum of d up to s.
std::optional<QueryRewrite> sum_by_digits(const RewriteInput& input);

// An interval join. Where `low <= b` and `a <= high` leave each end open on one side, an interval's length closes it.
// Intervals are classed by the logarithm of their length, so that a few long ones do not widen every search:
//
//   r :- q(a, b), s(low, high), low <= b, a <= high.    gains   longest(k, w), part(k, low, high), a - w <= low
std::optional<QueryRewrite> class_intervals(const RewriteInput& input);

// An equality or a bound that cannot be solved gets a column to search by:
//
//   r(x, y) :- a(x), b(y), x % 7 = y % 9.    becomes   part(y, y % 9) :- b(y).    r(x, y) :- a(x), part(y, x % 7).
std::optional<QueryRewrite> store_computed_key(const RewriteInput& input);

}  // namespace xlog
