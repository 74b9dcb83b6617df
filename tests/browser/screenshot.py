"""Saves a picture of a real diagnosis, for the README. `scripts/screenshot` runs it."""

import sys
import tempfile
from pathlib import Path

from app.web.examples import EXAMPLES
from tests.support.browser import chromium, paste, tab
from tests.support.server import serve

WIDTH = 1160


def main(picture):
    example = EXAMPLES["ambiguous-call"]
    with (
        tempfile.TemporaryDirectory() as folder,
        serve(Path(folder)) as site,
        chromium() as browser,
        tab(browser, site.url, viewport={"width": WIDTH, "height": 900}) as page,
    ):
        paste(page, example.text, kernel=example.kernel)
        page.get_by_role("button", name="Reduce the kernel").wait_for()
        page.reload()
        fix = page.locator("#fix-1").bounding_box()
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": fix["y"] + fix["height"] + 14}
        page.screenshot(path=picture, full_page=True, clip=clip)


if __name__ == "__main__":
    main(sys.argv[1])
