import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import secco


def test_imports_between_the_top_level_parts_run_one_way():
    root, needs = Path(secco.__file__).parent, defaultdict(set)
    for path in root.rglob("*.py"):
        part = Path(path.relative_to(root).parts[0]).stem
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("secco."):
                needs[part] |= {node.module.split(".")[1]} - {part}
    order = list(TopologicalSorter(needs).static_order())
    assert order.index("scan") < order.index("engine") < order.index("studio") < order.index("cli")
    assert not {"training", "networks", "evaluation"} & (needs["engine"] | needs["studio"] | needs["detection"])
