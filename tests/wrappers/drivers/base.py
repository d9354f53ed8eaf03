"""What the contract suite needs to know about a backend. Each module here lists its DRIVERS."""

import inspect
from unittest.mock import patch


async def done(result):
    """The result of a call, whether the client is sync or async."""
    return await result if inspect.isawaitable(result) else result


def names_of(table, kind, prefix=""):
    """The dotted names of one kind in a method table."""
    found = set()
    for name, method in table.items():
        if method.table is not None:
            found |= names_of(method.table, kind, f"{prefix}{name}.")
        elif method.kind == kind:
            found.add(prefix + name)
    return found


class Driver:
    """One empty store. `client` is the bare client or a wrapped one; all methods are coroutines."""

    bare = None
    lacks = frozenset()
    """What the backend does not have: "metadata", "writes", "deletes", "top_k" or "listing"."""

    async def start(self, folder):
        """Set `self.bare`."""

    async def stop(self):
        pass

    async def plant(self, text, owner="dana", metadata=None):
        """Store a row around the wrapper, and give its id."""
        raise NotImplementedError

    def reads(self, client, ids):
        """For every read in the method table, a function that calls it so as to reach all rows.

        It may give an awaitable. Pagers and streams must be run to their end.
        """
        raise NotImplementedError

    async def search(self, client, query, count):
        """The texts of the best `count` rows, of any owner."""
        raise NotImplementedError

    def recall_options(self):
        """What `memsieve.recall` needs besides the query, to find Dana's rows."""
        return {}

    async def write(self, client, text, owner="dana"):
        raise NotImplementedError

    async def delete(self, client, memory_id):
        raise NotImplementedError

    async def stored(self):
        """Every stored text, by id."""
        raise NotImplementedError

    def failing(self, error):
        """A context in which the backend raises `error` on every search and write."""
        raise NotImplementedError

    @staticmethod
    def raising(target, names, error):
        def fail(*args, **kwargs):
            raise error

        return patch.multiple(target, **dict.fromkeys(names.split(), fail))
