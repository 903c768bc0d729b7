"""The faults that have a message for the user: those of the input, and a proof of ours that was rejected."""


class InputError(Exception):
    """The input or the call is unusable. The message names the place and the cause."""

    line: int = 0  # This is the line of the policy's text that is at fault, if one is.


class LimitError(InputError):
    """The work is past one of the limits in `limits.py`."""


class NeedsErased(Exception):
    """A proof cannot do without a record or a selection that was erased."""


class CheckFailed(Exception):
    """The checker rejected one of our own proofs. That is our fault, and its answer is never shown or logged."""

    def __init__(self, question: str, problem: str) -> None:
        super().__init__(question, problem)
        self.question, self.problem = question, problem

    def __str__(self) -> str:
        return (
            f"No answer is given to “{self.question}”, because the independent checker rejected its proof. "
            f"{self.problem} "
            "This is a fault in Policy Studio. Please report it, with the policy and the question."
        )
