-- Conversations, and the record of what was forgotten. `notebook` is its name, and times are epoch seconds.

CREATE TABLE ebbnote_conversations (
    created bigint,  -- this and the next two are derived from its exchanges
    last bigint,
    exchanges integer,
    notebook text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    source text COLLATE "C" NOT NULL,
    project text COLLATE "C" NOT NULL,  -- empty for none
    title text,  -- null unless one was given
    awaiting text COLLATE "C",  -- the exchange whose prompt was sent last, if a reply may be sent for it alone
    PRIMARY KEY (notebook, id)
);
CREATE INDEX ebbnote_conversations_last ON ebbnote_conversations (notebook, last, id);

-- A search reads every row that passes its filter, so the texts have a table of their own.
CREATE TABLE ebbnote_exchanges (
    created bigint NOT NULL,
    position integer NOT NULL,  -- rises with the order of writing
    place integer NOT NULL,  -- rises through its conversation
    prompt_key integer NOT NULL,  -- a hash of the prompt
    model integer NOT NULL,  -- a hash of the model that made its vectors, or 0 while it has none
    notebook text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    conversation text COLLATE "C" NOT NULL,
    project text COLLATE "C" NOT NULL,
    signs bit(384),  -- of its vector
    PRIMARY KEY (notebook, position)
);
CREATE UNIQUE INDEX ebbnote_exchanges_id ON ebbnote_exchanges (id, notebook);
CREATE INDEX ebbnote_exchanges_place ON ebbnote_exchanges (conversation, notebook, place);
CREATE INDEX ebbnote_exchanges_created ON ebbnote_exchanges (notebook, created);
CREATE INDEX ebbnote_exchanges_model ON ebbnote_exchanges (notebook, model);

CREATE TABLE ebbnote_exchange_texts (
    position integer NOT NULL,
    notebook text COLLATE "C" NOT NULL,
    prompt text NOT NULL,
    reply text NOT NULL,
    terms bytea NOT NULL,  -- derived: an int32 for each term, with a 0 before each passage
    vectors bytea,  -- an int8 a dimension, for the whole exchange and then for each passage
    PRIMARY KEY (notebook, position)
);

CREATE TABLE ebbnote_exchange_terms (
    position integer NOT NULL,
    notebook text COLLATE "C" NOT NULL,
    terms integer[] NOT NULL,
    PRIMARY KEY (notebook, position)
);
CREATE INDEX ebbnote_exchange_terms_terms ON ebbnote_exchange_terms USING gin (terms)
    WITH (gin_pending_list_limit = 256);

CREATE TABLE ebbnote_forgotten (
    at bigint NOT NULL,
    notebook text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,  -- a hash of what was forgotten
    PRIMARY KEY (notebook, key)
);

ALTER TABLE ebbnote_conversations ENABLE ROW LEVEL SECURITY;
ALTER TABLE ebbnote_exchanges ENABLE ROW LEVEL SECURITY;
ALTER TABLE ebbnote_exchange_texts ENABLE ROW LEVEL SECURITY;
ALTER TABLE ebbnote_exchange_terms ENABLE ROW LEVEL SECURITY;
ALTER TABLE ebbnote_forgotten ENABLE ROW LEVEL SECURITY;
