"""How a request is turned down: a status, and a JSON body with one `error` sentence."""

import logging
import re
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from gridsolve.core.plain_data import to_json
from gridsolve.errors import BadInput, CannotAccess, Damaged, GridsolveError, NotSolved, OutOfTime
from gridsolve.web.private_paths import PrivatePaths

log = logging.getLogger("gridsolve.web")

_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "2"},
    503: {"Retry-After": "2"},
}

# What gridsolve says of an option of its commands, and the same for a client of the server. Text
# between backticks is a whole command, which stays as it is.
_OPTIONS = {
    "Allow more with --memory SIZE.": "The server allows a search no more memory.",
    "--seconds N": "`seconds`",
    "--no-search": "`seconds=0`",
    "--first": "`first`",
    "--misere": "`misere`",
}
_COMMAND_OR_OPTION = re.compile("|".join(["`[^`]*`", *map(re.escape, _OPTIONS)]))


class Refusal(HTTPException):
    """An HTTP error whose reason is fit for a client to read."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(status, reason, _HEADERS.get(status))


class Error(BaseModel):
    error: str = Field(description="The cause, and the next step if there is one.")


def documented(reasons: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    """Return a route's refusals as OpenAPI's `responses`.

    The entry `default` also keeps FastAPI from listing a 422 that is never sent.
    """
    other = "Any other refusal: a malformed request, or one past a limit."
    listed: list[tuple[int | str, str]] = [*reasons.items(), ("default", other)]
    return {status: {"model": Error, "description": reason} for status, reason in listed}


def refusal_for(error: Exception) -> HTTPException:
    """Return the status and the reason that a client gets for an error."""
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, RequestValidationError):
        return Refusal(400, _first_problem(error))
    if isinstance(error, BadInput) and not isinstance(error, CannotAccess):
        return Refusal(400, str(error))
    if isinstance(error, NotSolved):
        return Refusal(404, str(error))
    # The rest name files on the server, so only its operator reads them.
    log.error("%s", error)
    if isinstance(error, Damaged):
        return Refusal(500, "Stored data is damaged. The server's log says how to repair it.")
    return Refusal(503, "The server cannot use its storage now. Its log says why.")


def reason_for(error: Exception, private: PrivatePaths | None = None) -> str:
    """Return an error's reason in a client's terms, with the `private` paths taken out."""
    return _for_a_client(refusal_for(error), error, private)


def _for_a_client(refusal: HTTPException, error: Exception, private: PrivatePaths | None) -> str:
    # The reason may quote JSON input, which can hold a lone surrogate that UTF-8 cannot.
    reason = refusal.detail.encode(errors="replace").decode()
    if not isinstance(error, GridsolveError):
        return reason
    reason = _COMMAND_OR_OPTION.sub(lambda found: _OPTIONS.get(found[0], found[0]), reason)
    return private.removed_from(reason) if private else reason


def response_for(error: Exception, private: PrivatePaths | None = None) -> JSONResponse:
    """Return the JSON response to an error."""
    refusal = refusal_for(error)
    reason = _for_a_client(refusal, error, private)
    known = {"known": to_json(error.known)} if isinstance(error, OutOfTime) else {}
    return JSONResponse({"error": reason} | known, refusal.status_code, refusal.headers)


def answer_refusals(app: FastAPI, private: PrivatePaths) -> None:
    """Make the application answer every expected kind of error with a refusal."""

    async def answer(request: Request, error: Exception) -> JSONResponse:
        return response_for(error, private)

    for kind in (HTTPException, RequestValidationError, GridsolveError, OSError):
        app.add_exception_handler(kind, answer)


def _first_problem(error: RequestValidationError) -> str:
    """Return a sentence on the first thing that is wrong with a request."""
    problem = error.errors()[0]
    if problem["type"] == "json_invalid" or tuple(problem["loc"]) == ("body",):
        return "The body must be a JSON object, sent with Content-Type: application/json."
    field = str(problem["loc"][1])[:40]
    message = problem["msg"].removeprefix("Value error, ")
    return f"{field}: {message}."
