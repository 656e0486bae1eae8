CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO secrets VALUES ('sessions', hex(randomblob(32)));

CREATE TABLE accounts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    logouts INTEGER NOT NULL DEFAULT 0  -- a session ends when this changes
);

CREATE TABLE solvers (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL UNIQUE,
    account INTEGER REFERENCES accounts,  -- NULL: the organiser's
    description TEXT NOT NULL,
    source TEXT NOT NULL,
    token_hash TEXT UNIQUE,
    -- Derived from the entries.
    rating REAL NOT NULL DEFAULT 0,
    matches INTEGER NOT NULL DEFAULT 0,
    wins INTEGER NOT NULL DEFAULT 0,
    wrong INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE formulas (
    sha256 TEXT PRIMARY KEY,
    known TEXT CHECK (known IN ('sat', 'unsat')),  -- from a table or an edition
    proved TEXT CHECK (proved IN ('sat', 'unsat')),
    proof TEXT CHECK (proof IN ('model', 'certificate'))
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
    -- Derived; NULL while the match is not rated.
    answer TEXT CHECK (answer IN ('sat', 'unsat')),
    evidence TEXT
);

CREATE TABLE entries (
    match INTEGER NOT NULL REFERENCES matches,
    solver INTEGER NOT NULL REFERENCES solvers,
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
