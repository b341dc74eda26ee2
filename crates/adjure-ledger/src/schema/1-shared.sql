-- Times are microseconds since 1970, and flags are 0 or 1.

CREATE TABLE adjure_schema (version BIGINT NOT NULL);
INSERT INTO adjure_schema VALUES (1);

CREATE TABLE adjure_definitions (
    version TEXT PRIMARY KEY,
    has_reviewers BIGINT NOT NULL,
    body TEXT NOT NULL
);

-- `body` is the record. The other columns are derived from it, to find it by.
CREATE TABLE adjure_records (
    -- When the record was made, moved up to the next free number.
    position ROWID_TYPE PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    -- A hash of the decision's name and the caller's key.
    unique_key TEXT,
    decision TEXT NOT NULL,
    version TEXT NOT NULL,
    learned TEXT,
    queued TEXT,
    status TEXT NOT NULL,
    is_open BIGINT NOT NULL,
    is_labelled BIGINT NOT NULL,
    -- Null while the review is blind.
    proposed TEXT,
    -- Null once the review is over.
    deadline BIGINT,
    body TEXT NOT NULL
);
CREATE UNIQUE INDEX adjure_records_key ON adjure_records (unique_key) WHERE unique_key IS NOT NULL;
CREATE INDEX adjure_records_deadline ON adjure_records (deadline) WHERE deadline IS NOT NULL;
CREATE INDEX adjure_records_labelled ON adjure_records (decision, position) WHERE is_labelled = 1;
CREATE INDEX adjure_records_audits ON adjure_records (version) WHERE queued = 'audit' AND is_open = 0;

-- Sums over the records of one decision and UTC day, changed in the records' own transactions.
CREATE TABLE adjure_figures (
    made_on TEXT NOT NULL,
    decision TEXT NOT NULL,
    total BIGINT NOT NULL,
    samples BIGINT NOT NULL,
    automated BIGINT NOT NULL,
    pending BIGINT NOT NULL,
    decided BIGINT NOT NULL,
    rejected BIGINT NOT NULL,
    expired BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    reviewed BIGINT NOT NULL,
    corrected BIGINT NOT NULL,
    timed_out BIGINT NOT NULL,
    audits_open BIGINT NOT NULL,
    audits_answered BIGINT NOT NULL,
    audits_wrong BIGINT NOT NULL,
    tenth_0 BIGINT NOT NULL,
    tenth_1 BIGINT NOT NULL,
    tenth_2 BIGINT NOT NULL,
    tenth_3 BIGINT NOT NULL,
    tenth_4 BIGINT NOT NULL,
    tenth_5 BIGINT NOT NULL,
    tenth_6 BIGINT NOT NULL,
    tenth_7 BIGINT NOT NULL,
    tenth_8 BIGINT NOT NULL,
    tenth_9 BIGINT NOT NULL,
    PRIMARY KEY (made_on, decision)
);

-- The open reviews, counted likewise. `proposed` is empty where the records' is null.
CREATE TABLE adjure_queue (
    decision TEXT NOT NULL,
    proposed TEXT NOT NULL,
    waiting BIGINT NOT NULL,
    PRIMARY KEY (decision, proposed)
);
CREATE INDEX adjure_queue_done ON adjure_queue (waiting) WHERE waiting = 0;

CREATE TABLE adjure_claims (
    reviewer TEXT PRIMARY KEY,
    record TEXT NOT NULL,
    ends_at BIGINT NOT NULL
);

CREATE TABLE adjure_outbox (
    id TEXT PRIMARY KEY,
    record TEXT NOT NULL,
    url TEXT NOT NULL,
    body TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    due_at BIGINT NOT NULL
);
CREATE INDEX adjure_outbox_due ON adjure_outbox (due_at, id);
CREATE INDEX adjure_outbox_record ON adjure_outbox (record, id);

CREATE TABLE adjure_withdrawals (
    learned TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

CREATE TABLE adjure_state (
    decision TEXT NOT NULL,
    name TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (decision, name)
);
