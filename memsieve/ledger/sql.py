"""Every table and query. A word in braces is spelt by the database's dialect."""

FORMAT = 1

COLUMNS = {
    "memsieve_entries": "seq, entry_hash, prev_hash, state, owner, memory_id, action, at, detail",
    "memsieve_memories": "seq, salt, ref, store, id, kind, status, version, circle, trust, "
    "content_hash, written_at, dated, expires_at, standing, links, content, filed",
    "memsieve_contents": "seq, owner, text, source, tags, context, delivery",
    "memsieve_terms": "key, seq",
    "memsieve_new_terms": "key, seq",
    "memsieve_intents": "id, store, owner, ids, trust, started_at, process",
}
_TERMS = ("memsieve_terms", "memsieve_new_terms")
SCHEMA = (
    "CREATE TABLE memsieve_format (version INTEGER NOT NULL)",
    f"INSERT INTO memsieve_format VALUES ({FORMAT})",
    """CREATE TABLE memsieve_entries (
        seq {integer} PRIMARY KEY, entry_hash TEXT NOT NULL, prev_hash TEXT NOT NULL,
        state TEXT NOT NULL, owner TEXT NOT NULL, memory_id TEXT NOT NULL, action TEXT NOT NULL,
        at TEXT NOT NULL, detail TEXT NOT NULL)""",
    "CREATE INDEX memsieve_entries_of_memory ON memsieve_entries (memory_id, seq)",
    """CREATE TABLE memsieve_memories (
        seq {integer} PRIMARY KEY, salt TEXT NOT NULL, ref TEXT NOT NULL UNIQUE,
        store TEXT NOT NULL, id TEXT NOT NULL, kind TEXT NOT NULL, status TEXT NOT NULL,
        version INTEGER NOT NULL, circle TEXT NOT NULL, trust TEXT, content_hash TEXT,
        written_at TEXT, dated TEXT, expires_at TEXT, standing TEXT, links TEXT,
        content {integer}, filed {bytes}, UNIQUE (store, id))""",
    "CREATE INDEX memsieve_owned ON memsieve_memories (circle, store, seq) WHERE kind = 'own'",
    "CREATE INDEX memsieve_set_aside ON memsieve_memories (status, seq) WHERE status <> 'active'",
    "CREATE INDEX memsieve_linked ON memsieve_memories (seq) WHERE links IS NOT NULL",
    # Rows here are only appended or blanked. SQLite leaves stray copies of rows that it moves
    # between pages, and it moves them when their neighbours grow or are deleted.
    """CREATE TABLE memsieve_contents (
        seq {integer} PRIMARY KEY, owner TEXT, text TEXT, source TEXT, tags TEXT, context TEXT,
        delivery TEXT)""",
    # New terms gather in a table of a few pages. In the main one, each would cost a page write.
    *(
        f"CREATE TABLE {table} (key {{integer}}, seq {{integer}}, PRIMARY KEY (key, seq)) {{index}}"
        for table in _TERMS
    ),
    """CREATE TABLE memsieve_intents (
        id TEXT PRIMARY KEY, store TEXT NOT NULL, owner TEXT NOT NULL, ids TEXT NOT NULL,
        trust TEXT NOT NULL, started_at TEXT NOT NULL, process TEXT)""",
)
TABLES = "{tables}"
VERSION = "SELECT version FROM memsieve_format"
SELECT = {table: f"SELECT {columns} FROM {table}" for table, columns in COLUMNS.items()}
INSERT = {
    table: f"INSERT INTO {table} ({columns}) VALUES (?{', ?' * columns.count(',')})"
    for table, columns in COLUMNS.items()
}

# The chain.
_ENTRIES = SELECT["memsieve_entries"]
ADD_ENTRY = INSERT["memsieve_entries"]
HEAD = "SELECT seq, entry_hash, at FROM memsieve_entries ORDER BY seq DESC LIMIT 1"
CHAIN = f"{_ENTRIES} ORDER BY seq"
LATEST_ENTRIES = f"{_ENTRIES} ORDER BY seq DESC LIMIT ?"
ENTRIES_OF = f"{_ENTRIES} WHERE memory_id IN (SELECT value FROM {{texts}}) ORDER BY seq"
LAST_STATE = "SELECT state FROM memsieve_entries WHERE memory_id = ? ORDER BY seq DESC LIMIT 1"

# Rows. The chain seals every column but the last, which only says where the row is indexed.
_SEALED = """m.seq, m.salt, m.ref, m.store, m.id, m.kind, m.status, m.version, m.circle, m.trust,
    m.content_hash, m.written_at, m.dated, m.expires_at, m.standing, m.links, m.content,
    c.owner, c.text, c.source, c.tags, c.context, c.delivery"""
