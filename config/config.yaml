# The demo: every kind of track, on generated formulas, in a few minutes. README.md in this folder explains each key.
name: demo
seed: 1
limits: {time: 1, memory: 2G}
disputes: {time: 3}  # for each formula that is in dispute, or audited

sets:
  families: {generate: [EQ, KBKF, PARITY, CR, TRUEKBKF, TRUEPARITY], sizes: 4..28 by 4}
  random: {generate: random, sizes: 150..250 by 20, count: 2}
  submitted: {from: [families, random], dedupe: true}
  hard: {from: submitted, drop_trivial: {solvers: [depqbf, caqe], under: 0.02}}
  selected:
    from: hard
    select: {count: 12, solvers: [depqbf, caqe], time: 0.3, per_family: {min: 1, max: 3}}
  easy: {from: submitted, filter: {variables: ..40}, sample: {per_family: 1}}
  sampled: {from: submitted, sample: {per_family: 2}}
  simplified:
    from: sampled
    preprocess:
      # Four configurations of Bloqqer stand in for the four preprocessors of the 2013 Gallery.
      tools: &letters {A: bloqqer-no-exp, B: bloqqer, C: bloqqer-no-exp-ve, D: bloqqer-basic}
      order: AABBCCDD
      rounds: 6
  ladders: {generate: [EQ, KBKF, TRUEPARITY], sizes: 5..40 by 5}
  domino: {generate: domino, sizes: 5..17 by 2}
  short-games: {from: domino, sample: {count: 4}}
  resampled: {from: hard, sample: {per_family: 1, repeat: 3}}
  adders: {generate: adder, sizes: 2..6}
  two-blocks: {generate: random-2qbf, sizes: 140..220 by 20, count: 2, scramble: true}
  # Qute 1.1 is wrong on a gate with complementary inputs. A certificate settles the dispute.
  pitfall: {path: complementary-inputs.qcir}
  modal: {generate: modal, sizes: 8..64 by 14, count: 3, parameters: {depth: 1, variables: 3}}

tracks:
  pcnf:
    set: selected
    solvers: [depqbf, depqbf-ldq, caqe, caqe-bloqqer, rareqs, qute, qfun, nenofex]
  non-cnf: {set: domino, solvers: [qute, qfun, caqe]}
  dqbf: {set: adders, solvers: [z3, cvc5]}
  crafted: {kind: crafted, set: ladders, solvers: [depqbf, caqe, rareqs, qute], time: 0.5}
  2qbf: {set: two-blocks, solvers: [depqbf, caqe, rareqs], repetitions: 2, time: 0.5}
  race: {set: submitted, solvers: [depqbf, caqe, nenofex], race: 1, time: 0.3}
  samples: {set: resampled, solvers: [depqbf, caqe], time: 0.3}
  memory: {set: short-games, solvers: [depqbf, rareqs], time: 0.5, limits: [{memory: 2G}, {memory: 16M}]}
  modal: {set: modal, solvers: [depqbf, caqe], time: 0.5}
  orders: {kind: preprocessing, set: sampled, tools: *letters, orders: [A, B, C, D, ABCD, DCBA, AABBCCDD], rounds: 6}
  after-AABBCCDD: {set: simplified, solvers: [depqbf, caqe], time: 0.5}
  preprocessors:
    kind: preprocessor
    set: sampled
    preprocessors: [bloqqer, bloqqer-basic]
    solvers: [depqbf, caqe]
    time: 0.3
    preprocess: {time: 1}
  pitfall: {set: pitfall, solvers: [qute, qfun]}
  proofs: {kind: certification, set: easy, solvers: [depqbf], time: 5}
