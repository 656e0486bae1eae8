# The QBF Gallery 2023, after Heisinger, Pulina and Seidl, "The QBF Gallery 2023".
# Copy this file, and point each `path` at the published formulas and at your builds of the tools.
# `qbf-gallery tools check --all --edition FILE` says which tools are still missing.
#
# Each comment that starts with "Differs" names a difference from the paper.
# Differs: the catalogue's solvers are the releases that `qbf-gallery tools` builds, not the binaries of 2023.
# Differs: every solver gets cleansed formulas. The Gallery cleansed QCIR only for the solvers that needed it.
# Differs: the roster has an author, technique or reference only where the catalogue knows it.
name: gallery-2023
limits: {time: 900, memory: 8G}
report: {title: The QBF Gallery 2023}

tools:
  bloqqer-qdo: {from: bloqqer, args: --qdo}
  # Differs: the paper does not say how an entry divides its time among its stages. Here they get equal shares.
  CAQE-Bloqqer: &caqe {stages: [bloqqer-qdo, caqe], base: caqe, author: Leander Tentrup}
  CAQE-HQSpre: {<<: *caqe, stages: [hqspre, caqe]}
  CAQE-pre: {<<: *caqe, stages: [hqspre, bloqqer, caqe]}
  DepQBF-v0: {from: depqbf, submitted: true}
  DepQBF-v1: {from: depqbf-v1, submitted: true}
  dynQBF: {from: dynqbf}
  miniQU-q: {from: miniqu-q, submitted: true}
  miniQU-q-dl: {from: miniqu-q-dl, submitted: true}
  miniQU-ldq-dl: {from: miniqu-ldq-dl, submitted: true}
  Pedant: {from: pedant, submitted: true}
  Qute: {from: qute}
  RAReQS: {from: rareqs}

  CQESTO: {from: cqesto}
  GhostQ-plain: {from: ghostq}
  GhostQ-cegar: {from: ghostq-cegar}
  QFUN: {from: qfun}
  QuAbS: {from: quabs, submitted: true}
  # Differs: these two get our conversion of the circuit to clauses, not their authors'.
  QuAbS-CAQE: {stages: [quabs, hqspre, caqe], base: quabs}
  QuAbS-CAQE-HQSpre: {stages: [hqspre, caqe], base: quabs}
  miniQU-dl: {from: miniqu-qcir, args: -dl, submitted: true}
  miniQU-pre-dl: {from: miniQU-dl, path: tools/miniQU_pre}
  miniQU-pre-nodl-ldq: {from: miniqu-qcir, args: -mode=2, path: tools/miniQU_pre, submitted: true}

  DQBDD: {from: dqbdd}
  HQS-2020: {from: hqs, path: tools/hqs-2020, submitted: true}
  HQS-2022: {from: hqs, path: tools/hqs-2022, submitted: true}

  Bloqqer: {from: bloqqer}
  HQSpre: {from: hqspre}
  QRATPre+: {from: qratpre+, submitted: true}

sets:
  # The 518 submitted QDIMACS formulas, with a folder for each family.
  # Differs: the probes are our choice, and the selection is ours, so it gives other formulas than the Gallery's 130.
  # For those, write `pcnf: {path: ...}` with the published set.
  submitted: {path: formulas/submitted, drop_trivial: {solvers: &probes [depqbf, caqe, rareqs], under: 1}}
  selected: {from: submitted, select: {count: 130, solvers: *probes, per_family: 14..21, balance: difficulty}}
  older: {path: formulas/older}
  pcnf: {from: [older, selected]}
  non-cnf: {path: formulas/qcir}
  dqbf: {path: formulas/dqbf}
  crafted:
    # Differs: MIRRORCR, REVTWINMODEQ, TWINCR and TWINEQ are reconstructed, and may not equal the Gallery's files.
    generate: [CR, EQ, KBKF, LDKBKF, LDPARITY, MIRRORCR, PARITY, QRETRUEKBKF, REVTWINMODEQ, TRAPDOOR, TRUEKBKF,
               TRUEPARITY, TWINCR, TWINEQ]
    sizes: 5..75

tracks:
  pcnf:
    set: pcnf
    solvers: &pcnf [CAQE-Bloqqer, CAQE-HQSpre, CAQE-pre, DepQBF-v0, DepQBF-v1, dynQBF, miniQU-q, miniQU-q-dl,
                    miniQU-ldq-dl, Pedant, Qute, RAReQS]
    # Differs: the Gallery allowed three variants. This counts every entry of a person, also those chosen for them.
    max_per_author: 3
  # The first repetition at 8G shares its runs with the track above.
  repeats: {set: pcnf, solvers: *pcnf, repetitions: 2, limits: [{memory: 8G}, {memory: 100G}]}
  non-cnf:
    set: non-cnf
    solvers: [CQESTO, GhostQ-plain, GhostQ-cegar, QFUN, Qute, QuAbS, QuAbS-CAQE, QuAbS-CAQE-HQSpre, miniQU-dl,
              miniQU-pre-dl, miniQU-pre-nodl-ldq]
    max_per_author: 3
  dqbf: {set: dqbf, solvers: [DQBDD, HQS-2020, HQS-2022, Pedant], max_per_author: 3}
  crafted: {kind: crafted, set: crafted, solvers: *pcnf, max_per_author: 3}
  # Differs: a formula is also removed if a preprocessor crashes or runs out of memory, and not only at a timeout.
  preprocessors:
    kind: preprocessor
    set: pcnf
    preprocessors: [Bloqqer, HQSpre, QRATPre+]
    solvers: *pcnf
    preprocess: {time: 900}
