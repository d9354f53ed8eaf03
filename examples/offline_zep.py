"""A stand-in for Zep's servers, so that the real SDKs run with no network and no account.

It keeps what it is sent, ranks by shared words, and "extracts" each message as a fact, word for
word. Its answers follow the SDKs' own models; no live server was there to compare them with.
"""

import json
import re
import uuid
from datetime import UTC, datetime

import httpx

URL = "http://127.0.0.1:9"
TEXT_KEYS = {
    **dict.fromkeys(["edges", "hyperedges", "facts"], "fact"),
    **dict.fromkeys(["episodes", "messages"], "content"),
    **dict.fromkeys(["nodes", "observations", "thread-summaries", "document-summaries"], "summary"),
}


def zep_client(server=None, *, sdk="cloud", asynchronous=False):
    """A real client of zep-cloud, or of zep-python with `sdk="community"`."""
    transport = httpx.MockTransport(server or Server())
    http = (httpx.AsyncClient if asynchronous else httpx.Client)(transport=transport)
    if sdk == "cloud":
        from zep_cloud import client
    else:
        from zep_python import client
    kind = client.AsyncZep if asynchronous else client.Zep
    return kind(api_key="offline", base_url=URL, httpx_client=http)


def uuid_of(kind, name):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{kind} {name}"))


