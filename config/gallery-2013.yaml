# The QBF Gallery 2013, after Lonsing, Seidl and Van Gelder, "The QBF Gallery: Behind the Scenes".
# Copy this file, and point each `path` at the published formulas and at your builds of the tools.
name: gallery-2013
limits: {time: 900, memory: 7G}

tools:
  # These three are in no package registry. Wrap each so that it takes an input and an output file, and exits with
  # 10 or 20 when it solves the formula.
  hiqqer3e: {command: "tools/hiqqer3e {input} {output}", role: preprocessor}
  hiqqer3p: {command: "tools/hiqqer3p {input} {output}", role: preprocessor}
  squeezebf: {command: "tools/squeezebf {input} {output}", role: preprocessor}
  # QBFcert as an outside certifier: a script that takes the formula and the trace, and writes the certificate.
  qbfcert: {command: "tools/qbfcert {input} {trace} {certificate}", role: certifier}
  # The catalogue has today's releases. For those of 2013, add lines such as `depqbf: {path: tools/depqbf}`.

sets:
  library: {path: formulas/library}  # a folder for each family
  samples: {from: library, sample: {per_family: 6, repeat: 7}}
  main: {path: formulas/main}
  2qbf: {from: library, filter: {prefix: ae}}
  application-1: {path: formulas/application-1, sample: &some {count: 150}}
  application-2: {path: formulas/application-2, sample: *some}
  application-3: {path: formulas/application-3, sample: *some}
  application-4: {path: formulas/application-4, sample: *some}
  application-5: {path: formulas/application-5, sample: *some}
  application-6: {path: formulas/application-6, sample: *some}
  AABBCCDD:
    from: main
    preprocess: &chain
      tools: &letters {A: hiqqer3e, B: bloqqer, C: hiqqer3p, D: squeezebf}
      order: AABBCCDD
      rounds: 6
      time: 120
  AADDBBCC: {from: main, preprocess: {<<: *chain, order: AADDBBCC}}

tracks:
  main: {set: main, solvers: &solvers [depqbf, rareqs, nenofex]}  # add the other entries here
  samples: {set: samples, solvers: *solvers, time: 200, pseudonyms: true}
  2qbf: {set: 2qbf, solvers: *solvers}
  application-1: {set: application-1, solvers: *solvers}
  application-2: {set: application-2, solvers: *solvers}
  application-3: {set: application-3, solvers: *solvers}
  application-4: {set: application-4, solvers: *solvers}
  application-5: {set: application-5, solvers: *solvers}
  application-6: {set: application-6, solvers: *solvers}
  best-foot-forward: {kind: preprocessor, set: main, preprocessors: [bloqqer], solvers: *solvers}
  individually: {kind: preprocessing, set: main, tools: *letters, orders: [A, B, C, D], time: 300}
  orders:
    kind: preprocessing
    set: main
    tools: *letters
    permutations: ABCD
    orders: [AABBCCDD, AABBDDCC, AADDBBCC, BBCCDDAA, DDAABBCC]
    rounds: 6
    time: 120
  rounds-12: {kind: preprocessing, set: main, tools: *letters, orders: [AABBCCDD], rounds: 12, time: 120}
  rounds-24: {kind: preprocessing, set: main, tools: *letters, orders: [AABBCCDD], rounds: 24, time: 120}
  after-AABBCCDD: {set: AABBCCDD, solvers: *solvers}
  after-AADDBBCC: {set: AADDBBCC, solvers: *solvers}
  certificates:
    kind: certification
    set: main
    solvers: [depqbf]
    certifiers: [qbfcert]
    limits: {time: 600, memory: 3G}
    certify: {time: 600, memory: 3G}
