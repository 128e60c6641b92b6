#include "planner/plan/join_plan.hpp"

#include <map>
#include <set>
#include <stdexcept>

#include "planner/ir/assert.hpp"
#include "planner/plan/bitmap_route.hpp"
#include "planner/plan/fixed_columns.hpp"
#include "planner/plan/holders.hpp"

namespace xlog {
namespace {

class Compiler {
 public:
  Compiler(const Query& query, const Order& order, std::span<const InputProfile> inputs)
      : query_(query),
        order_(order),
        inputs_(inputs),
        needed_(query.needed()),
        holders_(query),
        bound_(query.variables),
        registers_(query.variables, no_register),
        applied_(query.conditions.size()) {
    add_reader(order.empty() ? unit_ : query.atoms[order[0].atoms[0]], false);
    uses_[0].done = true;
    for (std::size_t a = 0; a < query.atoms.size(); ++a) {
      const bool is_root = a == order[0].atoms[0];
      reader_of_.push_back(is_root ? 0 : plan_.readers.size());
      if (!is_root) add_reader(query.atoms[a], false);
    }
    for (const Atom& atom : query.negations) add_reader(atom, true);
    in_row_ = std::vector<bool>(query.variables);
    const auto note = [&](VariableId variable) { in_row_[variable] = true; };
    for_each_variable(query.head, note);
    for (std::size_t i = 0; i < query.conditions.size(); ++i) {
      stirred_conditions_.insert(i);
      applied_[i] = query.conditions[i].comes_last;
      if (applied_[i]) for_each_variable(query.conditions[i], note);
    }
  }

  JoinPlan compile(std::optional<std::uint32_t> bitmap_column) {
    choose_carried(bitmap_column ? query_.head[*bitmap_column] : Term{});
    add_levels(order_.size());
    settle(nullptr);
    for (std::size_t r = 1; r < query_.atoms.size(); ++r) finish_index(r);
    if (carried_.is_variable()) filter_members();
    for (std::size_t r = std::max<std::size_t>(1, query_.atoms.size()); r < uses_.size(); ++r) finish_index(r);
    if (std::ranges::count(applied_, false) != 0) throw std::logic_error("a condition has an unbound variable");
    count_last_level();
    write_head();
    if (query_.counts_bindings()) plan_.deciding_levels = plan_.levels.size();
    return std::move(plan_);
  }

  JoinProgress progress_at(std::size_t level) {
    add_levels(level + 1);
    JoinProgress progress{registers_};
    for (const std::size_t r : reader_of_) progress.atoms.push_back(uses_[r].done && !uses_[r].is_weight);
    for (const Use& use : std::span(uses_).last(query_.negations.size())) progress.negations.push_back(use.done);
    for (std::size_t i = 0; i < applied_.size(); ++i)
      progress.conditions.push_back(applied_[i] && !query_.conditions[i].comes_last);
    return progress;
  }

 private:
  struct Use {
    const Atom* atom;
    bool negated;
    std::size_t checked = 0;  // So many columns of the index are known to match some row.
    bool done = false;
    bool is_asked_by_word = false;
    bool is_weight = false;
  };

  void add_levels(std::size_t moves) {
    scan_root();
    for (std::size_t i = 1; i < moves; ++i) {
      settle(&order_[i]);
      add_level(order_[i]);
    }
  }

  void add_reader(const Atom& atom, bool negated) {
    stirred_readers_.insert(plan_.readers.size());
    plan_.readers.push_back({atom.relation});
    uses_.push_back({&atom, negated});
  }

  Register fresh(Register count = 1) { return (plan_.registers += count) - count; }

  Register constant(Value value) {
    const auto [entry, is_new] = constants_.try_emplace(value);
    if (is_new) plan_.constants.emplace_back(entry->second = fresh(), value);
    return entry->second;
  }

  Register of(Term term) { return term.is_variable() ? registers_[term.id()] : constant(term.value); }
  bool known(Term term) const { return term.is_constant() || (term.is_variable() && bound_[term.id()]); }

