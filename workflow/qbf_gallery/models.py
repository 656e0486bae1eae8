"""What all models of the edition file share."""

from typing import Annotated, Any, Literal

import pydantic


class Model(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, defer_build=True, validate_by_name=True)


def lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def listed(value: Any) -> Any:
    """One item may be written without brackets."""
    return [value] if isinstance(value, str | dict) else value


Names = Annotated[list[str], pydantic.BeforeValidator(listed)]
Format = Annotated[Literal["qdimacs", "qcir", "dqdimacs", "smt2"], pydantic.BeforeValidator(lower)]
