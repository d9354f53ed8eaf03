"""Markdown: a `Path` to a folder of notes becomes a governed `Folder`."""

import functools
import logging
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any

from memsieve.adapters.markdown import MARKDOWN, Unreadable
from memsieve.gate.ownership import read_principal
from memsieve.ledger import Held
from memsieve.schema import content_hash
from memsieve.wrappers import reads, settling, writes
from memsieve.wrappers.backend import BYPASS, NEUTRAL, Backend, Owner, each, read, write
from memsieve.wrappers.call import Call, Session
from memsieve.wrappers.governor import Governor
from memsieve.wrappers.markdown.folder import Folder
from memsieve.wrappers.proxy import Governed

__all__ = ["Folder", "backend_for"]

logger = logging.getLogger("memsieve")


def _backend(call: Call) -> Markdown:
    backend = call.governor.backend
    assert isinstance(backend, Markdown)
    return backend


async def _search(call: Call) -> Any:
    found = await reads.top_k(call, "top_k", call.get("top_k"))
    await _backend(call).warn(call)
    return found


async def _get(call: Call) -> Any:
    found = await reads.plain(call)
    await _backend(call).warn(call)
    return found


async def _unreadable(call: Call) -> list[Unreadable]:
    return [_safely_named(call, problem) for problem in await call.forward()]


def _safely_named(session: Session, problem: Unreadable) -> Unreadable:
    """The file's name is needed to mend it, but a name can carry an instruction too."""
    if all(finding.kind == "noise" for finding in session.governor.gate.screen(problem.path)):
        return problem
    return problem._replace(path=f"handle-{content_hash(problem.path)[:16]}")


async def _add(call: Call) -> Any:
    folder, given = _backend(call).folder, call.arguments
    file, owner = given.get("file"), given.get("owner")
    if owner is None and call.principal and not (file and (folder.root / file).exists()):
        owner = call.principal
    if call.outcome:
        planned = call.outcome[0]
    else:
        planned = (await call.ledger(folder.plan, call.get("text"), file, owner)).section
    batch = writes.screen_writes(call, [planned])
    later = {"text": planned.text, "file": planned.path, "owner": _plain(owner)}
    if not all(await writes.hold(call, batch, lambda _: writes.delivery("add", later))):
        return None
    async with writes.recording(call, ids=[planned.id]) as change:
        section = await call.forward(owner=owner)
        change.stored += call.judge_alone(call.assess([section]))
    return section


def _plain(owner: Any) -> Any:
    return {key: [*ids] for key, ids in read_principal(owner).items()} if owner else None


async def _delete(call: Call) -> Any:
    return await writes.delete(call, [call.get("section_id")])


class Markdown(Backend):
    """Files are read and written through `session.ledger`, which keeps them off the event loop."""

    adapter = MARKDOWN
    table = {  # noqa: RUF012
        **each("search asearch", read(_search)),
        **each("get aget get_all aget_all", read(_get)),
        "unreadable": read(_unreadable),
        **each("add aadd", write(_add)),
        **each("delete adelete", write(_delete)),
        "root": NEUTRAL,
        **each("index plan", BYPASS),
    }
    retains = (
        "Notes that cannot be read or whose front matter does not name the owner, and any copy in "
        "version control, a trash folder or a backup."
    )

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self._warned: set[Unreadable] = set()

    def identify(self, client: Any) -> str:
        return f"markdown:{self.folder.root}"

    def wrap(self, governor: Governor) -> Any:
        return Governed(self.folder, governor, self.table)

    async def warn(self, session: Session) -> None:
        """Log each file that was left out, once."""
        problems = await session.ledger(self.folder.index.problems)
        for problem in problems:
            if problem not in self._warned:
                logger.warning("note %r was left out: %s", *_safely_named(session, problem))
        self._warned = set(problems)

    async def fetch(self, session: Session, ids: Sequence[str]) -> Sequence[Any]:
        return await session.ledger(self.folder.index.get, ids)

    async def scan(self, session: Session, owner: Owner) -> AsyncIterator[Sequence[Any]]:
        sections = await session.ledger(self.folder.get_all)
        await self.warn(session)
        if owner:
            batch = zip(sections, session.assess(sections), strict=True)
            yield [section for section, memory in batch if settling.owns(owner, memory)]
        else:
            yield [*sections, *self.folder.index.problems()]

    async def remove(self, session: Session, owner: Owner, ids: Sequence[str]) -> None:
        """Front matter names the owner, so the whole file is theirs."""
        for path in {section.path for section in await self.fetch(session, ids)}:
            (self.folder.root / path).unlink(missing_ok=True)

    async def deliver(self, session: Session, held: Held) -> Sequence[Any]:
        return [await session.ledger(self.folder.add, **held.delivery.arguments)]


# `recall(Path(...), query)` wraps the folder anew each time, and should not read it anew.
_folder_at = functools.lru_cache(maxsize=4)(Folder)


def backend_for(client: object) -> Backend | None:
    if isinstance(client, Path):
        client = _folder_at(client.expanduser().resolve()) if client.is_dir() else Folder(client)
    return Markdown(client) if isinstance(client, Folder) else None
