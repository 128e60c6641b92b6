"""Triangles, 4-cycles and cliques."""

from workload import Workload, sized, totalled

TRIANGLE = "edge(a, b), edge(b, c), edge(a, c)"
CYCLE = "edge(a, b), edge(b, c), edge(c, d), edge(d, a)"
CLIQUE = "edge(a, b), edge(a, c), edge(b, c), edge(a, d), edge(b, d), edge(c, d)"

TRIANGLE_SQL = """
SELECT sum(n) FROM (
    SELECT count(*) AS n
    FROM edge ab JOIN edge bc ON ab.y = bc.x JOIN edge ac ON ac.x = ab.x AND ac.y = bc.y
    GROUP BY ab.x)"""

CYCLE_SQL = """
SELECT sum(n) FROM (
    SELECT count(*) AS n
    FROM edge ab JOIN edge bc ON ab.y = bc.x JOIN edge cd ON bc.y = cd.x JOIN edge da ON cd.y = da.x AND da.y = ab.x
    GROUP BY ab.x)"""

GROUPS = totalled("total(sum(n)) :- by_node(_, n).\n.decl by_node(a: Node, n: number)\n")


def in_head(body: str, function: str = "count") -> str:
    """Aggregates the matches at each `a`, and adds up the groups."""
    return GROUPS + f"by_node(a, {function}(c)) :- {body}."


def in_body(body: str, function: str = "count") -> str:
    """The same, as Soufflé writes it."""
    target = "" if function == "count" else " c"
    nodes = ".decl node(a: Node)\nnode(a) :- edge(a, _).\n"
    return GROUPS + nodes + f"by_node(a, n) :- node(a), n = {function}{target} : {{ {body} }}."


def as_rows(body: str, variables: str) -> str:
    columns = ", ".join(f"{variable}: Node" for variable in variables)
    return sized(columns, f"result({', '.join(variables)}) :- {body}.")


def aggregates(name: str, body: str, graph: str) -> list[Workload]:
    return [
        Workload(f"{name}-{function}{suffix}", form(body, function), graph, f"{name} {function}")
        for function in ("sum", "min", "max")
        for suffix, form in (("", in_head), ("-body", in_body))
    ]


def distinct_relations(name: str, body: str, variables: str, graph: str) -> list[Workload]:
    """Each atom reads a graph of its own."""
    first, *rest = body.split(", edge")
    mixed = first + "".join(f", edge{index}{atom}" for index, atom in enumerate(rest, 2))
    others = {f"edge{index}": f"{graph} --seed {index}" for index, _ in enumerate(rest, 2)}
    return [
        Workload(f"{name}-distinct", in_head(mixed), graph, f"{name} distinct", others),
        Workload(f"{name}-distinct-rows", as_rows(mixed, variables), graph, f"{name} distinct", others),
    ]


def labelled(graph: str) -> list[Workload]:
    """Triangles whose edges have a third column: unread, the same on each edge, or summed."""

    def body(labels: str) -> str:
        return "edge(a, b, {}), edge(b, c, {}), edge(a, c, {})".format(*labels.split())

    summed = GROUPS + f"by_node(a, sum(p + q + s)) :- {body('p q s')}."
    return [
        Workload("triangles-large-unread", in_head(body("_p _q _s")), graph, "large triangles"),
        Workload("triangles-large-label", in_head(body("l l l")), graph, "one label"),
        Workload("triangles-large-weight", GROUPS + f"by_node(a, sum(q)) :- {body('_p q _s')}.", graph, "one weight"),
        Workload("triangles-large-weights", summed, graph, "weights"),
        Workload("triangles-large-weights-searched", summed, graph, "weights", operator="searches"),
    ]


