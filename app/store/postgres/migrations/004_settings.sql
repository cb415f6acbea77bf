ALTER TABLE ebbnote_notebooks ADD conversation_days integer;  -- null keeps conversations for ever

-- The sign-in codes and refresh tokens that have been used, each until its Unix time of expiry.
CREATE TABLE ebbnote_spent (id text PRIMARY KEY, expires bigint NOT NULL);
ALTER TABLE ebbnote_spent ENABLE ROW LEVEL SECURITY;
