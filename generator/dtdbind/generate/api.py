"""What a regeneration changed in a package's public names."""

from __future__ import annotations

import ast
from collections.abc import Iterator


def _surface(module: str) -> dict[str, str]:
    """Each public name in a module, such as `Cost.quantity`, with its type and default."""
    try:
        body = ast.parse(module).body
    except (SyntaxError, ValueError):  # edited by hand
        return {}
    found: dict[str, str] = {}
    members: dict[str, dict[str, str]] = {}
    for node in body:
        if isinstance(node, ast.FunctionDef) and node.returns:
            found[f"{node.name}()"] = ast.unparse(node.returns)
        if not isinstance(node, ast.ClassDef):
            found |= {
                name: text.partition(" = ")[2] for name, text in _assigned([node])
            }
            continue
        inherited = [members.get(ast.unparse(base), {}) for base in node.bases]
        members[node.name] = {k: v for base in inherited for k, v in base.items()}
        members[node.name] |= dict(_assigned(node.body))
        if (
            ast.unparse(node.decorator_list[0] if node.decorator_list else node)
            != "shared"
        ):
            found[node.name] = "class"
            found |= {
                f"{node.name}.{name}": text for name, text in members[node.name].items()
            }
    return found


def _assigned(body: list[ast.stmt]) -> Iterator[tuple[str, str]]:
    for node in body:
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Call):
            yield ast.unparse(node.targets[0]), "view"
        elif isinstance(node, ast.AnnAssign):
            name, _, text = ast.unparse(node).partition(": ")
            if not name.startswith("_") and name != "xml_name":
                text = text.replace("Ordered[", "list[").replace("empty()", "[]")
                yield name, text.replace("fresh(list)", "[]")


def api_changes(old_module: str, new_module: str) -> list[str]:
    old, new = _surface(old_module), _surface(new_module)
    lines = []
    for name in old | new:
        owner = name.rpartition(".")[0]
        if owner and not (owner in old and owner in new):
            continue
        if name not in new:
            lines.append(f"removed {name}")
        elif name not in old:
            lines.append(
                f"added class {name}"
                if new[name] == "class"
                else f"added {name}: {new[name]}"
            )
        elif old[name] != new[name]:
            lines.append(f"changed {name}: {old[name]} -> {new[name]}")
    return lines
