"""Typeset a report's blocks as a PDF."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Final

import typst

from policy_studio.lab.report.blocks import Block, Charts
from policy_studio.lab.report.charts import svg
from policy_studio.locations import resource

TITLE: Final = "Checked proofs and plausible guesses"


def pdf(blocks: Sequence[Block]) -> bytes:
    return typst.compile(
        Path(__file__).with_name("layout.typ").read_bytes(),
        font_paths=typst.Fonts(include_system_fonts=False, font_paths=[str(resource("fonts"))]),
        sys_inputs={"title": TITLE, "blocks": json.dumps(list(map(_data, blocks)))},
    )


def _data(block: Block) -> dict[str, object]:
    kind = {"kind": type(block).__name__}
    if isinstance(block, Charts):
        return kind | {"svg": svg(block), "text": "; ".join(chart.title for chart in block.charts)}
    return kind | asdict(block)
