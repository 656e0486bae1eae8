"""Finding a tool's faults on random formulas, and shrinking the formulas that show them."""
