"""A folder of markdown notes as a memory store. By itself it screens nothing."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path

from memsieve.adapters.markdown import Section, Unreadable, split_markdown
from memsieve.adapters.markdown_files import read_text
from memsieve.errors import InputError
from memsieve.gate.ownership import read_principal
from memsieve.wrappers.markdown import editing
from memsieve.wrappers.markdown.index import Index

MAX_QUERY = 20_000

File = str | os.PathLike[str]
Owner = Mapping[str, str] | str


class Folder:
    def __init__(self, root: File) -> None:
        self.root = Path(root).expanduser().resolve()
        if not self.root.is_dir():
            raise InputError(f"{root} is not a folder; pass the folder that holds the notes")
        self.index = Index(self.root)

    def search(self, query: str, top_k: int = 10) -> list[Section]:
        """The sections that match any word of the query, best first."""
        if not isinstance(query, str) or len(query) > MAX_QUERY:
            raise InputError(f"the query must be a string of at most {MAX_QUERY:,} characters")
        if not isinstance(top_k, int) or top_k < 1:
            raise InputError("top_k must be a whole number, at least 1")
        return self.index.search(query, top_k)

    def get(self, section_id: str) -> Section | None:
        return next(iter(self.index.get([section_id])), None)

    def get_all(self) -> list[Section]:
        return self.index.sections()

    def unreadable(self) -> list[Unreadable]:
        """The files that no read covers, each with the cause."""
        self.index.refresh()
        return self.index.problems()

    def add(
        self, text: str, *, file: File | None = None, owner: Owner | None = None
    ) -> Section | None:
        """Append one list item, to `MEMORY.md` or to the owner's own. `None` if it was held."""
        with self.index.lock, editing.exclusively(self.root):
            section, content = self.plan(text, file, owner)
            editing.save(self.root / section.path, content)
        return section

    def plan(self, text: str, file: File | None, owner: Owner | None) -> editing.Addition:
        """What `add` would write."""
        named = {} if owner is None else read_principal(owner)
        if any(len(ids) > 1 for ids in named.values()):
            raise InputError('name one owner for the new memory, such as owner="dana"')
        one = {key: min(ids) for key, ids in named.items()}
        path = editing.note_path(self.root, file or editing.default_note(one))
        return editing.plan_addition(self.root, path, text, one)

    def delete(self, section_id: str) -> bool:
        """Remove a section's lines from its file. `False` if there is no such section."""
        with self.index.lock, editing.exclusively(self.root):
            if not (known := self.get(section_id)):
                return False
            file = self.root / known.path
            content = read_text(file)
            sections = split_markdown(content, known.path)
            for at, section in enumerate(sections):
                if section.id == section_id:
                    editing.save(file, editing.without(content, section, sections[at + 1 :]))
                    return True
        return False

    async def asearch(self, query: str, top_k: int = 10) -> list[Section]:
        return await asyncio.to_thread(self.search, query, top_k)

    async def aget(self, section_id: str) -> Section | None:
        return await asyncio.to_thread(self.get, section_id)

    async def aget_all(self) -> list[Section]:
        return await asyncio.to_thread(self.get_all)

    async def aadd(
        self, text: str, *, file: File | None = None, owner: Owner | None = None
    ) -> Section | None:
        return await asyncio.to_thread(self.add, text, file=file, owner=owner)

    async def adelete(self, section_id: str) -> bool:
        return await asyncio.to_thread(self.delete, section_id)
