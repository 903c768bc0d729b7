"""The jobs that run whenever the policy can be read: trying its examples, and reading its data."""

from __future__ import annotations

from policy_studio.actions.survey_data import DataSummary, summarise_data
from policy_studio.actions.test import TestReport, run_examples
from policy_studio.gui.jobs.inputs import Inputs


def examples(inputs: Inputs) -> TestReport:
    return run_examples(inputs.policy())


def data_summary(inputs: Inputs) -> DataSummary:
    return summarise_data(inputs.policy(), inputs.data, inputs.as_of or None)
