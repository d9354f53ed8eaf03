"""Whose a LangGraph namespace is. It may be declared, and is otherwise read by convention."""

import functools
import re
from collections.abc import Sequence
from itertools import pairwise

from memsieve.errors import InputError

Namespace = tuple[str, ...]

# The label after one of these is a user, whatever it looks like.
_PEOPLE = frozenset("user users customer customers member members".split())
# What is kept about a person. The label beside one of these says who.
_PERSONAL = frozenset(
    "memory memories profile profiles preference preferences prefs facts episodes episodic "
    "semantic procedural triples notes todo todos instructions history chat chats conversation "
    "conversations threads messages summaries reflections filesystem".split()
)
# What memories are filed by. These are nobody's name, and say nothing of the label beside them.
_TOPICS = frozenset(
    "work personal private home family friends health food travel finance hobbies goals habits "
    "events tasks contacts relationships interests settings feedback archive recent misc".split()
)
# Nobody's name. One of these, where a name could stand, marks a namespace as shared.
_SHARED = frozenset(
    "shared global public common general default all everyone system app org orgs organization "
    "organisation company team teams project projects workspace agent agents assistant docs "
    "documents documentation kb knowledge faq faqs policies handbook wiki catalog products".split()
)
_NAMED_USER = re.compile(r"user[-_:|]\w.*|user\d+|[^@\s]+@[^@\s]+", re.IGNORECASE)
_OPAQUE_ID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def _is_made_of(vocabulary: frozenset[str], label: str) -> bool:
    return vocabulary.issuperset(re.split(r"[-_ ]", label.lower()))


_IS_PERSONAL = functools.partial(
    _is_made_of, _PERSONAL | _PEOPLE | {"long", "term", "info", "data"}
)
_IS_NOBODY = functools.partial(_is_made_of, _PERSONAL | _PEOPLE | _SHARED | {"base"})


@functools.lru_cache(maxsize=4096)
def _user_in(namespace: Namespace) -> str | None:
    for word, label in pairwise(namespace):
        if word.lower() in _PEOPLE and not _IS_PERSONAL(label):
            return label
    namespace = tuple(label for label in namespace if label.lower() not in _TOPICS)
    names = [it for it in namespace if not _IS_PERSONAL(it) and not _IS_NOBODY(it)]
    if named := next(filter(_NAMED_USER.fullmatch, names), None):
        return named
    # A name straight after a shared word is that team's or that project's.
    after = {label: word.lower() for word, label in pairwise(namespace)}
    names = [name for name in names if after.get(name) not in _SHARED]
    for at, label in enumerate(namespace):
        if _IS_PERSONAL(label):
            beside = (*namespace[at + 1 : at + 2], *namespace[max(at - 1, 0) : at])
            if found := next((it for it in beside if it in names), None):
                return found
    return next(filter(_OPAQUE_ID.fullmatch, names), None)


def usual_user(namespace: Namespace, key: str) -> str | None:
    """The user in the usual layouts, such as `("memories", "dana")` and `("dana", "memories")`."""
    keyed_by_user = bool(namespace) and namespace[-1].lower() in ("users", "customers")
    return _user_in(namespace) or (key if keyed_by_user else None)


class Layouts:
    """Declared namespaces, such as `("memories", "{org}", "{user_id}")`. `"*"` is any label."""

    def __init__(self, layouts: Sequence[Sequence[str]]) -> None:
        if not all(isinstance(it, list | tuple) and it for it in layouts):
            raise InputError('namespaces= is a list of tuples, such as [("memories", "{user_id}")]')
        self.layouts = [[(label, _PLACEHOLDER.fullmatch(label)) for label in it] for it in layouts]

    def owner(self, namespace: Namespace, key: str) -> dict[str, str]:
        """By the first layout that begins the item's path. An item that fits none is shared."""
        path = (*namespace, key)
        for layout in self.layouts:
            pairs = list(zip(layout, path, strict=False))
            if len(layout) <= len(path) and all(
                slot or label in ("*", given) for (label, slot), given in pairs
            ):
                return {slot[1]: given for (_, slot), given in pairs if slot}
        return {}
