"""What was found out about a file."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Layout(BaseModel):
    """How a file was read."""

    model_config = ConfigDict(frozen=True)

    format: Literal["csv", "xlsx", "xls", "parquet", "json", "jsonl", "frame"] = Field(
        description="`csv` stands for any delimited or space-aligned text."
    )
    gzip: bool = False
    encoding: str | None = None
    delimiter: str | None = Field(default=None, description="Null for a single column.")
    sheet: str | None = None
    sheets: list[str] | None = Field(default=None, description="All sheets of the workbook.")
    skip_rows: int = Field(default=0, description="Rows above the header.")
    header: bool = Field(default=True, description="Whether the file has a header.")
