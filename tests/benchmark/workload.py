"""What a workload is."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Workload:
    """A program with its input. Its answer is the size of `result`, or else the one number in `total`.

    `answer` is that number in closed form, or a label: all workloads with one label must agree.
    """

    name: str
    rules: str
    graph: str  # The arguments of generate_graph for the relation `edge`.
    answer: int | str
    more_graphs: dict[str, str] = field(default_factory=dict)
    operator: str | None = None  # For `--operator`.
    sql: str | None = None  # Gives the same answer from the table edge(x, y).
    throughput: str | None = None  # The phase, load or write, whose bytes a second are of interest.

    @property
    def graphs(self) -> dict[str, str]:
        return {"edge": self.graph, **self.more_graphs}

    @property
    def program(self) -> str:
        """The rules with the declarations of their inputs. `Node` is the type of the graph's nodes."""
        types = {"--symbols": "symbol", "--names": "symbol", "--floats": "float"}
        lines = [f".type Node = {next((kind for flag, kind in types.items() if flag in self.graph), 'number')}"]
        for name, graph in self.graphs.items():
            weight = ", weight: number" if "--weights" in graph else ""
            lines += [f".decl {name}(x: Node, y: Node{weight})", f".input {name}"]
        return "\n".join([*lines, self.rules, ""])


def sized(columns: str, rules: str) -> str:
    return f".decl result({columns})\n.printsize result\n{rules}"


def totalled(rules: str) -> str:
    return f".decl total(n: number)\n.output total\n{rules}"
