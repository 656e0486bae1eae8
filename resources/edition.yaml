# An edition: tools, sets of formulas, and tracks that bring them together. Paths start at this file.
# Run it with `qbf-gallery run edition.yaml`. Only the runs that are missing are made, so edit it freely.
name: mine
seed: 1
limits: {time: 2, memory: 4G}  # for each run: wall-clock seconds, and the memory of all its processes

tools:  # beside the catalogue, which `qbf-gallery tools` lists
  # Exit code 10 means true, and 20 false. Try your solver with `qbf-gallery tools check my-solver`.
  # my-solver: {command: "./my-solver {input}", formats: [qdimacs]}

sets:
  submitted:
    path: formulas  # a folder or an archive; each sub-folder is a family
    # answers: answers.csv  # known answers, with the columns formula and answer
  # hard: {from: submitted, drop_trivial: {solvers: [depqbf, caqe], under: 1}}
  # sampled: {from: hard, sample: {per_family: 6}}
  # kbkf: {generate: KBKF, sizes: 5..75}

tracks:
  pcnf:
    set: submitted
    solvers: [depqbf, caqe]  # add my-solver here
  # crafted: {kind: crafted, set: kbkf, solvers: [depqbf, caqe]}
  # proofs: {kind: certification, set: sampled, solvers: [depqbf]}
