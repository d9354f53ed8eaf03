"""Words by their gist, for the comparisons that look past how a sentence is put."""

from collections.abc import Iterable

from memsieve.signals.conflicts import lexicon as known

_file = known.load("gists")
_DERIVING = ("iti", "ness", "anc", "enc", "ant", "ent", "ial", "al", "iv", "ibl", "ur")


def _root(term: str) -> str:
    root = known.root_of(term)
    for ending in _DERIVING if root.endswith(_DERIVING) else ():
        if root.endswith(ending) and len(root) > len(ending) + 4:
            return root.removesuffix(ending)
    return root


_GROUPS = {
    _root(known.term_of(word)): _root(known.term_of(group.partition("/")[0]))
    for name in ("makers", "relations", "quantities", "related")
    for group in _file[name].split()
    for word in group.split("/")
}


def find_gist(term: str) -> str:
    root = _root(term)
    return _GROUPS.get(root, root)


gist_of = known.Memo(find_gist).__getitem__


def gists_of(terms: Iterable[str]) -> frozenset[str]:
    return frozenset(map(gist_of, terms))


def gist_set(words: str) -> frozenset[str]:
    """The gists of a list in the lexicon."""
    return gists_of(known.term_set(words.replace("/", " ")))


MAKERS, QUANTITIES = gist_set(_file["makers"]), gist_set(_file["quantities"])
RELATIONS = MAKERS | gist_set(_file["relations"])
EMPTY, TIMES = gist_set(_file["empty"]), gist_set(_file["times"])
CLASSES = (gist_set(_file["classes"]) | gists_of(known.CLASSES)) - RELATIONS - QUANTITIES
