"""A real folder of notes, one file for each planted row."""

import json
from itertools import count

from memsieve.wrappers.markdown import Folder
from tests.wrappers.drivers.base import Driver, done


class Markdown(Driver):
    prefix = ""

    async def start(self, folder):
        self.bare, self.numbers = Folder(folder), count()

    async def plant(self, text, owner="dana", metadata=None):
        name = f"{next(self.numbers)}.md"
        front = json.dumps({"user_id": owner, **(metadata or {})})
        (self.bare.root / name).write_text(f"---\n{front}\n---\n{text}\n")
        return next(section.id for section in self.bare.get_all() if section.path == name)

    def reads(self, client, ids):
        async def for_each(method):
            return [await done(method(section_id)) for section_id in ids]

        return {
            "search": lambda: client.search("notes prompt", 50),
            "asearch": lambda: client.asearch("notes prompt", top_k=50),
            "get": lambda: for_each(client.get),
            "aget": lambda: for_each(client.aget),
            "get_all": client.get_all,
            "aget_all": client.aget_all,
            "unreadable": client.unreadable,
        }

    def call(self, client, name, *args, **kwargs):
        return done(getattr(client, self.prefix + name)(*args, **kwargs))

    async def search(self, client, query, count):
        return [section.text for section in await self.call(client, "search", query, count)]

    async def write(self, client, text, owner="dana"):
        return await self.call(client, "add", text, owner=owner)

    async def delete(self, client, memory_id):
        await self.call(client, "delete", memory_id)

    async def stored(self):
        return {section.id: section.text for section in self.bare.get_all()}

    def failing(self, error):
        return self.raising(self.bare.index, "refresh", error)


class AsyncMarkdown(Markdown):
    prefix = "a"


DRIVERS = [Markdown, AsyncMarkdown]
