-- A league of schema version 1, which every later release must open. Do not regenerate it.
PRAGMA application_id = 1363297868;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE accounts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    logouts INTEGER NOT NULL DEFAULT 0  -- a session ends when this changes
);
INSERT INTO "accounts" VALUES(1,'Ada','ada','$argon2id$v=19$m=65536,t=3,p=1$d1uRZwVnwl5Cb4bqbbQ/PA$9cjkljmxpnQMpyRlb/IcmX9IfS1AdTiTSV/54CMRrN8',0);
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
INSERT INTO "entries" VALUES(1,1,3.16894728564667826908e-01,'sat',1.5,'valid','correct',1,0,2.76353894931404973087e+01,8.06590141354368,3.43768525250945700122e+00);
INSERT INTO "entries" VALUES(1,2,3.059004156902863647e-01,'unsat',0.25,NULL,'wrong',2,1,2.23646105068595026912e+01,8.06590141354368,-1.83309373377153761452e+00);
CREATE TABLE formulas (
    sha256 TEXT PRIMARY KEY,
    known TEXT CHECK (known IN ('sat', 'unsat')),  -- from a table or an edition
    proved TEXT CHECK (proved IN ('sat', 'unsat')),
    proof TEXT CHECK (proof IN ('model', 'certificate'))
);
INSERT INTO "formulas" VALUES('6642f3ff4fae6f869a53f303bc768802cec0a16af731686c6bf03f342cf0489e',NULL,'sat','model');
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
INSERT INTO "matches" VALUES(1,'finished',1798761600.0,2700.0,'evidence','sat','6642f3ff4fae6f869a53f303bc768802cec0a16af731686c6bf03f342cf0489e','one.cnf',2236256045302136222,'6642f3ff4fae6f869a53f303bc768802cec0a16af731686c6bf03f342cf0489e','sat','model');
CREATE TABLE names (name TEXT PRIMARY KEY, formula TEXT NOT NULL REFERENCES formulas);
INSERT INTO "names" VALUES('one.cnf','6642f3ff4fae6f869a53f303bc768802cec0a16af731686c6bf03f342cf0489e');
CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "secrets" VALUES('sessions','only for tests');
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
INSERT INTO "solvers" VALUES(1,'real','real',1,'A solver','https://example.org/','f9a2ba511957122bfa67b029061c679703494540b35f02e0e0496a3b0cdcc46a',3.43768525250945700122e+00,1,1,0);
INSERT INTO "solvers" VALUES(2,'liar','liar',NULL,'','','94de5a783f5d17807b0dc760e1be69001dfd5b245cd28b8c78bde69efc6b5389',-1.83309373377153761452e+00,1,0,1);
CREATE TABLE texts (formula TEXT PRIMARY KEY REFERENCES formulas, content BLOB NOT NULL);
INSERT INTO "texts" VALUES('6642f3ff4fae6f869a53f303bc768802cec0a16af731686c6bf03f342cf0489e',X'28B52FFD200E7100007020636E66203120310A3120300A');
CREATE UNIQUE INDEX entries_by_solver ON entries (solver, match);
COMMIT;
