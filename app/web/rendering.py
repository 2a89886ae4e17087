"""Templates to responses. Everything is escaped, and the browser runs only our own files."""

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from app.web import figures, wording
from pricefit.errors import counted

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
}

templates = Environment(
    loader=PackageLoader("app.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= {
    "amount": figures.amount,
    "cell": figures.cell,
    "counted": counted,
    "fixed": figures.fixed,
    "number": figures.number,
    "percent": figures.percent,
    "signed": figures.signed,
    "in_words": wording.in_words,
    "method": wording.method,
    "model_title": wording.title,
    "reason": wording.reason,
    "part": wording.part,
    "setting": wording.setting,
}


def render(template: str, **context: object) -> HTMLResponse:
    return HTMLResponse(templates.get_template(template).render(context), headers=HEADERS)
