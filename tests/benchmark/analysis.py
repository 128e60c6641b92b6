"""Program analyses: value flow with hundreds of small rules in one recursion, and Andersen's points-to analysis."""

from workload import Workload, sized, totalled

# An edge's weight is the kind of its statement. Those above this are calls.
KINDS = 80


def value_flow(context: str, columns: str, spacing: int) -> str:
    """A context is the last two call sites. `context` is its pattern, with a place for each."""

    def flows(name: str, node: str, sites: tuple[str, str] = ("last", "before")) -> str:
        return f"{name}(value, {context.format(*sites)}, {node})"

    def declaration(name: str) -> str:
        return f".decl {name}(value: Node, {columns}, at: Node)"

    rules = [
        ".type Context = [last: Node, before: Node]",
        declaration("flows"),
        f"{flows('flows', 'value', ('value', 'value'))} :- edge(value, _, _), value % {spacing} = 0.",
        f"{flows('flows', 'y', ('x', 'last'))} :- {flows('flows', 'x', ('last', '_'))}, edge(x, y, k), k > {KINDS}.",
    ]
    for kind in range(1, KINDS + 1):
        moved = f"moved{kind}"
        rules += [
            f".decl statement{kind}(x: Node, y: Node)",
            f"statement{kind}(x, y) :- edge(x, y, {kind}).",
            declaration(moved),
            f"{flows(moved, 'y')} :- {flows('flows', 'x')}, statement{kind}(x, y).",
            f"{flows('flows', 'y')} :- {flows(moved, 'y')}, (y + value) % 101 != {kind}.",
        ]
    return totalled("\n".join([*rules, f"total(count(x)) :- {flows('flows', 'x')}."]))


def points_to(loads: str) -> str:
    """With five fields. `loads` are the rules that read them."""
    rules = """
        .decl load, store(to: Node, from: Node, field: number)
        .decl holds(object: Node, field: number, value: Node)
        load(y, x, (x + y) % 5) :- edge(y, x, k), k > 69, k <= 86.
        store(y, x, (x + y) % 5) :- edge(y, x, k), k > 86.
        result(y, o) :- edge(y, o, k), k <= 22.
        result(y, o) :- edge(y, x, k), k > 22, k <= 69, result(x, o).
        holds(b, f, o) :- store(y, x, f), result(y, b), result(x, o).
    """
    return sized("variable: Node, object: Node", rules + loads)


AS_WRITTEN = "result(y, o) :- load(y, x, f), result(x, b), holds(b, f, o)."
BY_HAND = """.decl loaded(to: Node, field: number, object: Node)
    loaded(y, f, b) :- load(y, x, f), result(x, b).
    result(y, o) :- loaded(y, f, b), holds(b, f, o)."""


def workloads(small: bool) -> list[Workload]:
    graph, spacing = ("uniform 1000 1150 --weights", 50) if small else ("uniform 30000 34500 --weights", 1000)
    statements = "uniform 300 530 --weights" if small else "uniform 20000 35000 --weights"
    return [
        Workload("points-to", points_to(AS_WRITTEN), statements, "points"),
        Workload("points-to-by-hand", points_to(BY_HAND), statements, "points"),
        Workload("analysis-records", value_flow("[{}, {}]", "context: Context", spacing), graph, "flows"),
        Workload("analysis-columns", value_flow("{}, {}", "last: Node, before: Node", spacing), graph, "flows"),
    ]
