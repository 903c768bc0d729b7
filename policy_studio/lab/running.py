"""Run the experiments that were asked for, and write one report of them."""

from __future__ import annotations

import json
import platform
import time
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Final

from policy_studio import __version__
from policy_studio.actions.destinations import Output, check_destination, json_object, pdf_title
from policy_studio.actions.lab import LabReport, LabRequest, ProgressBars
from policy_studio.evidence.files import replacing
from policy_studio.lab.cnf import experiment as cnf
from policy_studio.lab.figures import Results, results_json
from policy_studio.lab.metering import Meter
from policy_studio.lab.proofs import experiment as proofs
from policy_studio.lab.proofs.generator import generate
from policy_studio.lab.proofs.questions import DataSet, from_files
from policy_studio.lab.report import on_cnf, on_proofs
from policy_studio.lab.report.blocks import Block, Paragraph, ResultTable, SectionHeading
from policy_studio.lab.report.pdf import TITLE, pdf
from policy_studio.logic.errors import InputError

_GENERATED: Final = (1_800, 900)
_QUICK_GENERATED: Final = (180, 54)
_REPORT: Final = Output("a lab report", (".pdf",), lambda path: pdf_title(path) == TITLE)
_FIGURES: Final = Output("the lab's figures", (".json",), lambda path: "Policy Studio" in json_object(path)["versions"])


def run(request: LabRequest, bars: ProgressBars) -> LabReport:
    """Run the experiments and return their report.

    It is written again after each stage, so that a run that is cut short keeps what it has found.
    """
    start = time.process_time()
    for on_data, on_cases in _stages(request, bars):
        libraries = ["scikit-learn", "z3-solver"]
        if on_cases and on_cases.networks:
            libraries.append("torch")
        versions = {"Policy Studio": __version__, "Python": platform.python_version()}
        versions |= {library: version(library) for library in libraries}
        seconds, problems = time.process_time() - start, list(_problems(on_data, on_cases))
        results = Results(request.quick, versions, seconds, on_data, on_cases, list(request.notes), problems)
        report = _write(results, request.out / request.name)
    return report


def _stages(
    request: LabRequest, bars: ProgressBars
) -> Iterator[tuple[list[proofs.ProofFindings], cnf.EntailmentFindings | None]]:
    """Yield the findings so far, on proofs and on entailment, after each stage."""
    data_sets = list(_data_sets(request)) if request.proofs else []
    _prepare(request)
    on_data = []
    for number, data in enumerate(data_sets, 1):
        with bars(f"Proofs, data set {number} of {len(data_sets)}") as progress:
            on_data.append(proofs.examine(data, Meter(progress, proofs.work_of(data))))
        yield on_data, None
    if request.cnf:
        for on_cases in cnf.examine(cnf.QUICK if request.quick else cnf.FULL, request.hidden_units, bars):
            yield on_data, on_cases


def _data_sets(request: LabRequest) -> Iterator[DataSet]:
    train_size, test_size = _QUICK_GENERATED if request.quick else _GENERATED
    yield generate(train_size, test_size)
    if request.files:
        yield from_files(*request.files, request.train_size, test_size if request.quick else None)


def _prepare(request: LabRequest) -> None:
    """Make the folder and check both files' places before the long work, so that none of it is lost."""
    folder = request.out
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"The report cannot be written in {folder}: {cause}. Choose another folder.") from None
    for output in (_FIGURES, _REPORT):
        check_destination((folder / request.name).with_suffix(output.suffixes[0]), output, request.files or ())


def _problems(on_data: Sequence[proofs.ProofFindings], on_cases: cnf.EntailmentFindings | None) -> Iterator[str]:
    """Yield a sentence for each fault of the product that the findings show."""
    for findings in on_data:
        for name, found in findings.corruption.items():
            if count := found.accepted_with_wrong_answer:
                yield f"The checker accepted {count:,} {name} proofs with a wrong answer, on {findings.name}."
    if on_cases:
        for name, labelled in on_cases.labelling.items():
            if count := labelled.cases - labelled.confirmed_by_table:
                yield f"The solver and the truth table disagree on {count:,} cases of the set “{name}”."
        for row in on_cases.theorem_counts:
            if row.theorems_by_solver != row.theorems_by_table:
                yield f"The solver and the truth table count different theorems among the {row.axioms}-axiom cases."


def _write(results: Results, stem: Path) -> LabReport:
    """Write the figures and the PDF, and return what the command prints."""
    figures, report = stem.with_suffix(".json"), stem.with_suffix(".pdf")
    data = results_json(results, report)
    with replacing(figures) as draft:
        draft.write_text(json.dumps(data, indent=2) + "\n", encoding="utf-8")
    summary, sections = list(_summary(results)), list(_sections(results))
    with replacing(report) as draft:
        draft.write_bytes(pdf([*summary, *sections]))
    lines = []
    for block in sections:
        if isinstance(block, ResultTable):
            lines += [*block.lines(), ""]
        elif isinstance(block, SectionHeading):
            lines += [f"== {block.text}", ""]
    paragraphs = [
        *(paragraph.text for paragraph in summary),
        f"The report is {report}, and its figures are in {figures}.",
    ]
    return LabReport(data, lines, paragraphs, sound=not results.problems)


def _summary(results: Results) -> Iterator[Paragraph]:
    yield from (Paragraph(f"Problem: {problem}") for problem in results.problems)
    if results.quick:
        yield Paragraph("This is a quick run on small samples. Its figures are rough, and not those of the full run.")
    yield from map(on_proofs.summary, results.proofs)
    if results.cnf:
        yield on_cnf.summary(results.cnf)
    yield from map(Paragraph, results.notes)
    versions = ", ".join(f"{name} {number}" for name, number in results.versions.items())
    yield Paragraph(
        f"No learned model takes part in any real decision. This run took {results.cpu_seconds:,.0f} CPU seconds, "
        f"with {versions}."
    )


def _sections(results: Results) -> Iterator[Block]:
    if results.proofs:
        yield from on_proofs.section(results.proofs)
    if results.cnf:
        yield from on_cnf.section(results.cnf)
