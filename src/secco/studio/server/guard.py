"""Who may call the server, and with how much."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MEGABYTE = 10**6
LIMITS = {
    "/api/restore": 2000 * MEGABYTE,
    "/api/jobs": 2000 * MEGABYTE,
    "/api/studio/uploads": 2000 * MEGABYTE,
    "/api/studio/masks": 2000 * MEGABYTE,
    "/api/v1/inpaint": 200 * MEGABYTE,  # held in memory, unlike the others
}
OTHER_LIMIT = 2 * MEGABYTE
MOST_UPLOADS = 32
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; worker-src blob:;"
    " style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    """Without a token, only a loopback name is answered to, so that a site cannot point its own name here."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token, self.uploads = app, token, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                (headers := MutableHeaders(scope=message)).update(HEADERS)
                headers.setdefault("Cache-Control", "no-cache")
            await send(message)

        request, upload, limit = Request(scope), scope["path"] in LIMITS, LIMITS.get(scope["path"], OTHER_LIMIT)
        answer = self._foreign(request) or self._unproven(request) or self._excessive(request, limit, upload)
        if answer:
            return await answer(scope, receive, hardened)
        self.uploads += upload
        try:
            await RequestBodyLimitMiddleware(self.app, limit)(scope, receive, hardened)
        finally:
            self.uploads -= upload
        return None

    def _foreign(self, request: Request) -> Response | None:
        headers = request.headers
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            known = self.token or is_loopback(urlsplit(f"//{host}").hostname or "")
        except ValueError:
            known = False
        if not known:
            return _refusal(403, "Unknown Host. Call it localhost, or start the studio with a token.")
        following_link = request.method == "GET" and request.scope["path"] == "/"
        elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not following_link
        if elsewhere or origin not in (None, f"http://{host}", f"https://{host}"):
            return _refusal(403, "Pages of other sites may not call the studio.")
        return None

    def _unproven(self, request: Request) -> Response | None:
        if not self.token:
            return None
        cookie = f"secco-{(request.scope.get('server') or ('', 0))[1]}"  # browsers share cookies between ports
        if request.scope["path"] == "/" and self._matches(request.query_params.get("token")):
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(cookie, self.token, httponly=True, samesite="lax")
            return welcome
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if self._matches(request.cookies.get(cookie)) or (scheme.lower() == "bearer" and self._matches(bearer)):
            return None
        way = "Send 'Authorization: Bearer TOKEN', or open /?token=TOKEN."
        return _refusal(401, f"This studio needs its token. {way}", {"WWW-Authenticate": "Bearer"})

    def _matches(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), (self.token or "").encode())

    def _excessive(self, request: Request, limit: int, upload: bool) -> Response | None:
        if int(request.headers.get("content-length", 0)) > limit:
            way = "Open a larger picture from the studio's folder, or use secco restore." if upload else "Send less."
            return _refusal(413, f"The request is over the limit of {limit // MEGABYTE:,} MB. {way}")
        if upload and self.uploads >= MOST_UPLOADS:
            return _refusal(429, f"{MOST_UPLOADS} uploads are under way. Try again shortly.", {"Retry-After": "2"})
        return None


def _refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail}, status, headers)
