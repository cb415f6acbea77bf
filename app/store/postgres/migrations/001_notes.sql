-- A released migration never changes. {pgvector} stands for the schema that holds that extension.
--
-- Rows are tied by (notebook, position) with no foreign keys, which would be checked row by row in an import. Only a
-- transaction that holds the notebook's lock writes them. Columns are in the order that wastes least on padding.

CREATE TABLE ebbnote_migrations (
    version integer PRIMARY KEY,
    applied timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE ebbnote_notebooks (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    written integer NOT NULL DEFAULT 0,  -- the last position given out; none is given twice
    live integer NOT NULL DEFAULT 0,
    archived integer NOT NULL DEFAULT 0,
    length bigint NOT NULL DEFAULT 0,  -- the terms in all its notes
    words_version integer NOT NULL,  -- of the code that made its notes' derived columns, and its postings
    name text COLLATE "C" NOT NULL UNIQUE
);

CREATE TABLE ebbnote_notes (
    notebook integer NOT NULL,
    position integer NOT NULL,  -- rises with the order of writing
    created timestamptz NOT NULL,
    last_stated timestamptz NOT NULL,
    last_reviewed timestamptz NOT NULL,
    score double precision NOT NULL,
    stability double precision NOT NULL,
    review_count bigint NOT NULL,
    stated_ms integer NOT NULL,
    model integer NOT NULL,  -- a hash of the model that made its passages, or 0 while it has none
    text_key integer NOT NULL,  -- derived: hashes of what a repeat would share with it
    original_key integer,
    pinned boolean NOT NULL,
    archived boolean NOT NULL,
    id text COLLATE "C" NOT NULL,
    category text COLLATE "C" NOT NULL,
    source text COLLATE "C" NOT NULL,
    replaced_by text COLLATE "C",
    tags text[] COLLATE "C" NOT NULL,
    text text NOT NULL,
    original text,
    folded text COLLATE "C" NOT NULL,  -- derived: all that is searched, without case or accents
    terms bytea NOT NULL,  -- derived: a little-endian int32 for each term
    PRIMARY KEY (notebook, position)
) WITH (fillfactor = 95);

-- Where it can, the notebook comes second. A planner with stale statistics then cannot take one index for another.
CREATE UNIQUE INDEX ebbnote_notes_id ON ebbnote_notes (id, notebook);
CREATE INDEX ebbnote_notes_text_key ON ebbnote_notes (text_key, notebook);
CREATE INDEX ebbnote_notes_original_key ON ebbnote_notes (original_key, notebook) WHERE original_key IS NOT NULL;
CREATE INDEX ebbnote_notes_replaced_by ON ebbnote_notes (replaced_by, notebook) WHERE replaced_by IS NOT NULL;
CREATE INDEX ebbnote_notes_source ON ebbnote_notes (source, notebook, position) WHERE source <> '';
CREATE INDEX ebbnote_notes_tags ON ebbnote_notes USING gin (tags) WITH (fastupdate = off);
CREATE INDEX ebbnote_notes_created ON ebbnote_notes (notebook, created);
CREATE INDEX ebbnote_notes_archived ON ebbnote_notes (notebook, position) WHERE archived;
CREATE INDEX ebbnote_notes_model ON ebbnote_notes (notebook, model);

-- The notes that hold a term. A row covers 1,024 positions: few enough to rewrite at each note, and enough that the
-- commonest word is a short read.
CREATE TABLE ebbnote_postings (
    notebook integer NOT NULL,
    term integer NOT NULL,
    block integer NOT NULL,
    entries bytea NOT NULL,  -- little-endian: an int32 position, a uint16 count and a uint16 length for each note
    PRIMARY KEY (notebook, term, block)
) WITH (toast_tuple_target = 8160);

CREATE TABLE ebbnote_passages (
    notebook integer NOT NULL,
    position integer NOT NULL,
    part integer NOT NULL,
    model integer NOT NULL,
    signs bit(384) NOT NULL,  -- of the vector, brought to one width so that one index serves every model
    vector bytea NOT NULL,
    PRIMARY KEY (notebook, position, part)
);

-- A notebook's first notes are compared one by one, which is exact. Most notebooks never pay for the graph.
CREATE INDEX ebbnote_passages_graph ON ebbnote_passages USING hnsw (signs {pgvector}.bit_hamming_ops)
    WHERE position > 2000;

-- Apart from the passages, which they would make four times as long to scan.
CREATE TABLE ebbnote_tokens (
    notebook integer NOT NULL,
    position integer NOT NULL,
    part integer NOT NULL,
    tokens bytea NOT NULL,
    PRIMARY KEY (notebook, position, part)
);
ALTER TABLE ebbnote_tokens ALTER tokens SET STORAGE EXTERNAL;  -- they do not compress

-- With no policy, only the owner sees a row. That shuts out the roles behind a provider's public data API.
ALTER TABLE ebbnote_migrations ENABLE ROW LEVEL SECURITY;
ALTER TABLE ebbnote_notebooks ENABLE ROW LEVEL SECURITY;
ALTER TABLE ebbnote_notes ENABLE ROW LEVEL SECURITY;
ALTER TABLE ebbnote_postings ENABLE ROW LEVEL SECURITY;
ALTER TABLE ebbnote_passages ENABLE ROW LEVEL SECURITY;
ALTER TABLE ebbnote_tokens ENABLE ROW LEVEL SECURITY;
