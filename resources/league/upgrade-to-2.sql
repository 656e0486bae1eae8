-- From format 1 to format 2. schema.sql explains the tables and columns.
ALTER TABLE accounts ADD recovery_hash TEXT;
ALTER TABLE accounts ADD recovery_expires REAL;

ALTER TABLE solvers ADD formats TEXT NOT NULL DEFAULT 'dimacs qdimacs qcir dqdimacs';
ALTER TABLE solvers ADD retired_by TEXT CHECK (retired_by IN ('owner', 'host'));
ALTER TABLE solvers ADD version INTEGER NOT NULL DEFAULT 1;

CREATE TABLE versions (
    solver INTEGER NOT NULL REFERENCES solvers,
    version INTEGER NOT NULL,
    note TEXT NOT NULL DEFAULT '',
    rating REAL NOT NULL DEFAULT 0,
    matches INTEGER NOT NULL DEFAULT 0,
    wins INTEGER NOT NULL DEFAULT 0,
    wrong INTEGER NOT NULL DEFAULT 0,
    discredited INTEGER NOT NULL DEFAULT 0,
    on_probation INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (solver, version)
);
INSERT INTO versions (solver, version) SELECT id, 1 FROM solvers;
ALTER TABLE solvers DROP rating;
ALTER TABLE solvers DROP matches;
ALTER TABLE solvers DROP wins;
ALTER TABLE solvers DROP wrong;

ALTER TABLE formulas ADD known_from TEXT CHECK (known_from IN ('pool', 'correction'));

ALTER TABLE matches ADD negated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE matches ADD sought REAL NOT NULL DEFAULT 0;
-- A long history would keep the server searching for weeks, so rated matches are left alone unless a solver
-- contradicts their known answer.
UPDATE matches SET sought = 9e999 WHERE answer IS NOT NULL
    AND NOT (evidence = 'known answer' AND EXISTS (SELECT 1 FROM entries WHERE match = id AND outcome = 'wrong'));

ALTER TABLE entries ADD version INTEGER NOT NULL DEFAULT 1;

CREATE TABLE certificates (
    match INTEGER PRIMARY KEY REFERENCES matches,
    form TEXT NOT NULL CHECK (form IN ('played', 'unnegated', 'pool')),
    suffix TEXT NOT NULL,
    content BLOB NOT NULL
);

CREATE TABLE submissions (
    id INTEGER PRIMARY KEY,
    match INTEGER NOT NULL REFERENCES matches,
    account INTEGER NOT NULL REFERENCES accounts,
    sha256 TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'accepted', 'refused')),
    reason TEXT NOT NULL DEFAULT '',
    content BLOB
);
