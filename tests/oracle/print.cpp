// Every operator gets parentheses, so the text does not depend on precedence.
#include "tests/oracle/print.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <set>

namespace oracle {
namespace {

constexpr const char* compound_types =
    ".type Pair = [n: number, s: symbol]\n"
    ".type List = [n: number, rest: List]\n"
    ".type Shape = Dot {} | Line {n: number} | Named {s: symbol} | Pile {p: Pair, rest: Shape}\n";

constexpr const char* named_types = ".type N = number\n.type U = unsigned\n.type F = float\n.type S = symbol\n";

template <class Items, class Spell>
std::vector<std::string> each(const Items& items, const Spell& spell) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.push_back(spell(item));
  return texts;
}

std::string real_text(double real) {
  if (std::isnan(real)) return "(0.0 / 0.0)";
  if (std::isinf(real)) return real > 0 ? "(1.0 / 0.0)" : "(-1.0 / 0.0)";
  std::array<char, 400> digits{};
  const std::string text(digits.data(),
                         std::to_chars(digits.begin(), digits.end(), real, std::chars_format::fixed).ptr);
  return text.find('.') == std::string::npos ? text + ".0" : text;
}

std::string constant_text(const Datum& datum) {
  switch (datum.type()) {
    case Type::Number: return datum.text();
    case Type::Unsigned: return datum.text() + "u";
    case Type::Float: return real_text(datum.as_real());
    case Type::Symbol: return '"' + datum.text() + '"';
    default: return constructors()[datum.constructor()].spell(each(datum.fields(), constant_text));
  }
}

bool is_functor(const std::string& name) {
  static const std::set<std::string> names{"abs",   "autoinc", "cat",    "ceil", "floor",   "index_of",
                                           "lower", "max",     "min",    "ord",  "replace", "round",
                                           "sqrt",  "strlen",  "substr", "trim", "upper"};
  return names.contains(name) || name.starts_with("to_");
}

std::string term_text(const Term& term) {
  std::vector<std::string> arguments = each(term.arguments, term_text);
  switch (term.form) {
    case Term::Form::Variable: return "v" + std::to_string(term.index);
    case Term::Form::Wildcard: return "_";
    case Term::Form::Constant: return constant_text(term.constant);
    case Term::Form::Build: return constructors()[term.index].spell(arguments);
    case Term::Form::Fold:
      return (term.name == "count distinct" ? "count(distinct " : term.name + "(") + arguments[0] + ")";
    default: break;
  }
  if (is_functor(term.name)) return term.name + "(" + join(arguments, ", ") + ")";
  if (arguments.size() == 1) return "(" + term.name + " " + arguments[0] + ")";
  if (term.name == "^") arguments[0] = "(" + arguments[0] + ")";  // It binds tighter than a constant's sign.
  return "(" + join(arguments, " " + term.name + " ") + ")";
}

bool is_declared(const Program& program, std::size_t relation) {
  bool named = program.relations[relation].report != Report::Nothing;
  const auto look = [&](const Literal& literal) { named |= literal.reads_relation() && literal.relation == relation; };
  for (const Rule& rule : program.rules) {
    for_each_literal(rule.heads, look);
    for_each_literal(rule.body, look);
  }
  return named;
}

class Printer {
 public:
  explicit Printer(const Program& program) : program_(program) {}

  std::string text() {
    std::string items;
    for (std::size_t relation = 0; relation < program_.relations.size(); ++relation) {
      if (is_declared(program_, relation)) items += declaration(relation) + directives(relation);
    }
    for (const Rule& rule : program_.rules) items += rule_text(rule);
    if (program_.in_component) items = ".comp Base {\n" + items + "}\n.comp Derived : Base {}\n.init c = Derived\n";
    return std::string(program_.names_types ? named_types : "") + (has_compounds_ ? compound_types : "") + items;
  }

