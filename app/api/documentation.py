"""Additions to the OpenAPI schema that FastAPI cannot see, since access is checked before it."""

from typing import Any

from app.api.access import PUBLIC

DESCRIPTION = """Upload past sales to **POST /train**, then ask **GET /predict** for a price.
To try it, download the [synthetic example table](example.csv)."""
# Without the first, Swagger UI sends the schema's address to an outside validator.
SWAGGER_OPTIONS = {"validatorUrl": None, "tryItOutEnabled": True}


def with_access(schema: dict[str, Any]) -> dict[str, Any]:
    """The key is optional in the schema because requests from the server's machine need none."""
    schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations in schema["paths"].items():
        for operation in operations.values():
            operation["security"] = [] if PUBLIC.fullmatch(path) else [{"key": []}, {}]
    return schema
