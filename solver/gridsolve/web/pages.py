"""The HTML pages: each is a fragment in one shared frame, with a script of the same name."""

from pathlib import Path
from string import Template

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

_STATIC = Path(__file__).with_name("static")
_PAGES = {
    "/": ("explorer", "Explore"),
    "/winners": ("winners", "Winners by grid size"),
    "/safe-squares": ("safe-squares", "Safe squares"),
    "/arena": ("lobby", "Arena"),
    "/arena/{id}": ("game", "Arena game"),
    "/docs": ("docs", "HTTP API"),
}


def add_pages(app: FastAPI) -> None:
    frame = Template(_fragment("frame"))
    for path, (name, title) in _PAGES.items():
        _add_page(app, path, frame.substitute(name=name, title=title, content=_fragment(name)))
    app.mount("/static", StaticFiles(directory=_STATIC))


def _fragment(name: str) -> str:
    return (_STATIC / "pages" / f"{name}.html").read_text(encoding="utf-8")


def _add_page(app: FastAPI, path: str, html: str) -> None:
    async def page(request: Request) -> HTMLResponse:
        return HTMLResponse(html)

    app.add_route(path, page, include_in_schema=False)
