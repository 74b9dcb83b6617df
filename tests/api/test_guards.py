"""Tokens, the session cookie, CSRF, the closed site, rate limits and the protective headers."""

import re

import pytest

from app.http import ratelimit
from app.http.settings import HttpSettings, Rate
from app.services import tokens
from app.services.access import Caller
from app.settings import SettingsError
from tests.support.api import API, build_log, problem, submit
from tests.support.server import bearer, client_of, token

REVIEW = f"{API}/review"


def diagnose(http, **headers):
    return http.post(f"{API}/diagnose", content=build_log("x"), headers=headers)


def sign_in(http, secret, site=""):
    response = http.post(f"{site}/login", data={"token": secret})
    assert response.status_code == 303
    return response.headers["set-cookie"]


@pytest.fixture
def browser(http):
    yield http
    http.cookies.clear()


def test_a_bad_token_is_an_error_and_never_a_stranger(http):
    response = diagnose(http, **bearer("clt_wrong"))
    assert "not valid" in problem(response, 401)
    assert response.headers["www-authenticate"] == "Bearer"
    assert "Bearer TOKEN" in problem(diagnose(http, Authorization=token(http.ctx)), 401)
    assert http.get(REVIEW, headers={"Authorization": f"bearer  {token(http.ctx)}"}).status_code == 200
    assert diagnose(http, Authorization="Basic cHJveHk6dXNlcg==").status_code == 200


def test_the_cookie_is_safe_and_ends_with_its_token(browser):
    secret = token(browser.ctx, name="kim")
    cookie = sign_in(browser, secret)
    assert secret not in cookie
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and "Secure" not in cookie
    assert browser.get(REVIEW).status_code == 200
    tokens.revoke(browser.ctx, Caller.operator(), "kim")
    problem(browser.get(REVIEW), 401)
    assert browser.get("/").status_code == 200


def test_over_https_the_cookie_is_bound_to_it(browser):
    cookie = sign_in(browser, token(browser.ctx), "https://testserver")
    assert cookie.startswith("__Host-") and "Secure" in cookie
    response = browser.get(f"https://testserver{REVIEW}")
    assert response.status_code == 200
    assert "max-age" in response.headers["strict-transport-security"]


def test_signing_out_ends_the_session_on_the_server(browser):
    cookie = sign_in(browser, token(browser.ctx)).partition(";")[0]
    csrf = re.search(r'name="csrf" value="(\w+)"', browser.get("/").text)[1]
    assert browser.post("/logout", data={"csrf": csrf}).status_code == 303
    problem(browser.get(REVIEW, headers={"Cookie": cookie}), 401)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "https://other.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://"}, 403),
        ({"Origin": "http://testserver"}, 200),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://behind-a-proxy.test"}, 200),
    ],
)
def test_a_write_that_began_on_another_site_is_refused(http, headers, status):
    assert diagnose(http, **headers).status_code == status
    assert http.get(f"{API}/issues", headers=headers).status_code == 200


@pytest.mark.parametrize("path", ["/", "/nothing", f"{API}/issues", f"{API}/nothing", "/static/icon.svg", "/healthz"])
def test_every_reply_has_the_protective_headers(http, path):
    headers = http.get(path).headers
    assert headers["content-security-policy"].startswith("default-src 'none'")
    assert "unsafe" not in headers["content-security-policy"]
    assert (headers["x-content-type-options"], headers["referrer-policy"]) == ("nosniff", "same-origin")
    assert path.startswith("/static/") or "no-store" in headers["cache-control"]


def test_a_person_gets_an_error_as_a_page(http):
    response = http.get("/reports/none")
    assert (response.status_code, response.headers["content-type"]) == (404, "text/html; charset=utf-8")
    assert "no such report" in response.text


def test_an_address_is_slowed_down_but_a_token_is_not(make_ctx):
    http = client_of(make_ctx(rate_limit="3/hour"))
    assert [diagnose(http).status_code for _ in range(4)] == [200, 200, 200, 429]
    refused = diagnose(http, **{"X-Forwarded-For": "198.51.100.7"})
    assert "Too many requests" in problem(refused, 429)
    assert 0 < int(refused.headers["retry-after"]) <= 1200
    problem(diagnose(http, **bearer("clt_wrong")), 429)
    assert submit(http, auth=bearer(token(http.ctx, "submit")))
    assert http.get("/healthz").status_code == 200


def test_behind_a_stated_proxy_each_client_has_its_own_limit(make_ctx):
    http = client_of(make_ctx(rate_limit="1/hour", trusted_proxies="192.0.2.0/24"))

    def status(forwarded_for):
        return diagnose(http, **{"X-Forwarded-For": forwarded_for}).status_code

    assert [status("198.51.100.1"), status("198.51.100.1"), status("198.51.100.2")] == [200, 429, 200]
    assert status("203.0.113.9, 198.51.100.1") == 429, "what the client put before the proxy's entry is not believed"
    assert [status("2001:db8::1"), status("2001:db8::2"), status("2001:db8:1::1")] == [200, 429, 200]
    report = submit(http, auth={"X-Forwarded-For": "198.51.100.3", "X-Forwarded-Proto": "https"})
    assert report["url"].startswith("https://")


def test_a_bucket_refills_evenly_and_old_clients_are_forgotten(monkeypatch):
    monkeypatch.setattr(ratelimit, "MAX_CLIENTS", 2)
    now = 0
    limiter = ratelimit.RateLimiter(Rate(2, 60), lambda: now)
    assert [limiter.take("a") for _ in range(3)] == [0, 0, 30]
    now = 30
    assert [limiter.take("a") for _ in range(2)] == [0, 30]
    assert [limiter.take(client) for client in "bca"] == [0, 0, 0]


def test_settings_name_what_is_wrong():
    assert HttpSettings("OFF").rate() is None
    assert HttpSettings("30 / Hour").rate() == Rate(30, 3600)
    with pytest.raises(SettingsError, match=r"CLTRIAGE_RATE_LIMIT .* 'fast'"):
        HttpSettings("fast")
    with pytest.raises(SettingsError, match=r"CLTRIAGE_TRUSTED_PROXIES .* 'nginx'"):
        HttpSettings(trusted_proxies=("nginx",))
