"""Keys, and who their holders are. A key file holds only hashes, one JSON object a line."""

import os
import secrets
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from memsieve.errors import InputError
from memsieve.schema import Trust, content_hash
from memsieve.service.wire import Trimmed

Role = Literal["agent", "reviewer"]

KEY_PREFIX = "msv_"


class Caller(NamedTuple):
    owner: str | None
    """Whose memories it may reach. For a reviewer, the name that its verdicts carry."""
    trust: Trust
    """The most that it may claim for a memory."""
    role: Role = "agent"
    keyed: bool = False


class Key(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    owner: Annotated[Trimmed, Field(max_length=200)]
    role: Role
    trust: Trust
    revoked: bool = False

    @property
    def id(self) -> str:
        return self.sha256[:12]


def new_secret() -> str:
    return f"{KEY_PREFIX}{secrets.token_urlsafe(32)}"


class KeyFile:
    """Changes are appended, so none is lost to another, and a running server sees them at once."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._loaded: tuple[object, dict[str, Key]] = (None, {})

    def add(self, owner: str, *, role: Role = "agent", trust: Trust = "known") -> str:
        """Make a key. This is the only time that it can be seen."""
        if self.path.exists():
            self.live()  # Refuses to append to a file that holds something else.
        secret = new_secret()
        try:
            self._append(Key(sha256=content_hash(secret), owner=owner, role=role, trust=trust))
        except ValidationError as error:
            raise InputError(_first_problem(error)) from None
        return secret

    def revoke(self, key_id: str) -> None:
        key = next((key for key in self.live().values() if key.id == key_id), None)
        if key is None:
            raise InputError(f"{self.path} has no key with that id; `memsieve keys list` has them")
        self._append(key.model_copy(update={"revoked": True}))

    def caller(self, secret: str) -> Caller | None:
        # Looking up a hash tells a stopwatch nothing about any key.
        key = self.live().get(content_hash(secret))
        return Caller(key.owner, key.trust, key.role, keyed=True) if key else None

    def live(self) -> dict[str, Key]:
        """The keys that are not revoked, by hash."""
        try:
            stat = self.path.stat()
            version = (stat.st_ino, stat.st_mtime_ns, stat.st_size)
            if version != self._loaded[0]:
                self._loaded = (version, self._read())
        except OSError as error:
            raise InputError(f"cannot read the key file {self.path}: {error.strerror}") from error
        except UnicodeDecodeError:
            raise InputError(f"the key file {self.path} is not UTF-8") from None
        return self._loaded[1]

    def _read(self) -> dict[str, Key]:
        keys = []
        for number, line in enumerate(self.path.read_text("utf-8-sig").split("\n"), 1):
            try:
                keys += [Key.model_validate_json(line)] if line.strip() else []
            except ValidationError as error:
                raise InputError(f"{self.path}, line {number}: {_first_problem(error)}") from None
        revoked = {key.sha256 for key in keys if key.revoked}
        return {key.sha256: key for key in keys if key.sha256 not in revoked}

    def _append(self, key: Key) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch(0o600)
            with self.path.open("a+", encoding="utf-8") as file:
                file.seek(0)
                unfinished = file.read()[-1:] not in ("", "\n")
                file.write("\n" * unfinished + key.model_dump_json(exclude_defaults=True) + "\n")
        except OSError as error:
            raise InputError(f"cannot write the key file {self.path}: {error.strerror}") from error


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return ": ".join([*map(str, problem["loc"][:1]), problem["msg"]])
