-- Each record's words, by position. A GIN index has no order, so filters get B-trees.
CREATE TABLE adjure_search (
    rowid BIGINT PRIMARY KEY,
    words TEXT NOT NULL,
    lexemes TSVECTOR GENERATED ALWAYS AS (array_to_tsvector(string_to_array(words, ' '))) STORED
);
CREATE INDEX adjure_search_lexemes ON adjure_search USING GIN (lexemes);

CREATE INDEX adjure_records_open ON adjure_records (position) WHERE is_open = 1;
CREATE INDEX adjure_records_queue ON adjure_records (decision, proposed, position) WHERE is_open = 1;
CREATE INDEX adjure_records_decision ON adjure_records (decision, position);
CREATE INDEX adjure_records_status ON adjure_records (status, position);
CREATE INDEX adjure_records_proposed ON adjure_records (proposed, position);
CREATE INDEX adjure_records_queued ON adjure_records (queued, position) WHERE queued IS NOT NULL;