  void bind(VariableId variable, Register reg) {
    bound_[variable] = true;
    registers_[variable] = reg;
    for (const std::size_t i : holders_.conditions(variable)) stirred_conditions_.insert(i);
    for (const std::size_t a : holders_.atoms(variable)) stirred_readers_.insert(reader_of_[a]);
    for (const std::size_t n : holders_.negations(variable))
      stirred_readers_.insert(uses_.size() - query_.negations.size() + n);
    if (in_row_[variable]) plan_.deciding_levels = plan_.levels.size();
  }

  Register add_step(Step step) {
    plan_.steps.push_back(step);
    ++plan_.levels.back().steps;
    return step.out;
  }

  void compare(Comparison comparison, Register a, Register b) {
    add_step({.action = Step::Action::Compare, .comparison = comparison, .a = a, .b = b});
  }

  Register evaluate(const Expression& expression) {
    if (expression.is_variable()) return registers_[expression.value];
    if (expression.is_constant()) return constant(expression.value);
    if (makes_id(expression.op)) return make_id(expression);
    if (expression.op == Op::Summary) return summarize(expression);
    Step step{.op = expression.op, .kind = expression.kind, .operand_kind = expression.operands[0].kind};
    step.a = evaluate(expression.operands[0]);
    if (expression.op == Op::Decode || expression.op == Op::Encode) {
      step.action = expression.op == Op::Decode ? Step::Action::Decode : Step::Action::Encode;
      step.b = expression.value;
      if (expression.op == Op::Encode) step.comparison = static_cast<Comparison>(expression.operands[1].value);
    } else {
      step.b = expression.operands.size() > 1 ? evaluate(expression.operands[1]) : step.a;
    }
    XLOG_ASSERT(expression.op != Op::Rank);
    if (is_text_op(expression.op)) step.action = Step::Action::Text;
    step.out = fresh(step.action == Step::Action::Text ? 2 : 1);
    return add_step(step);
  }

  Register make_id(const Expression& call) {
    std::vector<Operand> operands;
    operands.reserve(call.operands.size());
    for (const Expression& operand : call.operands) {
      const bool is_text = operand.op >= Op::Text && operand.op <= Op::TextPrefix;
      operands.push_back({evaluate(operand), is_text ? Kind::Symbol : operand.kind});
    }
    const auto first = static_cast<Register>(plan_.operands.size());
    plan_.operands.insert(plan_.operands.end(), operands.begin(), operands.end());
    return add_step({.action = Step::Action::Make,
                     .kind = call.kind,
                     .out = fresh(),
                     .a = first,
                     .b = static_cast<Register>(operands.size())});
  }

  // Its reader follows those of the atoms and the negations.
  Register summarize(const Expression& call) {
    const Summary& summary = query_.summaries[call.value];
    Access access{static_cast<std::uint32_t>(plan_.readers.size()), summary.keys};
    plan_.readers.push_back({summary.input, {summary.order, false, summary.op, call.kind, summary.column}});
    if (summary.op == Op::Constant) plan_.readers.back().index = {summary.order};
    auto operand = call.operands.begin();
    for (std::uint32_t k = 0; k < summary.keys; ++k) access.columns.push_back({summary.order[k], evaluate(*operand++)});
    if (summary.lower) access.limits.lower = evaluate(*operand++);
    if (summary.upper) access.limits.upper = evaluate(*operand++);
    access.limits.strict_lower = summary.lower == Comparison::Less;
    access.limits.strict_upper = summary.upper == Comparison::Less;
    access.columns.push_back({summary.order[summary.keys]});
    access.columns.push_back({summary.column});
    plan_.accesses.push_back(std::move(access));
    return add_step({.action = summary.op == Op::Constant ? Step::Action::Count : Step::Action::Summarize,
                     .op = summary.op,
                     .comparison = summary.may_be_empty ? Comparison::LessEqual : Comparison::Less,
                     .kind = call.kind,
                     .out = fresh(),
                     .a = static_cast<Register>(plan_.accesses.size() - 1)});
  }

