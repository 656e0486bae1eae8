from tests.formulas.conftest import solve

__all__ = ["solve"]
