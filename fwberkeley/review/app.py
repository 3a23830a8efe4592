"""The page's web application: its routes, and the checks that keep everyone else out."""

import secrets
import sqlite3
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, abort, jsonify, redirect, request
from werkzeug.exceptions import NotFound

from fwberkeley.review.open_review import OpenReview, Outdated
from fwberkeley.review.store import View
from fwberkeley.support.errors import FwberkeleyError

LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_LARGEST_REQUEST, _MOST_ROWS = 1 << 20, 200


def make_app(open_review: OpenReview, token: str, ticket: str) -> Flask:
    """Return the application, all of whose addresses start with the token.

    The ticket leads to the token once. It is for the browser's command line, which other users can see.
    """
    app, tickets = Flask(__name__, static_url_path=f"/{token}"), [ticket]
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_REQUEST

    @app.before_request
    def guard() -> Any:
        is_local = urlsplit(f"//{request.host}").hostname in (LOOPBACK, "localhost")
        if not is_local or request.origin not in (None, f"http://{request.host}"):
            abort(403, "This page answers only itself, on this machine.")
        given = request.path.split("/")[1].encode()
        if tickets and secrets.compare_digest(given, ticket.encode()):
            tickets.clear()
            return redirect(f"/{token}/")
        if not secrets.compare_digest(given, token.encode()):
            abort(403, "Open the whole address that `fwberkeley review` printed.")
        return None

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.get(f"/{token}/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.post(f"/{token}/api/<name>")
    def api(name: str) -> tuple[Response, int]:
        body = request.get_json()
        try:
            with open_review.locked():
                return jsonify(_answer(open_review, name, body)), 200
        except FwberkeleyError as error:
            return jsonify(error=str(error)), 409 if isinstance(error, Outdated) else 422
        except (OSError, sqlite3.OperationalError) as error:
            return jsonify(error=f"The folder cannot be written to: {error}."), 507
        except (LookupError, TypeError, AttributeError, UnicodeError, OverflowError, sqlite3.ProgrammingError):
            app.logger.exception("Could not answer %s.", name)
            return jsonify(error="The server could not make sense of that. Its terminal has the details."), 400

    return app


def _answer(open_review: OpenReview, name: str, body: dict[str, Any]) -> dict[str, Any]:
    view = View(bool(body.get("isLeastSureFirst")), body.get("states", ""), body.get("search", "").strip())
    match name:
        case "labels":
            return open_review.labels()
        case "status":
            return open_review.status(body.get("key"))
        case "rows":
            return open_review.rows(view, body["first"], min(body["count"], _MOST_ROWS))
        case "show":
            return open_review.show(view, body.get("key"), body.get("move", ""))
        case "step":
            return open_review.step(view, body["key"], body["version"], body["name"], body.get("arguments", {}))
        case "undo" | "redo":
            return open_review.undo_or_redo(view, body["number"], to_undo=name == "undo")
        case "learn":
            return open_review.learn()
    raise NotFound
