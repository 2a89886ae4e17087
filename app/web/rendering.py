"""Templates to responses. Everything is escaped, and the browser runs only our own files."""

from fastapi.responses import HTMLResponse

from app.web.advice import advice
from app.web.comparison import leaks
from pricefit.presentation.templating import environment

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
}

templates = environment("app.web")
templates.filters |= {"advice": advice, "leaks": leaks}


def render(template: str, **context: object) -> HTMLResponse:
    return HTMLResponse(templates.get_template(template).render(context), headers=HEADERS)
