"""What FastAPI cannot see for the OpenAPI schema: access, and what routes parse themselves."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from app.api.access import PUBLIC
from app.api.problems import Problem
from app.api.schemas import AliasTarget, Batch
from pricefit.options.forms import FileOptions, described

Schema = dict[str, Any]
DESCRIPTION = """Upload past sales to **POST /train**, then ask **GET /predict** for a price.
To try it, download the [synthetic example table](example.csv)."""
# Without the first, Swagger UI sends the schema's address to an outside validator.
SWAGGER_OPTIONS = {"validatorUrl": None, "tryItOutEnabled": True}
REFERENCE = "#/components/schemas/{model}"
CSV: dict[int | str, Any] = {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}


def completed(schema: Schema) -> Schema:
    """The key is optional in the schema because requests from the server's machine need none."""
    components = schema["components"]
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    components["schemas"] |= schemas_of(AliasTarget, Batch, Problem)
    for path, operations in schema["paths"].items():
        for operation in operations.values():
            operation["security"] = [] if PUBLIC.fullmatch(path) else [{"key": []}, {}]
    _split_mixed_enums(components)
    return schema


def schemas_of(*kinds: type[BaseModel]) -> Schema:
    return models_json_schema([(kind, "validation") for kind in kinds], ref_template=REFERENCE)[1][
        "$defs"
    ]


def _split_mixed_enums(node: object) -> None:
    """Client generators take an enum to be of one type."""
    if isinstance(node, dict):
        if isinstance(node.get("enum"), list) and "type" not in node:
            values = node.pop("enum")
            node["anyOf"] = [
                {"type": name, "enum": [value for value in values if isinstance(value, kind)]}
                for name, kind in (("string", str), ("integer", int))
            ]
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        _split_mixed_enums(child)


def reference(name: str) -> Schema:
    return {"$ref": REFERENCE.format(model=name)}


def query_parameter(name: str, schema: Schema) -> Schema:
    return {"name": name, "in": "query", "schema": schema}


def describe_options(kind: type[BaseModel]) -> list[Schema]:
    return [
        query_parameter(name, schema) | {"description": schema.pop("description")}
        for name, schema in kind.model_json_schema()["properties"].items()
    ]


def form_fields(kind: type[FileOptions]) -> dict[str, Schema]:
    """Each option as a form takes it: of one type, and unset by being empty."""
    fields = kind.model_json_schema()["properties"]
    for name, field in fields.items():
        choices = [each for each in field.pop("anyOf", []) if each["type"] != "null"]
        field.pop("default", None)
        field |= choices[0] if len(choices) == 1 else {"type": "string"} if choices else {}
        field["description"] = described(kind.model_fields[name])
        # Swagger UI then starts the field empty.
        field["examples"] = [[] if field["type"] == "array" else ""]
    return fields


def describe_form(kind: type[FileOptions]) -> Schema:
    about = "CSV, Excel, Parquet or JSON. Repeat it to read several files as one table."
    file = {"type": "string", "format": "binary", "description": about}
    fields = {"file": file} | form_fields(kind)
    form = {"type": "object", "required": ["file"], "properties": fields}
    return describe_body(form, "multipart/form-data")


def describe_body(schema: Schema, media_type: str = "application/json") -> Schema:
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}
