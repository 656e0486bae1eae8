# Random modal formulas after Patel-Schneider and Sebastiani, translated to QBF. docs/generators.md explains the
# parameters. The report's figure "Shares and median time against L/N" has a curve for each setting.
# For a first look, lower `count` and `time`; a larger count later keeps the runs that were made.
#
# Differences from the published experiments:
# - They timed the modal solvers DLP and *SAT. Here QBF solvers get our translation.
# - The formulas follow the authors' distributions, and are not their files.
# - Their slides give no N for depth 2, so we take 4. The range of L and the formulas per point are our choice too.
name: modal
limits: {time: 60, memory: 4G}
report:
  title: Random modal formulas
  intro: >
    The old method makes each atom a variable with probability p. Its clauses without a box soon contradict each
    other, so large formulas are *trivially unsatisfiable*. The new method gives every clause a box.

sets:
  old: &sweep
    generate: modal
    sizes: 10, 20, 40..600 by 40  # L, the number of clauses
    count: 100
    parameters: {method: old, d: 2, N: 4, C: 3, p: 0.5}
  new: {<<: *sweep, parameters: {method: new, d: 2, N: 4, C: 3, p: 0.5}}
  new-shorter: {<<: *sweep, parameters: {method: new, d: 2, N: 4, C: 2.5, p: 0.5}}
  # Most clauses are binary, with one variable and one box.
  d3-N3: {<<: *sweep, parameters: &lists {method: new, d: 3, N: 3, C: [[1, 8, 1]], p: [[[1, 0], [0, 3, 0], [0, 3, 3, 0]]]}}
  d3-N4: {<<: *sweep, parameters: {<<: *lists, N: 4}}
  d4-N3: {<<: *sweep, parameters: {<<: *lists, d: 4}}
  d4-N4: {<<: *sweep, parameters: {<<: *lists, d: 4, N: 4}}
  all: {from: [old, new, new-shorter, d3-N3, d3-N4, d4-N3, d4-N4]}

tracks:
  modal: {set: all, solvers: [depqbf, caqe]}
