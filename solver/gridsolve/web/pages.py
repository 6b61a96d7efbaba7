"""The HTML pages: each is a fragment in one shared frame, with a script of the same name."""

from pathlib import Path
from string import Template

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, Response
from fastapi.staticfiles import StaticFiles

from gridsolve.web.refusals import response_for

_STATIC = Path(__file__).with_name("static")
_PAGES = {
    "/": ("explorer", "Explore"),
    "/rules": ("rules", "The games"),
    "/winners": ("winners", "Winners by grid size"),
    "/safe-squares": ("safe-squares", "Safe squares"),
    "/arena": ("lobby", "Arena"),
    "/arena/history": ("history", "Games and players"),
    "/arena/{id}": ("game", "Arena game"),
    "/docs": ("docs", "HTTP API"),
}


def add_pages(app: FastAPI) -> None:
    """Add the pages, the static files and the answer to an unknown path."""
    for path, (name, title) in _PAGES.items():
        script = f'<script type="module" src="/static/pages/{name}.js"></script>'
        _add_page(app, path, _framed(name, title, script))
    app.mount("/static", StaticFiles(directory=_STATIC))
    missing = _framed("missing", "No such page", "")

    async def not_found(request: Request, error: Exception) -> Response:
        """Give a person a page, and a program the usual JSON."""
        wants_html = "text/html" in request.headers.get("accept", "")
        if wants_html and not request.url.path.startswith("/api/"):
            return HTMLResponse(missing, 404)
        return response_for(error)

    app.add_exception_handler(404, not_found)


def _framed(name: str, title: str, script: str) -> str:
    """Return the whole HTML of a page: its fragment inside the shared frame."""
    return Template(_fragment("frame")).substitute(
        name=name, title=title, script=script, content=_fragment(name)
    )


def _fragment(name: str) -> str:
    return (_STATIC / "pages" / f"{name}.html").read_text(encoding="utf-8")


def _add_page(app: FastAPI, path: str, html: str) -> None:
    async def page(request: Request) -> HTMLResponse:
        return HTMLResponse(html)

    app.add_route(path, page, include_in_schema=False)
