import ast
import re
from pathlib import Path

import underpaint
from underpaint.methods import NAMES

LAYERS = [
    {"errors", "progress"},
    {"support"},
    {"pictures"},
    {"channels", "metrics"},
    {"neural", "payload"},
    {"carriers"},
    {"methods"},
    {"arguments", "remedies"},
    {"api"},
    {"batch", "lab"},
    {"albums"},
    {"showcase", "training"},
    {"studies"},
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


def test_the_fronts_and_the_lab_know_no_method_by_name():
    root = Path(underpaint.__file__).parent
    fronts = [root / "api.py", root / "batch.py", *root.glob("lab/**/*.py"), *root.glob("web/static/*.js")]
    named = re.compile(rf"""["'`]({"|".join(NAMES)})["'`]""")
    assert [path.name for path in fronts if named.search(path.read_text(encoding="utf-8"))] == []