  void choose_carried(Term taken) {
    const std::optional<BitmapRoute> route = choose_route(query_, order_, inputs_, taken);
    if (!route) return;
    plan_.drops_words = !route->reaches_sink;
    carried_ = Term::variable(route->variable);
    plan_.readers[reader_of_[route->atom]].index.is_bitmap = route->regroups;
    if (reader_of_[route->atom] == 0 && route->regroups) finish_index(0);
    for (Use& use : uses_) {
      if (std::ranges::count(route->asked, use.atom) != 0) use.done = use.is_asked_by_word = true;
    }
  }

  bool on_word(const Condition& condition) const {
    return carried_.is_variable() && mentions(condition, carried_.id());
  }

  // Each value of a variable that the head drops may let other members through, so its first match is not enough.
  template <class Filter>
  void note_word_filter(const Filter& filter) {
    for_each_variable(filter, [&](VariableId variable) {
      if (in_row_[carried_.id()] && !in_row_[variable]) plan_.deciding_levels = plan_.levels.size();
    });
  }

  void narrow_word(Step step) {
    step.a = plan_.head_bits;
    step.out = fresh(2);
    plan_.head_bits = add_step(step);
  }

  // False unless the condition compares the carried variable itself with something else.
  bool compare_members(const Condition& condition) {
    const auto is_member = [&](const Expression& side) { return side.is_variable() && side.value == carried_.id(); };
    const bool left = is_member(condition.left);
    const Expression& other = left ? condition.right : condition.left;
    if ((!left && !is_member(condition.right)) || on_word({.left = other})) return false;
    note_word_filter(condition);
    narrow_word({.action = left ? Step::Action::MembersLeft : Step::Action::MembersRight,
                 .comparison = condition.comparison,
                 .b = evaluate(other)});
    return true;
  }

  void ask_by_word(std::size_t reader) {
    plan_.readers[reader].index.is_bitmap = true;
    finish_index(reader);
    plan_.accesses.push_back(search(reader));
    note_word_filter(uses_[reader].atom->terms);
    narrow_word({.action = uses_[reader].negated ? Step::Action::MembersLacking : Step::Action::MembersHeld,
                 .b = static_cast<Register>(plan_.accesses.size() - 1)});
  }

  void keep_extreme_member(Aggregate how) {
    if (how == Aggregate::None) return;
    const auto apply = [&](Op op, Register a, Register b, Register out) {
      return add_step({.op = op, .kind = Kind::Unsigned, .operand_kind = Kind::Unsigned, .out = out, .a = a, .b = b});
    };
    const Register word = std::exchange(plan_.head_bits, fresh(2));
    apply(Op::BitOr, word + 1, word + 1, plan_.head_bits + 1);
    plan_.keeps_one_member = true;
    if (how == Aggregate::Min) {
      apply(Op::BitAnd, word, apply(Op::Subtract, constant(0), word, fresh()), plan_.head_bits);
      return;
    }
    Register below = apply(Op::ShiftRight, word, constant(1), fresh());  // Becomes all bits below the highest.
    for (Value shift = 1; shift < 64; shift *= 2)
      below = apply(Op::BitOr, below, apply(Op::ShiftRight, below, constant(shift), fresh()), fresh());
    apply(Op::Add, below, constant(1), plan_.head_bits);
  }

  // Other filters need the word's members one by one, and so does a head that takes no words. A sink that does is
  // asked first which of them would be new.
  void filter_members() {
    for (std::size_t r = 1; r < uses_.size(); ++r) {
      if (uses_[r].is_asked_by_word) ask_by_word(r);
    }
    const auto waits = [](const Use& use) { return use.negated && !use.done; };
    const bool is_filtered = std::ranges::count(applied_, false) != 0 || std::ranges::any_of(uses_, waits);
    if (!is_filtered && !plan_.drops_words) return;
    if (!is_filtered && !in_row_[carried_.id()]) {
      const Register word = std::exchange(plan_.head_bits, no_register);
      if (query_.counts_bindings())
        weights_.push_back(add_step({.action = Step::Action::CountMembers, .out = fresh(), .a = word}));
      return;
    }
    if (!plan_.drops_words) narrow_word({.action = Step::Action::Unknown});
    if (plan_.drops_words && !is_filtered) keep_extreme_member(extreme_of(query_, carried_.id()));
    begin_level(Level::Form::Bits, 2).word = std::exchange(plan_.head_bits, no_register);
    bind(std::exchange(carried_, {}).id(), fresh());
    settle(nullptr);
  }

