"""Loading and writing."""

from recursion import LEFT, grid_paths
from workload import Workload

STYLES = {
    "numbers": "",
    "floats": " --floats",
    "long-floats": " --floats --wide",
    "names": " --names",
    "symbols": " --symbols",
}


def workloads(small: bool) -> list[Workload]:
    """In a grid, one field in four is a new value. In the random graph nearly all are repeats, in no order."""
    side, written_side = (40, 10) if small else (1500, 70)
    grid, random = f"grid {side} {side}", f"uniform {50 * side} {2 * side * side}"
    edges = 2 * side * (side - 1)
    load = ".decl result(x: Node, y: Node)\n.printsize result\nresult(x, y) :- edge(x, y)."
    write = LEFT.replace(".printsize", ".output")
    paths = grid_paths(written_side, written_side)
    return [
        workload
        for name, style in STYLES.items()
        for workload in (
            Workload(f"load-{name}", load, grid + style, edges, throughput="load"),
            Workload(f"load-{name}-random", load, random + style, "random edges", throughput="load"),
            Workload(f"write-{name}", write, f"grid {written_side} {written_side}{style}", paths, throughput="write"),
        )
    ]