class Server:
    """Each user has one graph and one thread, which is also the session of the user's name."""

    def __init__(self, *, extracts=True):
        self.extracts = extracts
        self.community = False
        self.users = {}
        self.items = {}
        self.requests = []

    def add_user(self, name):
        ids = {f"{kind}_uuid": uuid_of(kind, name) for kind in ("user", "graph", "thread")}
        return self.users.setdefault(name, ids)

    def store(self, user, kinds, text, **fields):
        """Keep one item, which is listed under each of `kinds`."""
        self.add_user(user)
        item = {"created_at": datetime.now(UTC).isoformat(), **fields, "uuid": str(uuid.uuid4())}
        self.items[item["uuid"]] = (user, kinds, text, item)
        return item["uuid"]

    def show(self, item_uuid, kind):
        user, _, text, fields = self.items[item_uuid]
        shown = {**fields, TEXT_KEYS[kind]: text}
        if TEXT_KEYS[kind] != "content" and "metadata" in shown:
            shown["attributes"] = shown.pop("metadata")
        if self.community:
            return shown
        if kind == "nodes":
            shown = {"episode_uuids": [], "episode_uuids_truncated": False, **shown}
        place = "thread_uuid" if kind == "messages" else "graph_uuid"
        return {**shown, place: self.users[user][place]}

    def find(self, user, kind, query=""):
        words = re.findall(r"\w+", query.lower())

        def distance(item_uuid):
            own = re.findall(r"\w+", self.items[item_uuid][2].lower())
            return -sum(word in words for word in own) / max(len(own), 1)

        found = [key for key, it in self.items.items() if kind in it[1] and user in (None, it[0])]
        return [self.show(key, kind) for key in sorted(found, key=distance)]

    def context(self, user):
        lines = [
            f"  - {it['fact']} (date unknown - {it.get('invalid_at') or 'present'})\n"
            for it in self.find(user, "edges")
        ]
        return f"# These are the most relevant facts\n<FACTS>\n{''.join(lines)}</FACTS>\n"

    def __call__(self, request):
        self.requests.append(request)
        self.community = request.url.path.startswith("/api/v2/")
        given = {key: value for key, value in request.url.params.items() if value}
        given |= json.loads(request.content or "{}") or {}
        path = request.url.path.removeprefix("/api/v2").strip("/").split("/")
        try:
            route = self.sessions if self.community else self.cloud
            return httpx.Response(200, json=route(request.method, path, given))
        except LookupError:
            return httpx.Response(404, json={"message": "not found"})

    def whose(self, any_uuid):
        return {it: name for name, ids in self.users.items() for it in ids.values()}[any_uuid]

    def container(self, kind, user):
        ids = dict(self.users[user])
        own = {"uuid": ids.pop(f"{kind[:-1]}_uuid")}
        return {**own, **ids, "user_id": user} if kind == "users" else {**own, **ids}

    def cloud(self, verb, path, given):
        match verb, path:
            case "POST", ["users"]:
                self.add_user(given["user_id"])
                return self.container("users", given["user_id"])
            case "POST", ["threads"]:
                return self.container("threads", self.whose(given["user_uuid"]))
            case "POST", [kind, "lookup"]:
                return self.container(kind, given["user_id"])
            case "POST", ["users", "get-by-email"]:
                return self.container("users", given["email"].partition("@")[0])
            case ("GET", ["threads" as kind]) | ("POST", [kind, "list"]):
                users = [self.whose(given["user_uuid"])] if given.get("user_uuid") else self.users
                return page([self.container(kind, user) for user in users], given)
            case "POST", ["graphs", "query"]:
                edges = [
                    it for g in given["graph_uuids"] for it in self.find(self.whose(g), "edges")
                ]
                answer = " ".join(edge["fact"] for edge in edges)
                return {"answer": answer, "results": {"edges": edges}}
            case "POST", ["batches"]:
                return {"uuid": str(uuid.uuid4())}
            case "POST", ["batches", _, "items"]:
                for item in given["items"]:
                    self.say(self.whose(item["graph_uuid"]), "episodes", item.pop("data"), item)
                return {"items": [{"status": "pending"} for _ in given["items"]]}
            case "DELETE", [kind, place]:
                return self.clear(self.whose(place), "messages" if kind == "threads" else None)
            case _, [kind, place]:
                return self.container(kind, self.whose(place))
        return self.within(verb, self.whose(path[1]), path[2:], given)

    def within(self, verb, user, path, given):
        match verb, path:
            case _, ["context"]:
                results = {"edges": self.find(user, "edges"), "nodes": self.find(user, "nodes")}
                items = {"results": results} if given.get("include_results") else {}
                return {"context": self.context(user), **items}
            case _, ["metadata-keys"]:
                keys = {key for it in self.find(user, "episodes") for key in it.get("metadata", ())}
                return page([{"key": key} for key in sorted(keys)], given)
            case _, ["subgraph"]:
                return {"edges": self.find(user, "edges"), "nodes": self.find(user, "nodes")}
            case _, ["summary" | "node" as what]:
                return self.find(user, "nodes" if what == "node" else "thread-summaries")[-1]
            case _, ["nodes", _, "neighbors"]:
                edges = self.find(user, "edges")
                return page(
                    [{"node": it, "edges": edges} for it in self.find(user, "nodes")], given
                )
            case (_, ["search", kind] | [kind, "list"] | ["documents", _, kind]) | ("GET", [kind]):
                return page(self.find(user, kind, given.get("query", "")), given)
            case "POST", ["messages"]:
                ignored = given.get("ignore_roles", ())
                said = [
                    self.say(user, "messages", it.pop("content"), it, ignored)
                    for it in given["messages"]
                ]
                context = self.context(user) if given.get("return_context") else None
                return {"messages": said, "context": context}
            case "POST", ["episodes"]:
                return {"episode": self.say(user, "episodes", given.pop("data"), given)}
            case "POST", [kind]:
                added = [
                    self.show(self.store(user, [kind], it.pop(TEXT_KEYS[kind], ""), **it), kind)
                    for it in ([given] if kind == "hyperedges" else given[kind])
                ]
                return {"hyperedge": added[0]} if kind == "hyperedges" else {kind: added}
        return self.one(verb, user, *path, given)

    def one(self, verb, user, kind, item_uuid, given):
        owner, kinds, text, fields = self.items[item_uuid]
        if kind not in kinds or user not in (None, owner):
            raise LookupError
        if verb == "DELETE":
            del self.items[item_uuid]
            return {}
        if verb == "PATCH":
            text = given.pop(TEXT_KEYS[kind], text)
            self.items[item_uuid] = (owner, kinds, text, {**fields, **given})
        return self.show(item_uuid, kind)

    def say(self, user, kind, text, fields, ignored=()):
        said = self.store(user, [kind], text, **fields)
        if self.extracts and fields.get("role") not in ignored:
            sources = {} if self.community else {"episode_uuids": [said]}
            self.store(user, ["edges", "facts"], text, **sources)
        return self.show(said, kind)

    def clear(self, user, kind=None):
        for key, (owner, kinds, *_) in list(self.items.items()):
            if owner == user and kind in (None, *kinds):
                del self.items[key]
        return {}

    def session(self, user):
        facts = [it["fact"] for it in self.find(user, "facts")]
        return {"uuid": self.users[user]["thread_uuid"], "session_id": user, "user_id": user} | {
            "facts": facts
        }

    def sessions(self, verb, path, given):
        match verb, path:
            case "POST", ["users" | "sessions"]:
                self.add_user(given["user_id"])
                return given
            case _, ["sessions-ordered"]:
                first = int(given.get("page_number", 1)) == 1
                return {"sessions": [self.session(user) for user in self.users if first]}
            case _, ["users-ordered"]:
                return {"users": [{"user_id": user} for user in self.users]}
            case _, ["sessions", "search"]:
                facts = self.find(given.get("user_id"), "facts", given["text"])
                hits = [{"fact": it, "session_id": self.items[it["uuid"]][0]} for it in facts]
                return {"results": hits[: int(given.get("limit", 10))]}
            case _, ["facts", fact]:
                found = self.one(verb, None, "facts", fact, given)
                return {"fact": found} if found else "deleted"
            case "DELETE", [_, user] | [_, user, "memory"]:
                return self.clear(user)
            case _, ["users", user, *rest]:
                return [[self.session(user)]] if rest else {"user_id": user}
            case _, ["sessions", user]:
                return self.session(user)
            case "POST", ["sessions", user, "memory"]:
                for message in given["messages"]:
                    self.say(user, "messages", message.pop("content"), message)
                return {"message": "OK"}
            case _, ["sessions", user, "memory"]:
                return {
                    "messages": self.find(user, "messages")[-int(given.get("lastn", 100)) :],
                    "relevant_facts": self.find(user, "facts"),
                    "facts": self.session(user)["facts"],
                }
            case _, ["sessions", user, "messages"]:
                size, number = int(given.get("limit", 100)), int(given.get("cursor", 1))
                return {"messages": self.find(user, "messages")[(number - 1) * size :][:size]}
        return self.one(verb, path[1], *path[2:], given)


def page(items, given):
    start = int(given.get("cursor") or 0)
    end = start + int(given.get("page_size") or 50)
    return {"items": items[start:end], "next_cursor": str(end) if end < len(items) else None}
