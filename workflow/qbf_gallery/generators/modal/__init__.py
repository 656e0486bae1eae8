"""Random CNF□m formulas of the modal logic K_m, after Patel-Schneider and Sebastiani."""
