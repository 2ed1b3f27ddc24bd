import ast
from pathlib import Path

import underpaint

LAYERS = [
    {"arrays", "errors", "progress", "text"},
    {"files", "remainders"},
    {"pictures"},
    {"channels", "metrics"},
    {"neural", "payload"},
    {"analog", "diffusion", "spectral", "trellis"},
    {"methods"},
    {"api"},
    {"batch", "lab"},
    {"showcase", "training"},
    {"web"},
    {"cli"},
    {"__init__", "__main__"},
]
HEIGHT = {name: height for height, layer in enumerate(LAYERS) for name in layer}


def test_imports_point_only_downwards_and_no_method_reaches_into_another():
    root = Path(underpaint.__file__).parent
    method_names = {path.parent.name for path in root.glob("methods/*/__init__.py")}
    for path in root.rglob("*.py"):
        own = path.relative_to(root).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("underpaint"):
                used = [*node.module.split(".")[1:], node.names[0].name]
                assert used[0] == own[0] or HEIGHT[used[0]] < HEIGHT[own[0]], f"{path} imports {node.module}"
                if own[0] == used[0] == "methods" and used[1] in method_names:
                    assert used[1] == own[1], f"{path} imports {node.module}"