 private:
  std::string type_name(Type type) {
    static constexpr std::array names = {"", "number", "unsigned", "float", "symbol", "Pair", "List", "Shape"};
    has_compounds_ |= is_compound(type);
    const auto index = static_cast<std::size_t>(type);
    return program_.names_types && !is_compound(type) ? std::string(1, " NUFS"[index]) : names[index];
  }

  static std::string column_name(std::size_t column) { return std::string("c").append(std::to_string(column)); }

  std::string declaration(std::size_t index) {
    const Relation& relation = program_.relations[index];
    std::size_t column = 0;
    const auto columns =
        each(relation.columns, [&](Type type) { return column_name(column++) + ": " + type_name(type); });
    const auto domains = each(relation.choice_domains, [](const auto& domain) {
      return join(each(domain, column_name), ", ").insert(0, 1, '(') + ")";
    });
    std::string text = ".decl " + relation.name + "(" + join(columns, ", ") + ")";
    if (relation.equivalence) text += " eqrel";
    if (!relation.hint.empty()) text += " " + relation.hint;
    if (!domains.empty()) text += " choice-domain " + join(domains, ", ");
    return text + "\n";
  }

  std::string directives(std::size_t index) const {
    const Relation& relation = program_.relations[index];
    std::string text;
    if (is_input(program_, index)) text += ".input " + relation.name + "\n";
    if (relation.report == Report::Rows) text += ".output " + relation.name + "\n";
    if (relation.report == Report::Size) text += ".printsize " + relation.name + "\n";
    if (relation.size_limit != 0) {
      text += ".limitsize " + relation.name + "(n=" + std::to_string(relation.size_limit) + ")\n";
    }
    if (!relation.facts_in_program) return text;
    for (const Row& row : relation.facts) text += relation.name + "(" + join(each(row, constant_text), ", ") + ").\n";
    return text;
  }

  std::string rule_text(const Rule& rule) const {
    std::string text = body_text(rule.heads, rule.subsumes ? " <= " : ", ");
    if (!rule.body.empty()) text += " :- " + body_text(rule.body);
    return text + (rule.plan.empty() ? ".\n" : ".\n.plan 0:(" + rule.plan + ")\n");
  }

  std::string body_text(const Body& body, const char* separator = ", ") const {
    return join(each(body, [&](const Literal& literal) { return literal_text(literal); }), separator);
  }

  std::string literal_text(const Literal& literal) const {
    const std::vector<std::string> terms = each(literal.terms, term_text);
    const std::vector<std::string> bodies = each(literal.bodies, [&](const Body& body) { return body_text(body); });
    switch (literal.form) {
      case Literal::Form::Atom: return program_.relations[literal.relation].name + "(" + join(terms, ", ") + ")";
      case Literal::Form::Negation: return "!" + literal_text(atom(literal.relation, literal.terms));
      case Literal::Form::Compare:
        if (literal.name.starts_with("!<") || literal.name.starts_with("!>"))
          return "!(" + join(terms, " " + literal.name.substr(1) + " ") + ")";
        if (literal.name.size() > 2) return literal.name + "(" + join(terms, ", ") + ")";
        return join(terms, " " + literal.name + " ");
      case Literal::Form::Aggregate:
        return terms[0] + " = " + literal.name + (literal.name == "count" ? "" : " " + terms[1]) + " : { " + bodies[0] +
               " }";
      case Literal::Form::Range:
        return terms[0] + (literal.name == "split" ? " = split(" : " = range(") +
               join({terms.begin() + 1, terms.end()}, ", ") + ")";
      default: return "(" + join(bodies, " ; ") + ")";
    }
  }

  const Program& program_;
  bool has_compounds_ = false;
};

}  // namespace

std::string program_text(const Program& program) { return Printer(program).text(); }

std::string qualified_name(const Program& program, std::size_t relation) {
  return (program.in_component ? "c." : "") + program.relations[relation].name;
}

bool is_input(const Program& program, std::size_t relation) {
  const Relation& declared = program.relations[relation];
  return !declared.facts.empty() && !declared.facts_in_program && is_declared(program, relation);
}

}  // namespace oracle
