"""Everything that one audit reads: paths, live stores, and results already in memory."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from memsieve.adapters import Adapter
from memsieve.errors import InputError
from memsieve.offline.readers.chunks import CHUNK_BYTES, Chunk, Origin, chunked
from memsieve.offline.readers.files import FileReader, data_files_in

_USUAL_SIZE = 200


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
            yield from _in_memory(source, name)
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
        if (folder := Path(name)).is_dir():
            skipped = sorted({*data_files_in(folder)} - {*self.reader.dumps_in(folder)})
            if skipped:
                more = f" and {len(skipped) - 1:,} more" if skipped[1:] else ""
                self.notices.append(f"Not read: {skipped[0]}{more}. To audit one, name it.")

    def _live(self, client: object, name: str) -> Iterator[Chunk]:
        from memsieve.wrappers import stored_rows

        adapter, stored = stored_rows(client, self.owner)
        return _in_memory(stored, name, adapter)


def _in_memory(
    rows: Iterable[object], name: str, adapter: Adapter | None = None
) -> Iterator[Chunk]:
    sized = ((number, row, _USUAL_SIZE) for number, row in enumerate(rows, 1))
    return chunked(Origin(name, "row"), sized, lambda: 0, adapter)


def _name(source: object) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return f"<{source.__class__.__name__}>"
