"""`dtdbind --help`, which must start quickly."""

import os

from support import run


def test_the_help_sums_up_each_command_without_importing_it(tmp_path):
    tracing = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = run("--help", cwd=tmp_path, env=tracing, check=True)
    assert "dtdbind.cli" in done.stderr and "dtdbind.tools" not in done.stderr
    lines = done.stdout.partition("Commands:\n")[2].splitlines()
    assert len(lines) == 7
    for command, summary in (line.split(maxsplit=1) for line in lines):
        assert summary in run(command, "--help", cwd=tmp_path, check=True).stdout
