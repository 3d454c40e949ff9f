"""The recipes pass both type checkers, and the table of idioms runs."""

import re
import subprocess
import sys

from support import ROOT, mypy, pyright, run, write

PAGE = (ROOT / "docs" / "recipes.md").read_text("utf-8")


def test_the_recipes_and_idioms_run_and_pass_type_checkers(tmp_path):
    files = dict(re.findall(r"(?ms)^```\w+ file=(\S+)\n(.*?)^```", PAGE))
    recipes = re.findall(r"(?ms)^```python\n(.*?)^```", PAGE)
    idioms = re.findall(r"(?m)^\| `.* \| `(.*)` \|$", PAGE)
    assert len(recipes) >= 4 and len(idioms) >= 20
    idioms = [
        line if re.match(r"[\w.]+ = |for ", line) else f"_{at} = {line}"
        for at, line in enumerate(idioms)
    ]
    # A bare call of what returns None is the only way that mypy allows it.
    gives_none = r"^_\d+ = (?=.*\.(append|remove|replace|insert_\w+|save|rewrite)\()"
    idioms = [re.sub(gives_none, "", line) for line in idioms]
    write(tmp_path, files | {"jobs.py": "\n".join([*recipes, *idioms])})
    assert (
        run("generate", "journal.dtd", "--out", "journal", cwd=tmp_path).returncode == 0
    )
    subprocess.run([sys.executable, "jobs.py"], cwd=tmp_path, check=True)
    assert mypy("jobs.py", cwd=tmp_path) == ""
    assert pyright("jobs.py", cwd=tmp_path) == []
