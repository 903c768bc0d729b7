"""The `policy-studio` command: its subcommands, and the exit status that each kind of fault gives."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Final

import click

from policy_studio import __version__
from policy_studio.cli.common import FOUND, UNUSABLE, WindowOpener, fault_json, print_json, print_lines
from policy_studio.language.diagnostics import PolicyError
from policy_studio.logic.errors import CheckFailed, InputError

# They are in the order of the help. Each is in the module of its name, which is imported only when it is run, so that
# `ask` does not pay for the log or the reports.
COMMANDS: Final = (
    "demo",
    "lint",
    "ask",
    "test",
    "review",
    "analyze",
    "compare",
    "decide",
    "verify",
    "replay",
    "export",
    "notice",
    "log",
)


class _Program(click.Group):
    """A group that imports each command when it is needed, and takes a file's name as a call to open the window."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS, *self.commands]  # `__main__` adds the lab's.

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return self.commands.get(cmd_name)
        command: click.Command = getattr(importlib.import_module(f"policy_studio.cli.{cmd_name}"), cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.list_commands(ctx) and (Path(args[0]).exists() or Path(args[0]).suffix):
            return "open", _open, args
        return super().resolve_command(ctx, args)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.pass_obj
def _open(open_window: WindowOpener, file: Path) -> int:
    """Open the window on a policy, a log or a report."""
    return open_window(file)


@click.group(cls=_Program, invoke_without_command=True, subcommand_metavar="[FILE | COMMAND [ARGS]...]")
@click.version_option(__version__, prog_name="Policy Studio")
@click.pass_context
def program(context: click.Context) -> int:
    """Write policies in controlled English, decide cases with checked proofs, and audit every decision.

    With no command it opens the window, on FILE if one is given.

    Exit status: 0 done, whatever the answer; 1 a check found something; 2 the input or the call is unusable.
    """
    open_window: WindowOpener = context.obj
    return open_window(None) if context.invoked_subcommand is None else 0


def run(open_window: WindowOpener, arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status.

    A fault gives no traceback, and with --json is a JSON object.
    """
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")  # A console may lack our symbols, or a user's alphabet.
    try:
        return int(program.main(list(arguments), "policy-studio", standalone_mode=False, obj=open_window) or 0)
    except click.ClickException as error:
        return _report(error.format_message(), UNUSABLE, arguments, error=error)
    except (click.Abort, KeyboardInterrupt):
        return _report("Interrupted.", UNUSABLE, arguments)
    except InputError as error:
        return _report(str(error), UNUSABLE, arguments, error=error)
    except CheckFailed as error:
        return _report(str(error), FOUND, arguments)
    except Exception as error:
        from policy_studio.workers.messages import failure_of

        failure = failure_of(error)
        if failure.cause == "fault" and os.environ.get("POLICY_STUDIO_DEBUG"):
            raise
        return _report(failure.message, UNUSABLE, arguments)


def _report(message: str, status: int, arguments: Sequence[str], *, error: Exception | None = None) -> int:
    """Print a fault, and return `status`."""
    print_lines(_fault_lines(message, error), err=True)
    if "--json" in arguments:
        print_json(_fault_json(message, error))
    return status


def _fault_lines(message: str, error: Exception | None) -> list[str]:
    """Return the lines that report a fault.

    They are laid out here, since a line break inside a message may be a user's, and click would print it raw.
    """
    if isinstance(error, PolicyError):
        return [str(PolicyError([one], error.source)) for one in error.problems if one.severity == "error"]
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        return message.splitlines()
    if isinstance(error, click.UsageError) and error.ctx:
        hint = f"Try '{error.ctx.command_path} --help' for help."
        return [*error.ctx.get_usage().splitlines(), hint, "", f"Error: {message}"]
    return [message]


def _fault_json(message: str, error: Exception | None) -> dict[str, object]:
    if isinstance(error, PolicyError):
        return {"error": message, "source": error.source, "problems": [one.as_json() for one in error.problems]}
    return fault_json(message)