  Level& begin_level(Level::Form form, Register state_size) {
    Level level{.form = form, .state = fresh(state_size)};
    level.own = plan_.registers;
    level.first_access = plan_.accesses.size();
    level.first_step = plan_.steps.size();
    return plan_.levels.emplace_back(level);
  }

  // Binds the term to a register that was just read, or compares the two.
  void match(Term term, Register reg) {
    if (known(term)) {
      compare(Comparison::Equal, reg, of(term));
    } else {
      bind(term.id(), reg);
    }
  }

  void read(Access& access, std::uint32_t column, Term term) {
    if (term == carried_) plan_.head_bits = fresh();
    access.columns.push_back({column, fresh()});
    match(term, access.columns.back().reg);
    if (term == carried_) access.columns.push_back({bits_column, plan_.head_bits});
  }

  void scan_root() {
    begin_level(Level::Form::Scan, 2).accesses = 1;
    plan_.accesses.emplace_back();
    if (order_.empty()) return;
    const std::vector<Term>& terms = uses_[0].atom->terms;
    const std::uint32_t in_words = inputs_[uses_[0].atom->relation].bitmap_column.value_or(terms.size());
    const bool expands = in_words < terms.size() && !plan_.readers[0].index.is_bitmap && terms[in_words] != carried_;
    const auto wanted = [&](Term term) { return term.is_constant() || needed_[term.id()]; };
    for (std::uint32_t c = 0; c < terms.size(); ++c) {
      if (terms[c] == carried_ ||
          (wanted(terms[c]) && (!expands || c != in_words) && !is_fixed(query_, inputs_, *uses_[0].atom, c)))
        read(plan_.accesses[0], c, terms[c]);
    }
    if (!expands || (!wanted(terms[in_words]) && !query_.counts_bindings())) return;

    // What the other columns can rule out is checked once for the whole word.
    const Register word = fresh(2);
    plan_.accesses[0].columns.push_back({bits_column, word});
    plan_.accesses[0].columns.push_back({in_words, word + 1});
    settle(nullptr);
    if (!wanted(terms[in_words])) {
      weights_.push_back(add_step({.action = Step::Action::CountMembers, .out = fresh(), .a = word}));
      return;
    }
    Level& bits = begin_level(Level::Form::Bits, 2);
    bits.word = word;
    match(terms[in_words], fresh());
  }

  // Extends the index's order by the columns that are known by now, and makes them an access's prefix.
  Access search(std::size_t reader) {
    Columns& order = plan_.readers[reader].index.order;
    const std::vector<Term>& terms = uses_[reader].atom->terms;
    for (std::uint32_t c = 0; c < terms.size(); ++c) {
      if (known(terms[c]) && std::ranges::find(order, c) == order.end()) order.push_back(c);
    }
    Access access{static_cast<std::uint32_t>(reader), static_cast<std::uint32_t>(order.size())};
    for (const std::uint32_t c : order) access.columns.push_back({c, of(terms[c])});
    return access;
  }

  // The tightest on each side. Where only some of those are strict, they stay filters too.
  Limits limits_of(VariableId variable) {
    Limits limits;
    std::vector<std::pair<std::size_t, bool>> strict_ones;
    for (const std::size_t i : holders_.conditions(variable)) {
      const auto limit = applied_[i] || on_word(query_.conditions[i])
                             ? std::nullopt
                             : as_limit(query_.conditions[i], variable, bound_);
      if (!limit) continue;
      Register& known = limit->is_upper ? limits.upper : limits.lower;
      bool& is_strict = limit->is_upper ? limits.strict_upper : limits.strict_lower;
      is_strict = limit->strict && (is_strict || known == no_register);
      known = tighter(known, evaluate(*limit->value), limit->is_upper ? Op::Min : Op::Max);
      if (limit->strict) strict_ones.emplace_back(i, limit->is_upper);
      applied_[i] = true;
    }
    for (const auto& [i, is_upper] : strict_ones) applied_[i] = is_upper ? limits.strict_upper : limits.strict_lower;
    return limits;
  }

