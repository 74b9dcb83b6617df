"""Which addresses are GitHub's own, on github.com and on Enterprise."""

import re

import httpx

from app.trackers.transport import same_origin


def web_url(api_url: str) -> str:
    """The site that belongs to an API address."""
    api = httpx.URL(api_url)
    if api.host == "api.github.com" or (api.host.startswith("api.") and api.host.endswith(".ghe.com")):
        api = api.copy_with(host=api.host.removeprefix("api."))
    return f"{api.scheme}://{api.netloc.decode()}"


def attachment_links(site: str, text: str) -> list[str]:
    """The links in `text` to files uploaded to this site, in order and once each."""
    place = r"(?:user-attachments|[\w-]{1,100}/[\w.-]{1,100})"
    links = re.findall(rf"{re.escape(site)}/{place}/files/\d{{1,20}}/\w[\w.%+-]{{0,255}}", text)
    return list(dict.fromkeys(link.rstrip(".") for link in links))


def serves_files(site: str, url: httpx.URL) -> bool:
    """Whether an attachment may be fetched from here: the site, its subdomains, or github.com's file storage."""
    home = httpx.URL(site)
    domains = [home.host, "githubusercontent.com"] if home.host == "github.com" else [home.host]
    secure = url.scheme == "https" and url.port is None
    return same_origin(url, home) or (secure and any(url.host.endswith(f".{domain}") for domain in domains))
