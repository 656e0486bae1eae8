# The tools that any edition can name. The keys are those of an edition's `tools:` (config/README.md).

# Built on first use, each in its own conda environment.
depqbf:
  command: depqbf {input}
  environment: depqbf.yaml
  trace: >-
    depqbf --trace=bqrp --dep-man=simple --traditional-qcdcl --no-qbce-dynamic
    --no-dynamic-nenofex --no-trivial-falsity --no-trivial-truth {input}
  statistics:  # It prints them when it is stopped at the time limit.
    decisions: '^decisions:\s+(\d+)'
    propagations: '^propagations:\s+(\d+)'
    backtracks: '^backtracks:\s+(\d+)'
  version: "6.03"
  author: Florian Lonsing
  technique: QCDCL
  source: https://github.com/lonsing/depqbf
depqbf-v1:
  command: depqbf --qdo --no-dynamic-nenofex {input}
  from: depqbf
  partial: depqbf --qdo --no-dynamic-nenofex {input}
depqbf-ldq: {from: depqbf, args: --long-dist-res --dep-man=simple, technique: QCDCL with long-distance resolution}
caqe:
  command: caqe {input}
  environment: caqe.yaml
  partial: caqe --qdo {input}
  version: 4.0.1
  author: Leander Tentrup
  technique: clausal abstraction
  source: https://github.com/ltentrup/caqe
caqe-no-expansion: {from: caqe, args: --expansion-refinement none}
caqe-dependencies: {from: caqe, args: --dependency-schemes 1}
rareqs:
  command: rareqs {input}
  environment: rareqs.yaml
  version: "1.1"
  author: Mikoláš Janota
  technique: expansion with abstraction refinement
qute:
  command: qute {input}
  environment: qute.yaml
  formats: [qdimacs, qcir]
  trace: qute --trace {input}
  statistics:  # It prints them with `args: --print-stats`.
    learned_clauses: '^Number of learned clauses: (\d+)'
    learned_terms: '^Number of learned terms: (\d+)'
    backtracks: '^Number of backtracks: (\d+)'
  version: "1.1"
  author: Tomáš Peitl, Friedrich Slivovsky, Stefan Szeider
  technique: QCDCL with dependency learning
  source: https://github.com/fslivovsky/qute
qute-no-learning: {from: qute, args: --dependency-learning off, technique: QCDCL}
qute-rrs: {from: qute, args: --rrs both, trace: []}  # its proofs rest on a dependency scheme
qfun:
  command: qfun {input}
  environment: qfun.yaml
  formats: [qdimacs, qcir]
  statistics:
    refinements: '^c sum refine counter: (\d+)'
    outer_refinements: '^c top level refine counter: (\d+)'
  version: "1.0"
  author: Mikoláš Janota
  technique: expansion with learned strategies
  source: https://github.com/MikolasJanota/qfun
qfun-no-learning: {from: qfun, args: --no-l, technique: expansion}
nenofex:
  command: nenofex {input}
  environment: nenofex.yaml
  statistics: {expansions: '^finished after (\d+) expansions'}  # It prints them with `args: -v`.
  version: "1.1"
  author: Florian Lonsing, Armin Biere
  technique: expansion in negation normal form
  source: https://github.com/lonsing/nenofex
bloqqer:
  command: bloqqer --ignore {input} {output}  # without --ignore, it obeys options in a formula's comments
  role: preprocessor
  environment: bloqqer.yaml
  trace: bloqqer --ignore --qrat={trace} {input} {output}
  version: "037"
  author: Armin Biere, Florian Lonsing, Martina Seidl
  technique: blocked clause elimination, variable elimination, expansion
bloqqer-no-exp: {from: bloqqer, args: --no-exp}
bloqqer-no-exp-ve: {from: bloqqer-no-exp, args: --no-ve}
bloqqer-basic: {from: bloqqer-no-exp-ve, args: --no-bce --no-ble --no-cce --no-hbce}
caqe-bloqqer: {stages: [bloqqer, caqe], base: caqe, author: Leander Tentrup, technique: clausal abstraction after Bloqqer}
z3:
  command: z3 {input}
  environment: z3.yaml
  formats: [smt2]
  lines: {sat: sat, unsat: unsat}
  version: 5.1.0
  author: Leonardo de Moura, Nikolaj Bjørner
  technique: SMT with uninterpreted functions
  source: https://github.com/Z3Prover/z3
cvc5:
  command: cvc5 --finite-model-find {input}
  environment: cvc5.yaml
  formats: [smt2]
  lines: {sat: sat, unsat: unsat}
  version: 1.5.0
  author: the cvc5 developers
  technique: SMT with finite model finding
  source: https://github.com/cvc5/cvc5

# Brought by the user: on PATH, or with `tools: {NAME: {path: FILE}}`.
# `tried: false` marks a call that was read from the tool's source and has not been run.
qratpre+:
  command: qratpre+ --print-formula {input}
  role: preprocessor
  source: https://github.com/lonsing/qratpreplus
hqspre:
  command: hqspre {input} -o {output}
  role: preprocessor
  formats: [qdimacs, dqdimacs]
  source: https://github.com/meelgroup/hqspre
caqe-hqspre: {stages: [hqspre, caqe], base: caqe, author: Leander Tentrup, tried: false}
caqe-hqspre-bloqqer: {stages: [hqspre, bloqqer, caqe], base: caqe, author: Leander Tentrup, tried: false}
miniqu: {command: "miniQU {input}", source: "https://github.com/fslivovsky/miniQU", tried: false}
miniqu-q: {from: miniqu, args: -ccmin-mode=3}
miniqu-q-dl: {from: miniqu-q, args: -dl}
miniqu-ldq-dl: {from: miniqu-q-dl, args: -mode=2}
miniqu-qcir: {from: miniqu, args: -qcir -ccmin-mode=2, formats: [qcir]}
pedant:
  command: pedant {input}
  certificate: pedant {input} --aag {certificate}
  formats: [dqdimacs, qdimacs]
  source: https://github.com/fslivovsky/pedant-solver
  tried: false
dqbdd: {command: "dqbdd {input}", formats: [dqdimacs], source: "https://github.com/jurajsic/DQBDD", tried: false}
hqs: {command: "hqs {input}", formats: [dqdimacs], source: its authors at the University of Freiburg, tried: false}
quabs:
  command: quabs {input}
  certificate: quabs -c {input}
  formats: [qcir]
  source: https://github.com/ltentrup/quabs
  tried: false
quabs-caqe: {stages: [quabs, caqe], base: quabs, tried: false}
cqesto: {command: "cqesto {input}", formats: [qcir], source: "https://github.com/MikolasJanota/cqesto", tried: false}
ghostq:
  command: ghostq-solve {input} 0
  formats: [qcir]
  source: >-
    William Klieber's GhostQ; write a script ghostq-solve that pipes its converter's output for "$1"
    into `ghostq - -s-cnf -cegar "$2"`
  tried: false
ghostq-cegar: {from: ghostq, command: "ghostq-solve {input} 1"}
dynqbf: {command: "dynqbf -f {input}", source: "https://github.com/gcharwat/dynqbf", tried: false}