  Register tighter(Register known, Register limit, Op op) {
    if (known == no_register) return limit;
    return add_step(
        {.op = op, .kind = Kind::Unsigned, .operand_kind = Kind::Unsigned, .out = fresh(), .a = known, .b = limit});
  }

  // The condition stays a filter, for the shorter intervals that start after the first long enough one.
  Register reach_of(const Move& move) {
    const Use& use = uses_[reader_of_[move.atoms[0]]];
    IndexKey& index = plan_.readers[reader_of_[move.atoms[0]]].index;
    if (index.is_bitmap || index.summary != Op::Constant || mentions_carried(use)) return no_register;
    const Term end = Term::variable(move.variables[1]);
    for (const std::size_t i : holders_.conditions(end.id())) {
      const auto limit =
          on_word(query_.conditions[i]) ? std::nullopt : as_limit(query_.conditions[i], end.id(), bound_);
      if (!limit || limit->is_upper) continue;
      index.summary = Op::Max;
      index.summary_column = std::ranges::find(use.atom->terms, end) - use.atom->terms.begin();
      return evaluate(*limit->value);
    }
    return no_register;
  }

  void add_level(const Move& move) {
    Limits limits = limits_of(move.variables[0]);
    if (move.scans_intervals && limits.upper != no_register) limits.reach = reach_of(move);
    std::vector<Access> accesses;
    accesses.reserve(move.atoms.size());
    for (const std::size_t atom : move.atoms) accesses.push_back(search(reader_of_[atom]));
    const bool intersects = accesses.size() > 1;
    Level& level =
        intersects ? begin_level(Level::Form::Intersect, 3 + 2 * accesses.size()) : begin_level(Level::Form::Scan, 2);
    level.accesses = accesses.size();
    for (Access& access : accesses) {
      access.limits = limits;
      const Use& use = uses_[access.reader];
      Columns& order = plan_.readers[access.reader].index.order;
      for (const VariableId variable : move.variables) {
        const Term term = Term::variable(variable);
        const std::uint32_t column = std::ranges::find(use.atom->terms, term) - use.atom->terms.begin();
        if (term != carried_) order.push_back(column);
        if (bound_[variable]) access.columns.push_back({column, registers_[variable]});
        if (!bound_[variable]) read(access, column, term);
      }
      uses_[access.reader].checked = order.size();
      stirred_readers_.insert(access.reader);
      level.distinct = finish_reading(access.reader, intersects) || level.distinct;
      plan_.accesses.push_back(std::move(access));
    }
  }

  // Whether rows that agree in what was read must count as one.
  bool finish_reading(std::size_t reader, bool intersects) {
    Use& use = uses_[reader];
    const Columns& order = plan_.readers[reader].index.order;
    bool exhausted = true;
    for (std::uint32_t c = 0; c < use.atom->terms.size(); ++c) {
      const Term term = use.atom->terms[c];
      if (term != carried_ && needed_variable(term) && std::ranges::find(order, c) == order.end()) exhausted = false;
    }
    const bool carries = mentions_carried(use);
    if (carries && bound_[carried_.id()]) {
      use.done = true;
      return false;
    }
    const bool whole = order.size() == use.atom->terms.size();
    // Under a sum, a scan that runs through the remaining columns counts them.
    const bool counted = query_.counts_rows_of(*use.atom);
    use.done = !carries && (whole || (exhausted && !(counted && intersects)));
    return !whole && !(use.done && counted);
  }

  bool needed_variable(Term term) const { return term.is_variable() && needed_[term.id()]; }
  bool mentions_carried(const Use& use) const {
    return carried_.is_variable() && mentions(use.atom->terms, carried_.id());
  }