_CONTENT = "LEFT JOIN memsieve_contents c ON c.seq = m.content"
_ROWS = f"SELECT {_SEALED}, m.filed FROM memsieve_memories m {_CONTENT}"
_ROWS_IN = f"SELECT {_SEALED}, m.filed FROM %s CROSS JOIN memsieve_memories m {_CONTENT}"
_OWNED = f"{_ROWS} WHERE m.kind = 'own' AND m.circle = ?"
_SET_ASIDE = f"{_ROWS} WHERE m.status <> 'active' AND m.status"
_UNEXPIRED = "(m.expires_at IS NULL OR m.expires_at > ?)"
_LIVE = f"m.status = 'active' AND {_UNEXPIRED}"
_BEFORE = f"{_OWNED} AND m.store = ? AND m.seq < ?"
SEALED_ROWS = f"SELECT {_SEALED} FROM memsieve_memories m {_CONTENT}"
BY_SEQ = f"{_ROWS_IN % '{integers}'} WHERE m.seq = j.value"
LIVE_BY_SEQ = f"{BY_SEQ} AND {_LIVE}"
BY_REF = f"{_ROWS_IN % '{texts}'} WHERE m.ref = j.value"
BY_ID = f"{_ROWS_IN % '{texts}'} WHERE m.store = ? AND m.id = j.value"
BY_ID_ANYWHERE = f"{_ROWS} WHERE m.id = ?"
IN_STORE = f"{_ROWS} WHERE m.store = ? AND replace(c.owner, ?, '') <> c.owner"
ALL_IN_STORE = f"{_ROWS} WHERE m.store = ?"
OWNED = f"{_OWNED} ORDER BY m.seq"
BEFORE = f"{_BEFORE} ORDER BY m.seq DESC LIMIT ?"
LIVE_BEFORE = f"{_BEFORE} AND {_LIVE} ORDER BY m.seq DESC LIMIT ?"
IN_SPACE = f"{_OWNED} AND m.store = ? ORDER BY m.seq DESC LIMIT ? OFFSET ?"
IN_SPACE_WITH_STATUS = f"""{_OWNED} AND m.store = ? AND ? = CASE
    WHEN m.expires_at <= ? THEN 'expired' WHEN m.status = 'withheld' THEN 'active' ELSE m.status END
    ORDER BY m.seq DESC LIMIT ? OFFSET ?"""
WITH_STATUS = f"{_SET_ASIDE} = ? AND m.store = ? ORDER BY m.seq LIMIT ?"
WAITING = f"{_SET_ASIDE} = ? AND {_UNEXPIRED} AND m.seq > ? ORDER BY m.seq LIMIT ?"
LINKED = f"{_ROWS} WHERE m.links IS NOT NULL AND m.seq > ? ORDER BY m.seq LIMIT ?"
KNOWN = """SELECT m.id FROM {texts} CROSS JOIN memsieve_memories m
    WHERE m.store = ? AND m.id = j.value AND m.kind = 'stored'"""

ADD_ROW = INSERT["memsieve_memories"]
DROP_ROW = "DELETE FROM memsieve_memories WHERE seq = ?"
ADD_CONTENT = INSERT["memsieve_contents"]
BLANK_CONTENT = """UPDATE memsieve_contents SET owner = NULL, text = NULL, source = NULL,
    tags = NULL, context = NULL, delivery = NULL WHERE seq = ?"""

# All that a read needs. For a plain memory the last column is null.
ON_RECORD = """SELECT m.id, m.content_hash, m.written_at, m.trust,
    CASE WHEN m.standing IS NOT NULL OR m.links IS NOT NULL THEN CAST({array}(
        m.kind, m.status, m.circle, m.standing, m.links,
        {json}((SELECT {gather}({array}(
            r.ref, r.id, r.status, r.trust, r.written_at, r.dated, r.expires_at, r.standing))
        FROM memsieve_memories r WHERE r.ref IN (SELECT key FROM json_each({links}))))
    ) AS TEXT) END
    FROM {texts} CROSS JOIN memsieve_memories m WHERE m.store = ? AND m.id = j.value"""

# The term index.
FILE = "INSERT INTO memsieve_new_terms (key, seq) SELECT value, ? FROM {integers}"
MERGE_TERMS = (
    "INSERT INTO memsieve_terms SELECT key, seq FROM memsieve_new_terms",
    "DELETE FROM memsieve_new_terms",
)
UNFILE = tuple(f"DELETE FROM {table} WHERE (key, seq) IN ({{pairs}})" for table in _TERMS)
LATEST_UNDER = """SELECT j.value, (SELECT CAST({gather}(seq) AS TEXT) FROM (
        SELECT seq FROM memsieve_new_terms WHERE key = j.value UNION ALL
        SELECT seq FROM memsieve_terms WHERE key = j.value ORDER BY seq DESC LIMIT ?) latest)
    FROM {integers}"""
NEIGHBOURS = """SELECT m.seq, m.written_at, c.text
    FROM {integers} CROSS JOIN memsieve_memories m JOIN memsieve_contents c ON c.seq = m.content
    WHERE m.seq = j.value AND m.store || m.circle = ? AND c.text IS NOT NULL"""

ADD_INTENT = INSERT["memsieve_intents"]
DROP_INTENT = "DELETE FROM memsieve_intents WHERE id = ?"
ABANDON_INTENT = "UPDATE memsieve_intents SET process = NULL WHERE id = ?"
INTENTS = f"{SELECT['memsieve_intents']} WHERE store = ? ORDER BY started_at"
