"""GitHub's REST API as an App or with a token. gidgethub makes the addresses, headers and JWTs."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

import jwt
from gidgethub import apps, sansio

from app.classifiers import decode
from app.trackers.errors import NotFound, TrackerError
from app.trackers.model import IssueRef
from app.trackers.settings import TrackerSettings
from app.trackers.transport import USER_AGENT, Reply, Transport

_RENEW_SECONDS = 300


class Api:
    """Requests on behalf of a repository. In a path, `{+repo}` and `{number}` come from the `IssueRef`."""

    def __init__(self, settings: TrackerSettings, transport: Transport) -> None:
        self._settings = settings
        self._transport = transport
        self._installations: dict[str, int] = {}
        self._tokens: dict[int, tuple[str, float]] = {}

    def get(self, ref: IssueRef | None, path: str, **values: str | int) -> Any:
        """One item. `ref` is None where the path names no repository."""
        return self._read(ref, self._url(ref, path, values)).json()

    def page(self, ref: IssueRef, path: str, **values: str | int) -> Reply:
        """One page of a list. `path` may be the whole address that the page before gave as its `next_page`."""
        return self._read(ref, self._url(ref, path, values))

    def items(self, ref: IssueRef, path: str, pages: int) -> Iterator[Any]:
        """The items on a list's first `pages` pages."""
        url: str | None = self._url(ref, path, {})
        for _ in range(pages):
            if url is None:
                return
            reply = self._read(ref, url)
            yield from reply.json()
            url = reply.next_page

    def write(self, method: str, ref: IssueRef, path: str, data: object = None, **values: str | int) -> Reply:
        """A request that changes something."""
        url = self._url(ref, path, values)
        return self._signed(ref, lambda headers: self._transport.write(method, url, headers, data))

    def convert_manifest(self, code: str) -> Any:
        """Trade the code that GitHub gives after an App is made for its id, key and secret."""
        url = self._url(None, "/app-manifests/{code}/conversions", {"code": code})
        return self._transport.post(url, self._headers(None)).json()

    def _read(self, ref: IssueRef | None, url: str) -> Reply:
        return self._signed(ref, lambda headers: self._transport.read(url, headers))

    def _signed(self, ref: IssueRef | None, send: Callable[[dict[str, str]], Reply]) -> Reply:
        if not self._settings.github_app_id:
            return send(self._headers(self._settings.github_token))
        if ref is None:
            return send(self._headers(self._jwt()))
        try:
            return send(self._headers(self._installation_token(ref)))
        except TrackerError as error:
            if error.status != 401:
                raise
        # A token can be revoked, or expire early by our clock.
        self._tokens.clear()
        return send(self._headers(self._installation_token(ref)))

    def _installation_token(self, ref: IssueRef) -> str:
        installation = ref.installation or self._installation(ref)
        token, expires = self._tokens.get(installation, ("", 0.0))
        if expires - time.time() < _RENEW_SECONDS:
            url = self._url(None, "/app/installations/{id}/access_tokens", {"id": installation})
            try:
                granted = self._transport.post(url, self._headers(self._jwt())).json()
            except NotFound:
                self._installations.clear()
                raise TrackerError(f"The App is no longer installed on {ref.repository}.") from None
            token = granted["token"]
            self._tokens[installation] = token, datetime.fromisoformat(granted["expires_at"]).timestamp()
        return token

    def _installation(self, ref: IssueRef) -> int:
        if ref.repository not in self._installations:
            try:
                found = self.get(None, "/repos/{+repo}/installation", repo=ref.repository)
            except NotFound:
                raise TrackerError(f"The App is not installed on {ref.repository}.") from None
            self._installations[ref.repository] = found["id"]
        return self._installations[ref.repository]

    def _jwt(self) -> str:
        key, file = self._settings.github_app_key or "", self._settings.github_app_key_file
        try:
            pem = decode(file.read_bytes(), what="file") if file and not key else key.replace("\\n", "\n")
            return apps.get_jwt(app_id=self._settings.github_app_id or "", private_key=pem)
        except OSError as error:
            raise TrackerError(f"CLTRIAGE_GITHUB_APP_KEY_FILE cannot be read: {error.strerror}.") from None
        except (ValueError, TypeError, AttributeError, jwt.PyJWTError):
            raise TrackerError(
                "The App's key is not a PEM private key. CLTRIAGE_GITHUB_APP_KEY takes its text, _KEY_FILE its path."
            ) from None

    def _headers(self, token: str | None) -> dict[str, str]:
        # `jwt=` only chooses the Bearer scheme, which GitHub takes for every kind of token.
        headers = sansio.create_headers(USER_AGENT, accept="application/vnd.github+json", jwt=token)
        # An Enterprise Server refuses versions newer than itself. The fields read here are the same in both.
        enterprise = self._settings.github_api_url.rstrip("/").endswith("/api/v3")
        return headers | {"x-github-api-version": "2022-11-28" if enterprise else "2026-03-10"}

    def _url(self, ref: IssueRef | None, path: str, values: dict[str, str | int]) -> str:
        place: dict[str, str | int] = {"repo": ref.repository, "number": ref.number} if ref else {}
        filled = {name: str(value) for name, value in (place | values).items()}
        return sansio.format_url(path, filled, base_url=self._settings.github_api_url)