  // Adds every step that the bound variables allow. Filters go before the work that they can save.
  void settle(const Move* next) {
    std::set<std::size_t> equalities;
    do {
      for (const std::size_t i : std::exchange(stirred_conditions_, {})) {
        const Condition& condition = query_.conditions[i];
        if (applied_[i]) continue;
        if (all_bound(condition, bound_)) {
          applied_[i] = add_filter(condition);
        } else if (condition.comparison == Comparison::Equal) {
          equalities.insert(i);
        }
      }
    } while (assign_one(equalities));
    // A small relation is likely to rule more out, and is quicker to ask.
    std::vector<std::size_t> readers(stirred_readers_.begin(), stirred_readers_.end());
    stirred_readers_.clear();
    std::erase_if(readers, [&](std::size_t r) { return uses_[r].done; });
    std::ranges::stable_sort(
        readers, {}, [&](std::size_t r) { return std::pair(uses_[r].negated, inputs_[uses_[r].atom->relation].rows); });
    for (const std::size_t r : readers) {
      const auto is_next = [&](std::size_t atom) { return reader_of_[atom] == r; };
      if (uses_[r].negated && mentions_carried(uses_[r])) continue;
      if (next == nullptr || std::ranges::none_of(next->atoms, is_next)) probe(r);
    }
  }

  // False if it must wait for the members of the word.
  bool add_filter(const Condition& condition) {
    if (on_word(condition)) return compare_members(condition);
    if (condition.left.op == Op::Rank) {
      const Register a = evaluate(condition.left.operands[0]);
      const Register b = evaluate(condition.right.operands[0]);
      add_step({.action = Step::Action::CompareSymbols, .comparison = condition.comparison, .a = a, .b = b});
      return true;
    }
    const Register left = evaluate(condition.left);
    compare(condition.comparison, left, evaluate(condition.right));
    return true;
  }

  bool assign_one(std::set<std::size_t>& equalities) {
    while (!equalities.empty()) {
      const std::size_t i = equalities.extract(equalities.begin()).value();
      const auto assignment = applied_[i] ? std::nullopt : as_assignment(query_.conditions[i], bound_);
      // A word of the root that is still to be expanded will bind its variable itself.
      if (!assignment || mentions(uses_[0].atom->terms, assignment->variable)) continue;
      bind(assignment->variable, evaluate(*assignment->value));
      return applied_[i] = true;
    }
    return false;
  }

  void probe(std::size_t reader) {
    Use& use = uses_[reader];
    const std::vector<Term>& terms = use.atom->terms;
    use.done = std::ranges::all_of(terms, [&](Term term) { return known(term) || !needed_variable(term); });
    const auto known_columns =
        static_cast<std::size_t>(std::ranges::count_if(terms, [&](Term term) { return known(term); }));
    const bool any_variable = std::ranges::any_of(terms, [&](Term term) { return term.is_variable() && known(term); });
    const InputProfile& input = inputs_[use.atom->relation];
    const bool in_bitmaps = input.is_probed_by_bit() && plan_.readers[reader].index.order.empty();
    if (!use.done && (use.negated || known_columns == use.checked || !any_variable || in_bitmaps)) return;
    if (in_bitmaps && known_columns == terms.size()) return probe_bit(reader, input.bitmap_column.value_or(0));
    Access access = search(reader);
    Step step{.action = use.negated ? Step::Action::Absent : Step::Action::Exists};
    if (use.done && !use.negated && query_.counts_rows_of(*use.atom) && known_columns < terms.size()) {
      step.action = Step::Action::Count;
      step.kind = Kind::Unsigned;
      weights_.push_back(step.out = fresh());
      use.is_weight = true;
    }
    step.a = plan_.accesses.size();
    use.checked = known_columns;
    plan_.accesses.push_back(std::move(access));
    add_step(step);
  }

