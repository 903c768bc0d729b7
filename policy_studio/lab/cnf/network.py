"""Train a one-layer recurrent network to guess whether a case is a theorem. Only this file needs PyTorch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import torch

from policy_studio.lab.cnf.formulas import SYMBOLS, Sequent
from policy_studio.lab.cnf.samples import SEED

BATCH: Final = 16
_READING_BATCH: Final = 2_048
_GRADIENT_NORM: Final = 1.0
_NUMBERS: Final = {symbol: number for number, symbol in enumerate(SYMBOLS)}


class Encoded:
    """Cases as one-hot rows, padded at the end."""

    def __init__(self, cases: Sequence[Sequent]) -> None:
        rows = [[_NUMBERS[symbol] for symbol in case.symbols()] for case in cases]
        width = max(map(len, rows))
        self.symbols = torch.eye(len(SYMBOLS))[torch.tensor([row + [0] * (width - len(row)) for row in rows])]
        self.ends = torch.tensor([len(row) - 1 for row in rows])

    def __len__(self) -> int:
        return len(self.ends)


class Network:
    """A recurrent layer with one linear output, and its optimiser."""

    def __init__(self, hidden_units: int) -> None:
        torch.set_num_threads(1)  # The matrices are too small to share out, and one thread repeats exactly.
        torch.manual_seed(SEED)
        self._recurrent = torch.nn.RNN(len(SYMBOLS), hidden_units, batch_first=True)
        self._output = torch.nn.Linear(hidden_units, 1)
        self._weights = [*self._recurrent.parameters(), *self._output.parameters()]
        self._optimiser = torch.optim.Adam(self._weights, fused=True)

    def train_epoch(self, cases: Encoded, labels: Sequence[bool]) -> None:
        targets = torch.tensor(labels, dtype=torch.float32)
        for batch in torch.randperm(len(cases)).split(BATCH):
            loss = torch.nn.functional.binary_cross_entropy_with_logits(self._scores(cases, batch), targets[batch])
            self._optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self._weights, _GRADIENT_NORM)
            self._optimiser.step()

    def guesses(self, cases: Encoded) -> list[bool]:
        with torch.inference_mode():
            batches = torch.arange(len(cases)).split(_READING_BATCH)
            return [score > 0 for batch in batches for score in self._scores(cases, batch).tolist()]

    def _scores(self, cases: Encoded, batch: torch.Tensor) -> torch.Tensor:
        """Return each case's logit, from the state at its last symbol, which no padding has touched."""
        states, _ = self._recurrent(cases.symbols[batch])
        scores: torch.Tensor = self._output(states[torch.arange(len(batch)), cases.ends[batch]])
        return scores.squeeze(1)
