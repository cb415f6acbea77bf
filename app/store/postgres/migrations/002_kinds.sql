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
    ADD meta_pairs text[] COLLATE "C" NOT NULL DEFAULT '{}',  -- derived: what the `meta` filter compares
    ADD repeated_as text[] COLLATE "C" NOT NULL DEFAULT '{}';

CREATE INDEX ebbnote_notes_repeated_as ON ebbnote_notes USING gin (repeated_as) WITH (fastupdate = off);
-- Each finds the few notes that one part of a heartbeat or a briefing reads.
CREATE INDEX ebbnote_notes_doubted_by ON ebbnote_notes (notebook, doubted_by) WHERE doubted_by IS NOT NULL;
CREATE INDEX ebbnote_notes_doubt ON ebbnote_notes (notebook, doubt_likelihood) WHERE doubt_likelihood IS NOT NULL;
CREATE INDEX ebbnote_notes_last_day ON ebbnote_notes (notebook, coalesce(ends, about));
CREATE INDEX ebbnote_notes_passing ON ebbnote_notes (notebook, last_stated) WHERE kind = 'passing';
CREATE INDEX ebbnote_notes_pinned ON ebbnote_notes (notebook, position) WHERE pinned;
CREATE INDEX ebbnote_notes_unclassified ON ebbnote_notes (notebook, position) WHERE core IS NULL;
CREATE INDEX ebbnote_notes_core ON ebbnote_notes (notebook, core) INCLUDE (position, kind)
    WHERE core IS NOT NULL AND NOT archived AND NOT pinned;
-- Strength depends on the time, so no index can order by it. This one holds what it needs in few bytes.
CREATE INDEX ebbnote_notes_strength ON ebbnote_notes (notebook, score)
    INCLUDE (last_reviewed, stability, position, pinned, kind, about, ends) WHERE NOT archived;

ANALYZE ebbnote_notes;