  // A compact relation answers from its bitmaps, which a plain index would expand.
  void probe_bit(std::size_t reader, std::uint32_t column) {
    IndexKey& index = plan_.readers[reader].index;
    const std::vector<Term>& terms = uses_[reader].atom->terms;
    index = {first_columns(terms.size()), true};
    std::rotate(index.order.begin() + column, index.order.begin() + column + 1, index.order.end());
    Access access = search(reader);
    const Register member = access.columns.back().reg;
    const Register aligned = constant(~Value{63});
    access.columns.back().reg = add_step({.op = Op::BitAnd,
                                          .kind = Kind::Unsigned,
                                          .operand_kind = Kind::Unsigned,
                                          .out = fresh(),
                                          .a = member,
                                          .b = aligned});
    plan_.accesses.push_back(std::move(access));
    add_step({.action = uses_[reader].negated ? Step::Action::LacksBit : Step::Action::HasBit,
              .a = static_cast<Register>(plan_.accesses.size() - 1),
              .b = member});
  }

  // The head must need nothing that the level binds, not even under another name.
  void count_last_level() {
    Level& level = plan_.levels.back();
    level.counts = level.form == Level::Form::Intersect && level.steps == 0 && query_.counts_bindings() &&
                   !query_.visits_every_binding() && plan_.deciding_levels < plan_.levels.size();
    if (level.counts) weights_.push_back(level.own);
  }

  // Times the counts of the rows that were not visited.
  Register weighted(Register value, Kind kind) {
    for (const Register weight : weights_) {
      const Register factor = add_step(
          {.op = Op::Convert, .kind = kind, .operand_kind = Kind::Unsigned, .out = fresh(), .a = weight, .b = weight});
      value =
          add_step({.op = Op::Multiply, .kind = kind, .operand_kind = kind, .out = fresh(), .a = value, .b = factor});
    }
    return value;
  }

  void write_head() {
    for (const Condition& condition : query_.conditions) {
      if (condition.comes_last && mentions(query_.head, condition.left.value))
        registers_[condition.left.value] = evaluate(condition.right);
    }
    for (std::size_t c = 0; c < query_.head.size(); ++c) {
      const bool multiplies =
          !query_.aggregates.empty() && query_.aggregates[c] == Aggregate::Sum && query_.kinds[c] != Kind::Float;
      plan_.head.push_back(multiplies ? weighted(of(query_.head[c]), query_.kinds[c]) : of(query_.head[c]));
    }
    if (query_.float_weight) plan_.float_weight = weighted(of(*query_.float_weight), Kind::Unsigned);
  }

  void finish_index(std::size_t reader) {
    Columns& order = plan_.readers[reader].index.order;
    const std::vector<Term>& terms = uses_[reader].atom->terms;
    for (const bool last : {false, true}) {
      for (std::uint32_t c = 0; c < terms.size(); ++c) {
        const bool is_carried = carried_.is_variable() && terms[c] == carried_;
        if (is_carried == last && std::ranges::find(order, c) == order.end()) order.push_back(c);
      }
    }
  }

  const Atom unit_{no_input};
  const Query& query_;
  const Order& order_;
  std::span<const InputProfile> inputs_;
  std::vector<bool> needed_;
  Holders holders_;
  std::vector<bool> bound_;
  std::vector<Register> registers_;
  std::vector<bool> applied_;
  std::vector<bool> in_row_;  // The variables that the head depends on.
  std::vector<Use> uses_;
  // Only these can allow a step now: a variable of theirs was bound since they were last looked at.
  std::set<std::size_t> stirred_conditions_;
  std::set<std::size_t> stirred_readers_;
  std::vector<std::size_t> reader_of_;
  std::map<Value, Register> constants_;
  std::vector<Register> weights_;
  Term carried_;  // A wildcard if there is none.
  JoinPlan plan_;
};

}  // namespace

JoinPlan compile_join(const Query& query, const Order& order, std::span<const InputProfile> inputs,
                      std::optional<std::uint32_t> bitmap_column) {
  return Compiler(query, order, inputs).compile(bitmap_column);
}

JoinProgress progress_at(const Query& query, const Order& order, std::span<const InputProfile> inputs,
                         std::size_t level) {
  return Compiler(query, order, inputs).progress_at(level);
}

}  // namespace xlog
