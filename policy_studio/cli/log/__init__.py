"""The `log` commands: reading the log, and what people add to it."""

import click

from policy_studio.cli.log import reading, recovering, writing


@click.group(
    commands=[
        reading.list_,
        reading.status,
        reading.show,
        reading.sample,
        reading.checkpoint,
        writing.submit,
        writing.approve,
        writing.override,
        writing.erase,
        recovering.new_key,
        recovering.resume,
    ]
)
def log() -> None:
    """Read the log, or add an approval, an override or an erasure.

    Example: policy-studio log list expenses.log --answer Unknown
    """
