"""The command line. A command's module is imported only when that command runs."""

from __future__ import annotations

import io
import sys
from importlib import import_module

import click

from ..errors import DtdbindError
from ..runtime.base.compiled import OBSTACLE
from ..runtime.base.errors import XmlError
from .common import Status, complain

# `--help` lists these summaries, since importing every command would take too long.
_COMMANDS = {
    "generate": "Write typed Python packages from DTDs.",
    "verify": "Run mypy --strict and the generated tests.",
    "validate": "Report every problem in XML files.",
    "diff": "List what a DTD change does to documents and code.",
    "drift": "Sum up how real files depart from a DTD, most frequent first.",
    "export": "Write XML files to one Parquet dataset per element.",
    "convert": "Turn XML into JSON or JSON Lines, or those into XML.",
}
_READER = f"plain Python: {OBSTACLE}" if OBSTACLE else "compiled core"


class _Commands(click.Group):
    """Imports only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def format_commands(
        self, ctx: click.Context, formatter: click.HelpFormatter
    ) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = ".generate" if cmd_name == "verify" else f".{cmd_name}"
        command: click.Command = getattr(import_module(module, __name__), cmd_name)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(
    package_name="dtdbind",
    message=f"%(prog)s, version %(version)s ({_READER.replace('%', '%%')})",
    help="Show the version, and whether the compiled core is in use.",
)
def dtdbind() -> None:
    """Turn an XML DTD into a typed Python package, and keep it right.

    Exit status: 0 fine; 1 findings; 2 could not do the job.
    """


def _run() -> int:
    try:
        return int(dtdbind(prog_name="dtdbind", standalone_mode=False) or Status.FINE)
    except click.ClickException as error:
        error.show()
    except click.Abort:
        complain("interrupted")
        return Status.INTERRUPTED
    except (DtdbindError, XmlError) as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename or 'dtdbind'}: {error.strerror or error}")
    except MemoryError:
        complain("out of memory")
    return Status.FAILED


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Names need not fit the locale.
            stream.reconfigure(errors="backslashreplace")
    sys.exit(_run())
