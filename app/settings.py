"""Settings, read from PRICEFIT_* environment variables."""

from pydantic import PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PRICEFIT_", env_ignore_empty=True, frozen=True)

    database_url: str = "sqlite:///models_store/models.db"
    max_upload_bytes: PositiveInt = 1 << 30
    model_cache_bytes: PositiveInt = 1 << 29
