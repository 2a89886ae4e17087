"""Options that come with a file, as the text fields of a form."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator
from pydantic.fields import FieldInfo

from pricefit.errors import InvalidInputError, clip
from pricefit.options.reading import ReadOptions

WHERE = "Keep the rows that meet every comparison, such as price>1000 or type=house|flat."


class FileOptions(ReadOptions):
    model_config = ConfigDict(allow_inf_nan=False)

    @classmethod
    def parse(cls, fields: Iterable[tuple[str, str]]) -> Self:
        """Read options as a form gives them: as text, with lists repeated and blanks unset."""
        values: dict[str, Any] = {}
        for name, text in fields:
            cls._require_option(name)
            if not text:
                continue
            if takes_list(cls.model_fields[name].annotation):
                values.setdefault(name, []).append(text)
            elif values.setdefault(name, text) != text:
                raise conflict(f"{name} is given twice, with different values. Give it once.")
        return cls.of(**values)

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Read options as Python gives them: None is unset, and one text is a list of one."""
        values = {}
        for name, value in options.items():
            cls._require_option(name)
            if value is not None:
                listed = isinstance(value, str) and takes_list(cls.model_fields[name].annotation)
                values[name] = [value] if listed else value
        return validated(cls, **values)

    @classmethod
    def _require_option(cls, name: str) -> None:
        if name not in cls.model_fields:
            near = get_close_matches(name, cls.model_fields, n=1)
            hint = f"Did you mean '{near[0]}'?" if near else "The options are listed at /docs."
            raise InvalidInputError("unknown_option", f"No option '{clip(name)}'. {hint}")

    @field_validator("columns", mode="before")
    @classmethod
    def _split_columns(cls, names: Any) -> Any:
        return names[0].split(",") if isinstance(names, list) and len(names) == 1 else names


def validated[Options: BaseModel](kind: type[Options], /, **values: Any) -> Options:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        value = values[name := str(first["loc"][0])]
        shown = ",".join(map(str, value)) if isinstance(value, list) else value
        detail = f"{name}={clip(shown)}: {first['msg'].removeprefix('Value error, ')}."
        raise InvalidInputError("invalid_option", detail) from None


def described(field: FieldInfo) -> str:
    default = "" if field.default in (None, []) else f" Default: {str(field.default).lower()}."
    return f"{field.description}{default}"


def takes_list(annotation: Any) -> bool:
    return any(get_origin(each) is list for each in (annotation, *get_args(annotation)))


def conflict(detail: str) -> InvalidInputError:
    return InvalidInputError("conflicting_options", detail)
