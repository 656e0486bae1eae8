# The QBF Gallery 2013, after Lonsing, Seidl and Van Gelder, "The QBF Gallery: Behind the Scenes".
# Copy this file, and point each `path` at the published formulas, with a folder for each family.
# `qbf-gallery tools check --all --edition FILE` says which tools are still missing.
#
# Each comment that starts with "Differs" names a difference from the paper.
# Differs: we have not run the tools under tools/. Wrap each in a script that exits with 10 or 20 when it has an answer.
# Differs: samples are drawn with our seed, so they hold other formulas than the paper's.
# Differs: every tool gets cleansed formulas, also between the calls of a chain.
name: gallery-2013
limits: {time: 900, memory: 7G}
report: {title: The QBF Gallery 2013}

tools:
  # Differs: these four are today's releases. For those of 2013, add keys such as `path: tools/depqbf`.
  DepQBF: {from: depqbf}
  Nenofex: {from: nenofex}
  RAReQS: {from: rareqs}
  Bloqqer: {from: bloqqer}
  DepQBF-lazy-qpup: {command: "tools/depqbf-lazy-qpup {input}", base: depqbf}
  QuBE: {command: "tools/qube {input}"}
  GhostQ: {command: "tools/ghostq {input}", base: ghostq}
  GhostQ-CEGAR: {command: "tools/ghostq-cegar {input}", base: ghostq}
  bGhostQ-CEGAR: {command: "tools/bghostq-cegar {input}", base: ghostq}
  Hiqqer3: {command: "tools/hiqqer3 {input}"}
  Qoq: {command: "tools/qoq {input}"}
  dual_Ooq: {command: "tools/dual_ooq {input}", base: ooq}
  sDual_Ooq: {command: "tools/sdual_ooq {input}", base: ooq}
  Hiqqer3e: {command: "tools/hiqqer3e {input} {output}", role: preprocessor}
  Hiqqer3p: {command: "tools/hiqqer3p {input} {output}", role: preprocessor}
  sQueezeBF: {command: "tools/squeezebf {input} {output}", role: preprocessor}
  # Each takes the formula and DepQBF's trace, and writes the certificate in AIGER.
  QBFcert: {command: "tools/qbfcert {input} {trace} {certificate}", role: certifier}
  ResQu: {command: "tools/resqu {input} {trace} {certificate}", role: certifier}

sets:
  library: {path: formulas/library}
  samples: {from: library, sample: {per_family: 6, repeat: 7}}
  eval2012r2: {path: formulas/eval2012r2}  # 345 formulas, and 276 after Bloqqer
  eval2010: {path: formulas/eval2010}  # 568 formulas, and 420 after Bloqqer
  eval2012r2-bloqqer: {from: eval2012r2, preprocess: &bloqqer {tools: {B: Bloqqer}, order: B}}
  eval2010-bloqqer: {from: eval2010, preprocess: *bloqqer}
  bomb: {path: formulas/bomb, sample: &some {count: 150}}
  dungeon: {path: formulas/dungeon, sample: *some}
  planning-CTE: {path: formulas/planning-CTE, sample: *some}
  qbf-hardness: {path: formulas/qbf-hardness, sample: *some}
  reduction-finding: {path: formulas/reduction-finding, sample: *some}
  sauer-reimer: {path: formulas/sauer-reimer, sample: *some}
  # Differs: the preprocessors get the same 150 formulas of an application as the solvers, and all of this set.
  conformant-planning: {path: formulas/conformant-planning}
  AABBCCDD:
    from: eval2012r2
    preprocess: &chain
      tools: &letters {A: Hiqqer3e, B: Bloqqer, C: Hiqqer3p, D: sQueezeBF}
      order: AABBCCDD
      rounds: 6
      time: 120
  AADDBBCC: {from: eval2012r2, preprocess: {<<: *chain, order: AADDBBCC}}
  # The 2QBF track was planned and skipped. To hold it, add a track on this set.
  2qbf: {from: library, filter: {prefix: ae}}

tracks:
  eval2012r2:
    set: eval2012r2
    solvers: &solvers [QuBE, GhostQ, GhostQ-CEGAR, bGhostQ-CEGAR, RAReQS, Hiqqer3, Qoq, dual_Ooq, sDual_Ooq, Nenofex,
                       DepQBF, DepQBF-lazy-qpup]
  eval2010: {set: eval2010, solvers: *solvers}
  eval2012r2-bloqqer: {set: eval2012r2-bloqqer, solvers: *solvers}
  eval2010-bloqqer: {set: eval2010-bloqqer, solvers: *solvers}
  # These two share their runs with the four above.
  # Differs: a formula on which Bloqqer fails is left out here, while the two sets above keep it as it was.
  best-foot-eval2012r2: &best-foot {kind: preprocessor, set: eval2012r2, preprocessors: [Bloqqer], solvers: *solvers}
  best-foot-eval2010: {<<: *best-foot, set: eval2010}
  samples: {set: samples, solvers: *solvers, time: 200, pseudonyms: true}

  bomb: {set: bomb, solvers: *solvers}
  dungeon: {set: dungeon, solvers: *solvers}
  planning-CTE: {set: planning-CTE, solvers: *solvers}
  qbf-hardness: {set: qbf-hardness, solvers: *solvers}
  reduction-finding: {set: reduction-finding, solvers: *solvers}
  sauer-reimer: {set: sauer-reimer, solvers: *solvers}

  alone-eval2012r2: &alone {kind: preprocessing, set: eval2012r2, tools: *letters, orders: [A, B, C, D], time: 300}
  alone-qbf-hardness: {<<: *alone, set: qbf-hardness}
  alone-sauer-reimer: {<<: *alone, set: sauer-reimer}
  alone-planning-CTE: {<<: *alone, set: planning-CTE}
  alone-conformant-planning: {<<: *alone, set: conformant-planning}
  alone-reduction-finding: {<<: *alone, set: reduction-finding}

  ABCD-eval2012r2: &ABCD {kind: preprocessing, set: eval2012r2, tools: *letters, orders: [ABCD], rounds: 6, time: 120}
  ABCD-qbf-hardness: {<<: *ABCD, set: qbf-hardness}
  ABCD-sauer-reimer: {<<: *ABCD, set: sauer-reimer}
  ABCD-planning-CTE: {<<: *ABCD, set: planning-CTE}
  ABCD-conformant-planning: {<<: *ABCD, set: conformant-planning}
  ABCD-reduction-finding: {<<: *ABCD, set: reduction-finding}
  ABCD-12-rounds: {<<: *ABCD, rounds: 12}
  ABCD-24-rounds: {<<: *ABCD, rounds: 24}
  orders: {<<: *ABCD, permutations: ABCD, orders: [AABBCCDD, AABBDDCC, AADDBBCC, BBCCDDAA, DDAABBCC]}

  after-AABBCCDD: {set: AABBCCDD, solvers: *solvers}
  after-AADDBBCC: {set: AADDBBCC, solvers: *solvers}

  # Differs: only DepQBF writes proofs here. Give another solver a `trace` command to enter it.
  # Differs: our own certifier runs beside the two of 2013.
  certificates:
    kind: certification
    set: eval2012r2
    solvers: [DepQBF]
    certifiers: [QBFcert, ResQu]
    limits: {time: 600, memory: 3G}
    certify: {time: 600, memory: 3G}
