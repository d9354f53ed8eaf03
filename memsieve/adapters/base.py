"""What an adapter is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from memsieve.errors import InputError
from memsieve.schema import Candidate, content_hash

Description = Candidate | Mapping[str, Any]


def id_from_text(text: str) -> str:
    """A stable id for a row that has none."""
    return f"text-{content_hash(text)[:16]}"


class Adapter(ABC):
    """Takes one backend's results apart into rows, and puts the rows that may stay back.

    An adapter is pure and imports no backend. By default a result is a list of rows.
    """

    backend: str

    def recognises(self, result: Any) -> bool:
        """Whether `result` is in one of this backend's shapes."""
        return False

    def split(self, result: Any) -> Sequence[Any]:
        """The rows of a result. An unknown shape raises `InputError`."""
        if not isinstance(result, list | tuple):
            raise self.unknown_shape(result)
        return result

    @abstractmethod
    def describe(self, row: Any) -> Description:
        """The row as a candidate's fields. Whatever else a model would see goes in `fields`.

        Leave out labels, owners and dates that `fields` or `metadata` hold under a usual key:
        the gate reads those. An exception here costs this row only.
        """

    def join(self, result: Any, rows: Sequence[Any | None]) -> Any:
        """A result like `result`, from one entry for each of its rows. `None` drops the row."""
        return [row for row in rows if row is not None]

    def rewrite(self, row: Any, text: str) -> Any | None:
        """A copy of the row with other text: labelled, or masked. `None` if it cannot be made."""
        return None

    def unknown_shape(self, result: object) -> InputError:
        kind = type(result).__name__
        return InputError(f"this {kind} is not a {self.backend} result of a known shape")


def _is_columns(result: Sequence[Any]) -> bool:
    """Whether it is one row, such as `(7, "Likes tea.")`, and not several."""
    return isinstance(result, tuple) and {str} < set(map(type, result))


class FunctionAdapter(Adapter):
    """A custom store, whose results are lists: all it needs is a function from row to candidate."""

    backend = "custom"

    def __init__(self, to_candidate: Callable[[Any], Description]) -> None:
        self.to_candidate = to_candidate

    def split(self, result: Any) -> Sequence[Any]:
        if result is None:
            return ()
        if not isinstance(result, list | tuple) or _is_columns(result):
            raise InputError(
                f"this {type(result).__name__} is not a list of rows; "
                'if a method returns one row, call it "read_one" in methods='
            )
        return result

    def join(self, result: Any, rows: Sequence[Any | None]) -> Any:
        kept = super().join(result, rows)
        return tuple(kept) if isinstance(result, tuple) else kept

    def describe(self, row: Any) -> Description:
        described = self.to_candidate(row)
        if isinstance(described, Candidate):
            described = described.model_dump(exclude_unset=True)
        # The caller gets the whole row back, so all of it is screened.
        whole_row = {"row": row, **(described.get("fields") or {})}
        return {"source_backend": self.backend, **described, "fields": whole_row}