def triangles(small: bool) -> list[Workload]:
    rmat, large = ("rmat 7 8", "rmat 8 8") if small else ("rmat 16 16", "rmat 19 16")
    graph = rmat + " --ordered"
    return [
        Workload("triangles", in_head(TRIANGLE), graph, "triangles", sql=TRIANGLE_SQL),
        Workload("triangles-order-2", in_head("edge(b, c), edge(a, c), edge(a, b)"), graph, "triangles"),
        Workload("triangles-order-3", in_head("edge(a, c), edge(a, b), edge(b, c)"), graph, "triangles"),
        Workload("triangles-symmetric", in_head(TRIANGLE + ", a < b, b < c"), rmat + " --symmetric", "triangles"),
        Workload("triangles-unfused", in_head(TRIANGLE), graph, "triangles", operator="unfused"),
        Workload("triangles-pairwise", in_head(TRIANGLE), graph, "triangles", operator="pairwise"),
        Workload("triangles-rows", as_rows(TRIANGLE, "abc"), graph, "triangles"),
        Workload("triangles-large", in_head(TRIANGLE), large + " --ordered", "large triangles"),
        Workload("triangles-large-body", in_body(TRIANGLE), large + " --ordered", "large triangles"),
        *labelled(large + " --ordered --weights"),
        *aggregates("triangles", TRIANGLE, graph),
        *distinct_relations("triangles", TRIANGLE, "abc", graph),
    ]


def cycles(small: bool) -> list[Workload]:
    graph, large = ("rmat 6 4", "rmat 7 4") if small else ("rmat 12 8", "rmat 16 16")
    reordered = "edge(c, d), edge(a, b), edge(d, a), edge(b, c)"
    return [
        Workload("cycles", in_head(CYCLE), graph, "cycles", sql=CYCLE_SQL),
        Workload("cycles-unfused", in_head(CYCLE), graph, "cycles", operator="unfused"),
        Workload("cycles-pairwise", in_head(CYCLE), graph, "cycles", operator="pairwise"),
        Workload("cycles-rows", as_rows(CYCLE, "abcd"), graph, "cycles"),
        Workload("cycles-large", in_head(CYCLE), large, "large cycles"),
        Workload("cycles-large-order-2", in_head(reordered), large, "large cycles"),
        *aggregates("cycles", CYCLE, large),
        *distinct_relations("cycles", CYCLE, "abcd", graph),
    ]


def cliques(small: bool) -> list[Workload]:
    graph = ("rmat 7 8" if small else "rmat 15 16") + " --ordered"
    reordered = "edge(c, d), edge(a, b), edge(b, d), edge(a, c), edge(a, d), edge(b, c)"
    return [
        Workload("cliques", in_head(CLIQUE), graph, "cliques"),
        Workload("cliques-order-2", in_head(reordered), graph, "cliques"),
    ]


def weighted(small: bool) -> list[Workload]:
    """Larger patterns with a weight on each edge. Each also runs with its atoms in reverse."""
    graph = ("rmat 6 4" if small else "rmat 16 16") + " --ordered --weights"
    cycle, clique, path = "ab bc ad dc", "ab ac bc ad bd cd", "ab bc cd"
    found = []
    for name, edges, aggregate, condition in (
        ("clique-sum", clique, "sum(ab + ac + bc + ad + bd + cd)", ""),
        ("clique-min", clique, "min(ab + ac + bc + ad + bd + cd)", ""),
        ("clique-rising", clique, "count(d)", ", ab < bc, bc < cd"),
        ("cycle-product", cycle, "sum(ab * bc * ad * dc)", ""),
        ("cycle-sum", cycle, "sum(ab + bc + ad + dc)", ""),
        ("cycle-min", cycle, "min(ab + bc + ad + dc)", ""),
        ("path-product", path, "sum(ab * bc * cd)", ""),
        ("path-min", path, "min(ab + bc + cd)", ""),
    ):
        atoms = [f"edge({ends[0]}, {ends[1]}, {ends})" for ends in edges.split()]
        for suffix, body in (("", atoms), ("-reversed", atoms[::-1])):
            rules = GROUPS + f"by_node(a, {aggregate}) :- {', '.join(body)}{condition}."
            found.append(Workload(f"weighted-{name}{suffix}", rules, graph, f"weighted {name}"))
    return found


def workloads(small: bool) -> list[Workload]:
    return triangles(small) + cycles(small) + cliques(small) + weighted(small)
