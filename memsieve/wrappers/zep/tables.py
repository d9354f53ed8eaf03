"""Every public method of the two SDKs."""

from memsieve.wrappers.backend import BYPASS, NEUTRAL, Method, Table, each, part, read, write
from memsieve.wrappers.zep import contexts, reading, writing
from memsieve.wrappers.zep.writing import adding, deleting, updating

_READ = read(reading.read)
_SEARCH = read(reading.search)
_ADMINISTER = write(writing.administer)
_CLEAR = write(writing.clear)


def _client(**methods: Method) -> Method:
    """A sub-client. Its raw responses hold the whole body, so they are refused."""
    return part({**methods, "with_raw_response": BYPASS})


def _items(kind: str, listed_in: str | None, /, **more: Method) -> Method:
    name = f"graph.{kind.lower()}"
    return _client(
        **each("list get", _READ),
        add=adding(f"{name}.add", listed_in),
        update=updating(f"{name}.update", kind),
        delete=deleting(kind),
        **more,
    )


_SETTINGS = (
    "get_content_policy get_instructions set_instructions get_ontology set_ontology "
    "get_observation_steering set_observation_steering get_inclusion_rules set_inclusion_rules "
    "get_knowledge set_knowledge"
)

_GRAPH = _client(
    **each("search_edges search_nodes search_episodes", _SEARCH),
    **each("search_observations search_thread_summaries", _SEARCH),
    **each("get list lookup get_subgraph list_metadata_keys", _READ),
    get_context=read(contexts.graph_context),
    query=read(contexts.graph_query),
    query_stream=BYPASS,  # It streams a model's reasoning on items that are not judged yet.
    **each("create update clone", _ADMINISTER),
    delete=_CLEAR,
    **each(f"{_SETTINGS} list_content_policy_events warm", NEUTRAL),
    edge=_items("Edge", "edges"),
    node=_items("Node", "nodes", list_neighbors=_READ),
    episode=_items(
        "Episode",
        None,
        list_for_document=_READ,  # zep-cloud 4.0 has it, and 4.2 does not.
        **each("get_debug_logs list_ingestion_traces", BYPASS),
    ),
    hyperedge=_items(
        "Hyperedge",
        None,
        create_edge=adding("graph.hyperedge.create_edge"),
        delete_edge=deleting("Edge"),
    ),
    observation=_client(**each("list get", _READ)),
    **each("thread_summary document_summary", _client(list=_READ)),
)

# Agent skills are in closed release. Only the calls that feed a prompt are governed.
_AGENT = _client(
    get_context=_READ,
    **each("get list create update delete declare_breaking_change", NEUTRAL),
    **each("learning literal_policy split task_family trace trace_import verifier", BYPASS),
    skill=_client(
        search=_SEARCH,
        list=_READ,
        **each("get create create_version import_package approve retire", BYPASS),
        **each("candidate evaluation evidence export publication relation use version", BYPASS),
    ),
)

CLOUD: Table = {
    "graph": _GRAPH,
    "agent": _AGENT,
    "thread": _client(
        **each("get list lookup get_context get_summary list_messages list_episodes", _READ),
        add_messages=adding("thread.add_messages", "messages"),
        create=_ADMINISTER,
        delete=_CLEAR,
        message=_client(get=_READ, update=updating("thread.message.update", "Message")),
    ),
    "user": _client(
        **each("get list lookup get_by_email get_node", _READ),
        **each("create update", _ADMINISTER),
        delete=_CLEAR,
        **each("get_summary_instructions set_summary_instructions", NEUTRAL),
    ),
    "batch": _client(
        add_items=adding("batch.add_items", "items"),
        create=write(writing.create_batch),
        **each("get list list_items process delete", NEUTRAL),
    ),
    "context": _client(
        **each("create_template get_template list_templates", NEUTRAL),
        **each("update_template delete_template", NEUTRAL),
    ),
    "project": _client(
        **each(f"{_SETTINGS} get update set_content_policy", NEUTRAL),
        **each("get_content_policy_revision list_content_policy_revisions", NEUTRAL),
        **each("get_user_summary_instructions set_user_summary_instructions", NEUTRAL),
    ),
    "user_group": _client(
        **each("list_members list_member_candidates", _READ),
        **each("create get list list_for_user update delete", NEUTRAL),
        **each("add_members remove_member remove_members", NEUTRAL),
    ),
    "task": _client(**each("get list", NEUTRAL)),
    "lookup": _client(batch=NEUTRAL),
    "debug_log": _client(enable=NEUTRAL),
    "trace_connection": BYPASS,
}

COMMUNITY: Table = {
    "memory": _client(
        search_sessions=read(reading.search_sessions),
        **each("get get_fact get_session list_sessions", _READ),
        **each("get_session_message get_session_messages", _READ),
        add=adding("memory.add", "messages"),
        update_message_metadata=updating("memory.update_message_metadata", "Message"),
        **each("add_session update_session", _ADMINISTER),
        delete_fact=deleting("Fact"),
        delete=_CLEAR,
    ),
    "user": _client(
        **each("get get_sessions list_ordered", _READ),
        **each("add update", _ADMINISTER),
        delete=_CLEAR,
    ),
}
