-- Each record's words and facets, by position. It serves every filter, in either order.
CREATE VIRTUAL TABLE adjure_search USING fts5 (
    words, content = '', contentless_delete = 1, detail = none, tokenize = 'ascii'
);
-- Every commit adds a segment. Merging eight at a time rewrites each entry less often.
INSERT INTO adjure_search (adjure_search, rank) VALUES ('automerge', 8);
