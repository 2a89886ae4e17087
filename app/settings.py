"""Settings, read from PRICEFIT_* environment variables."""

import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, NonNegativeInt, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import make_url


def _split(value: object) -> object:
    if not isinstance(value, str):
        return value
    return json.loads(value) if value.startswith("[") else value.replace(",", " ").split()


Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="PRICEFIT_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    database_url: SecretStr = SecretStr("sqlite:///models_store/models.db")
    auth: Literal["on", "off"] = "on"
    api_key: SecretStr | None = None
    read_key: SecretStr | None = None
    read_key_sees_sales: bool = False
    allowed_hosts: Names = ()
    cors_origins: Names = ()
    root_path: str = ""
    max_upload_bytes: PositiveInt = 1 << 30
    model_cache_bytes: PositiveInt = 1 << 30
    training_processes: PositiveInt = 2
    max_queued: NonNegativeInt = 16
    max_task_memory_bytes: PositiveInt | None = None
    access_log: bool = True

    @field_validator("root_path")
    @classmethod
    def _one_leading_slash(cls, path: str) -> str:
        return f"/{path.strip('/')}".rstrip("/")

    @property
    def store_folder(self) -> Path:
        """Where the SQLite file is; with another database, still home to the key and metrics."""
        address = self.database_url.get_secret_value()
        is_file = address.startswith("sqlite")
        return Path(make_url(address).database or "").parent if is_file else Path("models_store")
