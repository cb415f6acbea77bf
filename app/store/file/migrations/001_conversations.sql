-- A released migration never changes. Most tables are those of PostgreSQL's 003_conversations.sql, which describes the
-- columns. A file holds one notebook, so `notebook` is always 0: it is here so that both stores take one statement.

CREATE TABLE ebbnote_conversations (
    notebook INTEGER NOT NULL DEFAULT 0,
    id TEXT NOT NULL,
    source TEXT NOT NULL,
    project TEXT NOT NULL,
    title TEXT,
    created INTEGER,
    last INTEGER,
    exchanges INTEGER,
    awaiting TEXT,
    PRIMARY KEY (notebook, id)
) WITHOUT ROWID;
CREATE INDEX ebbnote_conversations_last ON ebbnote_conversations (notebook, last, id);

CREATE TABLE ebbnote_exchanges (
    position INTEGER PRIMARY KEY,
    notebook INTEGER NOT NULL DEFAULT 0,
    model INTEGER NOT NULL,
    project TEXT NOT NULL,
    created INTEGER NOT NULL,
    id TEXT NOT NULL UNIQUE,
    conversation TEXT NOT NULL,
    place INTEGER NOT NULL,
    prompt_key INTEGER NOT NULL
);
CREATE INDEX ebbnote_exchanges_place ON ebbnote_exchanges (conversation, place);
CREATE INDEX ebbnote_exchanges_prompt_key ON ebbnote_exchanges (conversation, prompt_key);
CREATE INDEX ebbnote_exchanges_created ON ebbnote_exchanges (created);
CREATE INDEX ebbnote_exchanges_model ON ebbnote_exchanges (model, project, created);

-- A row holds the signs of 512 positions in turn. They are zero where there are none.
CREATE TABLE ebbnote_signs (block INTEGER PRIMARY KEY, signs BLOB NOT NULL);

CREATE TABLE ebbnote_exchange_texts (
    position INTEGER PRIMARY KEY,
    notebook INTEGER NOT NULL DEFAULT 0,
    prompt TEXT NOT NULL,
    reply TEXT NOT NULL,
    terms BLOB NOT NULL,
    vectors BLOB
);

-- Its words are the numbers that stand for terms, so that both stores find the same exchanges.
CREATE VIRTUAL TABLE ebbnote_words USING fts5 (terms, content = '', detail = none, columnsize = 0, tokenize = ascii);

-- A row for each erasure whose traces may still be in the file. It outlasts a crash or a full disk.
CREATE TABLE ebbnote_unpurged (erasure INTEGER PRIMARY KEY AUTOINCREMENT);

CREATE TABLE ebbnote_forgotten (
    notebook INTEGER NOT NULL DEFAULT 0,
    key TEXT PRIMARY KEY,
    at INTEGER NOT NULL
) WITHOUT ROWID;
