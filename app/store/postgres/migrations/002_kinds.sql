-- Kinds, days, metadata, doubts and a notebook's settings. The defaults are what a row of schema 1 means, so no row is
-- rewritten here: the backfill classifies the notes whose `core` is null.

ALTER TABLE ebbnote_notebooks
    ADD stale_from integer,  -- the notes from this position on may have the terms of another words_version
    ADD curve text NOT NULL DEFAULT 'classic',
    ADD tz text NOT NULL DEFAULT 'UTC';

ALTER TABLE ebbnote_notes
    ADD confirmed timestamptz,
    ADD doubt_stated timestamptz,
    ADD doubt_likelihood double precision,
    ADD core double precision,
    ADD about date,
    ADD ends date,
    ADD doubted_by text COLLATE "C",
    ADD kind text COLLATE "C" NOT NULL DEFAULT 'lasting',
    ADD inferred text[] COLLATE "C" NOT NULL DEFAULT '{kind,about}',
    ADD metadata text NOT NULL DEFAULT '{}',  -- not jsonb, which would reorder its keys
    ADD meta_pairs text[] COLLATE "C" NOT NULL DEFAULT '{}';  -- derived: what the `meta` filter compares

CREATE INDEX ebbnote_notes_doubted_by ON ebbnote_notes (notebook, doubted_by) WHERE doubted_by IS NOT NULL;
CREATE INDEX ebbnote_notes_about ON ebbnote_notes (notebook, about) WHERE about IS NOT NULL;
CREATE INDEX ebbnote_notes_unclassified ON ebbnote_notes (notebook, position) WHERE core IS NULL;
