ALTER TABLE ebbnote_notebooks ADD conversation_days integer;  -- null keeps conversations for ever
