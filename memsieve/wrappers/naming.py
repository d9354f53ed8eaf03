"""Names for stores, as `Backend.identify` gives them."""

import re
import uuid
import weakref
from urllib.parse import urlsplit

_names: dict[int, str] = {}


def object_name(store: object) -> str:
    """The same for the same object, and never another's. It ends with the object."""
    if id(store) not in _names:
        weakref.finalize(store, _names.pop, id(store), None)
    return _names.setdefault(id(store), unique_name(store))


def unique_name(store: object) -> str:
    return f"{type(store).__name__}:{uuid.uuid4().hex[:12]}"


def address_name(address: str) -> str:
    """A host, a URL or a `key=value` connection string, without its credentials."""
    if "://" not in address and "=" in address:
        return " ".join(re.findall(r"\b(?:host|port|dbname)=\S+", address))
    parts = urlsplit(address if "://" in address else f"//{address}")
    return parts.netloc.rpartition("@")[2] + parts.path
