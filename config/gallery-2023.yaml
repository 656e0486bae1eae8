# The QBF Gallery 2023, after Heisinger, Pulina and Seidl, "The QBF Gallery 2023".
# Copy this file, and point each `path` at the published formulas. `qbf-gallery tools` says which tools you must bring:
# put them on PATH, or add lines such as `tools: {hqspre: {path: tools/hqspre}}`.
name: gallery-2023
limits: {time: 900, memory: 8G}

sets:
  # How the new QDIMACS formulas were chosen. Our selection is an integer programme, and so differs from the Gallery's.
  submitted: {path: formulas/submitted, drop_trivial: {solvers: &probes [depqbf, caqe, rareqs], under: 1}}
  selected: {from: submitted, select: {count: 130, solvers: *probes, per_family: 14..21, balance: difficulty}}
  # The sets as they were published.
  pcnf: {path: formulas/pcnf}
  non-cnf: {path: formulas/qcir}
  dqbf: {path: formulas/dqbf}
  crafted:
    # MIRRORCR, REVTWINMODEQ, TWINCR and TWINEQ are reconstructed, and may differ from the Gallery's files.
    generate: [CR, EQ, KBKF, LDKBKF, LDPARITY, MIRRORCR, PARITY, QRETRUEKBKF, REVTWINMODEQ, TRAPDOOR, TRUEKBKF,
               TRUEPARITY, TWINCR, TWINEQ]
    sizes: 5..75

tracks:
  pcnf:
    set: pcnf
    solvers: &pcnf [caqe-bloqqer, caqe-hqspre, caqe-hqspre-bloqqer, depqbf, depqbf-v1, dynqbf, miniqu-q, miniqu-q-dl,
                    miniqu-ldq-dl, qute, qute-rrs, rareqs]
    max_per_author: 3
  repeats: {set: pcnf, solvers: *pcnf, repetitions: 2, limits: [{memory: 8G}, {memory: 100G}]}
  non-cnf:
    set: non-cnf
    solvers: [cqesto, ghostq, ghostq-cegar, miniqu-qcir, qfun, quabs, quabs-caqe, qute]
    max_per_author: 3
  dqbf: {set: dqbf, solvers: [dqbdd, hqs, pedant]}
  crafted: {kind: crafted, set: crafted, solvers: *pcnf}
  preprocessors:
    kind: preprocessor
    set: pcnf
    preprocessors: [bloqqer, hqspre, qratpre+]
    solvers: [caqe, depqbf, rareqs]
    preprocess: {time: 900}
