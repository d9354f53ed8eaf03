"""Everything that one audit reads: paths, live stores, and results already in memory."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from memsieve.errors import InputError
from memsieve.offline.readers.chunks import CHUNK_BYTES, ROW_BYTES, Chunk, Origin, chunked
from memsieve.offline.readers.files import FileReader, dumps_in


class Sources:
    def __init__(
        self, sources: Sequence[object], reader: FileReader, owner: Mapping[str, str] | None
    ) -> None:
        if not sources:
            raise InputError("an audit needs a path, a live store or a result")
        self.sources = sources
        self.reader = reader
        self.owner = owner
        self.names = [_name(source) for source in sources]
        self.are_paths = all(isinstance(source, str | os.PathLike) for source in sources)
        self.done = 0.0
        """How much has been read, from 0 to 1."""
        self.files: set[str] = set()
        """The dumps read so far, as opposed to live stores, which are always read whole."""
        self.notices: list[str] = []

    def __iter__(self) -> Iterator[Chunk]:
        for at, (source, name) in enumerate(zip(self.sources, self.names, strict=True)):
            for chunk in self._read(source, name):
                self.done = max(self.done, (at + chunk.done) / len(self.sources))
                yield chunk

    def _read(self, source: object, name: str) -> Iterator[Chunk]:
        if not isinstance(source, str | os.PathLike | list | dict):
            yield from self._live(source, name)
        elif self.owner is not None:
            raise InputError("owner= narrows a live store; a dump is always audited whole")
        elif isinstance(source, list):
            self.files.add(name)
            rows = ((number, row, ROW_BYTES) for number, row in enumerate(source, 1))
            yield from chunked(Origin(name, "row"), rows, lambda: 0)
        elif isinstance(source, dict):
            self.files.add(name)
            yield Chunk(Origin(name, "row"), [1], [source], CHUNK_BYTES, 1, counts_rows=True)
        else:
            yield from self._path(name)

    def _path(self, name: str) -> Iterator[Chunk]:
        for chunk in self.reader.read(name):
            if not chunk.origin.file.endswith((".db", ".sqlite3")):
                self.files.add(chunk.origin.file)
            yield chunk
        dumps = dumps_in(Path(name)) if Path(name).is_dir() else []
        if skipped := [path for path in dumps if path.as_posix() not in self.files]:
            self.notices.append(
                f"The JSON and CSV files in {name} were not read. To audit one, name it: "
                f"{skipped[0].as_posix()}"
            )

    def _live(self, client: object, name: str) -> Iterator[Chunk]:
        from memsieve.wrappers import stored_rows

        adapter, stored = stored_rows(client, self.owner)
        rows = ((number, row, ROW_BYTES) for number, row in enumerate(stored, 1))
        return chunked(Origin(name, "row"), rows, lambda: 0, adapter)


def _name(source: object) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return f"<{source.__class__.__name__}>"
