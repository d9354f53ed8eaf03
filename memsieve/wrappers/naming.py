"""Names for stores, as `Backend.identify` gives them."""

import uuid
import weakref
from urllib.parse import urlsplit

_names: dict[int, str] = {}


def object_name(store: object) -> str:
    """The same for the same object, and never another's. It ends with the object."""
    if id(store) not in _names:
        weakref.finalize(store, _names.pop, id(store), None)
    return _names.setdefault(id(store), f"{type(store).__name__}:{uuid.uuid4().hex[:12]}")


def address_name(address: str) -> str:
    """A host or URL without its credentials."""
    parts = urlsplit(address if "://" in address else f"//{address}")
    return parts.netloc.rpartition("@")[2] + parts.path
