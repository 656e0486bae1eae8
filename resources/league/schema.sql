-- Format 2. A change needs a new format, and a script like upgrade-to-2.sql that leads to it.

-- Holds the key that signs sessions, and the address at which the league was last served.
CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO secrets VALUES ('sessions', hex(randomblob(32)));

CREATE TABLE accounts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    logouts INTEGER NOT NULL DEFAULT 0,  -- a session ends when this changes
    recovery_hash TEXT,  -- of the secret in a recovery link
    recovery_expires REAL  -- Unix time
);

CREATE TABLE solvers (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL UNIQUE,
    account INTEGER REFERENCES accounts,  -- NULL: the organiser's
    description TEXT NOT NULL,
    source TEXT NOT NULL,
    token_hash TEXT UNIQUE,
    formats TEXT NOT NULL DEFAULT 'dimacs qdimacs qcir dqdimacs',  -- what it reads
    retired_by TEXT CHECK (retired_by IN ('owner', 'host')),
    version INTEGER NOT NULL DEFAULT 1  -- the current one
);

-- Each version of a solver has a rating of its own.
CREATE TABLE versions (
    solver INTEGER NOT NULL REFERENCES solvers,
    version INTEGER NOT NULL,
    note TEXT NOT NULL DEFAULT '',
    -- Derived from the entries.
    rating REAL NOT NULL DEFAULT 0,
    matches INTEGER NOT NULL DEFAULT 0,
    wins INTEGER NOT NULL DEFAULT 0,
    wrong INTEGER NOT NULL DEFAULT 0,
    discredited INTEGER NOT NULL DEFAULT 0,  -- it has been wrong under the rules of evidence
    on_probation INTEGER NOT NULL DEFAULT 0,  -- it has yet to show that it does not guess, as earlier ones may have
    PRIMARY KEY (solver, version)
);

CREATE TABLE formulas (
    sha256 TEXT PRIMARY KEY,
    known TEXT CHECK (known IN ('sat', 'unsat')),  -- from a table or an edition
    proved TEXT CHECK (proved IN ('sat', 'unsat')),
    proof TEXT CHECK (proof IN ('model', 'certificate')),
    known_from TEXT CHECK (known_from IN ('pool', 'correction'))  -- format 1 did not record this
);

-- The formula that each name of a pool last stood for.
CREATE TABLE names (name TEXT PRIMARY KEY, formula TEXT NOT NULL REFERENCES formulas);

-- The text of each formula that was drawn, compressed with Zstandard.
CREATE TABLE texts (formula TEXT PRIMARY KEY REFERENCES formulas, content BLOB NOT NULL);

CREATE TABLE matches (
    id INTEGER PRIMARY KEY,
    state TEXT NOT NULL CHECK (state IN ('running', 'finished', 'void')),
    started REAL NOT NULL,  -- Unix time
    seconds REAL NOT NULL,
    rules TEXT NOT NULL CHECK (rules IN ('evidence', 'original')),
    kind TEXT NOT NULL CHECK (kind IN ('sat', 'qbf')),
    formula TEXT NOT NULL REFERENCES formulas,
    name TEXT NOT NULL,
    seed INTEGER NOT NULL,  -- of the scrambling
    played_sha256 TEXT NOT NULL,
    negated INTEGER NOT NULL DEFAULT 0,  -- the formula's negation was played
    sought REAL NOT NULL DEFAULT 0,  -- the longest time for which the server has sought a certificate, in seconds
    -- Derived; NULL while the match is not rated. The answer is that of the formula as played.
    answer TEXT CHECK (answer IN ('sat', 'unsat')),
    evidence TEXT
);

CREATE TABLE entries (
    match INTEGER NOT NULL REFERENCES matches,
    solver INTEGER NOT NULL REFERENCES solvers,
    version INTEGER NOT NULL DEFAULT 1,
    lot REAL NOT NULL,  -- breaks ties
    answer TEXT CHECK (answer IN ('sat', 'unsat')),
    seconds REAL,
    model TEXT CHECK (model IN ('valid', 'invalid')),
    -- Derived; NULL while the match is not rated.
    outcome TEXT CHECK (outcome IN ('correct', 'none', 'wrong')),
    place INTEGER,
    demoted INTEGER,
    mu REAL,
    sigma REAL,
    rating REAL,
    PRIMARY KEY (match, solver)
);
CREATE UNIQUE INDEX entries_by_solver ON entries (solver, match);

-- A valid model or certificate for a match, compressed with Zstandard.
CREATE TABLE certificates (
    match INTEGER PRIMARY KEY REFERENCES matches,
    form TEXT NOT NULL CHECK (form IN ('played', 'unnegated', 'pool')),  -- of the formula that it proves
    suffix TEXT NOT NULL,  -- of its file name
    content BLOB NOT NULL
);

-- What players have handed in as evidence.
CREATE TABLE submissions (
    id INTEGER PRIMARY KEY,
    match INTEGER NOT NULL REFERENCES matches,
    account INTEGER NOT NULL REFERENCES accounts,
    sha256 TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'accepted', 'refused')),
    reason TEXT NOT NULL DEFAULT '',
    content BLOB  -- NULL once it has been checked
);
