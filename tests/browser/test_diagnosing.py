"""The main job in a real browser: the five threads, a kernel with no log, and what the script adds."""

from playwright.sync_api import expect

from app.classifiers import MAX_KERNEL_BYTES
from app.web.examples import EXAMPLES
from tests.support import needs
from tests.support.api import build_log
from tests.support.browser import paste, press, tab
from tests.support.server import eventually

LOCAL_IN_AN_IF = EXAMPLES["kernel-only"].kernel


def family(page):
    return page.inner_text(".answer .kicker a")


def test_thread_1_blames_the_drivers_packages(page):
    paste(page, needs.thread(1))
    assert family(page) == "llvm-bitcode-mismatch"
    assert "packages disagree" in page.inner_text(".answer")
    assert "kernel is innocent" in page.inner_text(".answer")
    assert "Mesa" in page.inner_text("#next-step")
    assert "rusticl" in page.inner_text("#remedies")
    assert "Clover" in page.inner_text("#environment")
    assert "has no device" in page.inner_text("#notes")
    assert page.locator(".platform h3").all_inner_texts() == ["AMD Accelerated Parallel Processing", "Clover"]


def test_thread_2_is_one_finding_about_dim(page):
    paste(page, needs.thread(2))
    assert family(page) == "macro-collision"
    assert page.inner_text("h1 code") == "dim"
    assert page.locator("#further").count() == 0
    assert "expected ')'" in page.inner_text("#log .deciding")
    marked = " ".join(page.locator("#log mark").all_text_contents())
    assert "Cannot open file" not in marked
    assert "discards qualifiers" not in marked
    assert "-cl-std=CL1.1 -D dim_t=long -D To=float -D Ti=float -D dim=0" in page.inner_text("#environment")


def test_thread_3_is_prose_and_gets_no_confident_answer(page):
    paste(page, needs.thread(3))
    if page.locator(".answer .kicker").count():
        assert family(page) == "local-variable-scope"
        assert "Not certain" in page.inner_text(".answer .kicker")
    else:
        assert page.inner_text("h1") == "No OpenCL failure found"


def test_thread_4_explains_optional_features_and_folds_the_stack(page):
    paste(page, needs.thread(4))
    assert family(page) == "cl-std-unsupported"
    assert "2.0" in page.inner_text(".answer")
    assert "PoCL" in page.inner_text("#environment")
    assert "optional" in page.inner_text("main")
    assert "generic address space" in page.inner_text("main")
    frame = page.locator("#log .stack .line").first
    assert frame.is_hidden()
    page.locator("#log .stack summary").first.click()
    assert frame.is_visible()


def test_thread_5_is_about_the_host(page):
    paste(page, needs.thread(5))
    assert family(page) == "cpp-bindings-missing"
    assert "Host build" in page.inner_text(".answer .kicker")
    assert page.locator("#further a[href='/families/api-version-mismatch']").count() == 1


def test_a_kernel_with_no_log_is_diagnosed_mended_and_reduced_while_the_reader_waits(page, pocl):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    paste(page, kernel=LOCAL_IN_AN_IF)
    expect(page.get_by_role("button", name="Reduce the kernel")).to_be_visible()
    expect(page.locator(".answer .kicker a")).to_have_text("local-variable-scope")
    assert "tile" in page.inner_text("h1") and "kernel.cl:5:23" in page.inner_text("#build-log")
    assert page.locator("#next-step").count() == 0, "the proven fix is the next step"
    assert "Fails everywhere" in page.inner_text(".verdict") or "Fails on PoCL" in page.inner_text(".verdict")
    assert "Proven on PoCL" in page.inner_text("#fix-1")
    assert "compiled here, never run" in page.inner_text("#reproduction")

    page.locator("#fix-1").get_by_role("button", name="Copy").click()
    expect(page.locator("#announcer")).to_contain_text("Copied")
    with page.expect_download() as saving:
        page.locator("#fix-1").get_by_role("link", name="Download").click()
    diff = saving.value.path().read_text()
    assert "+    __local float tile[64];" in diff
    assert page.evaluate("navigator.clipboard.readText()") == diff

    press(page, "Reduce the kernel")
    reduced = page.locator("#reduction + .listing pre")
    expect(reduced).to_contain_text("local")
    assert len(reduced.text_content()) < len(LOCAL_IN_AN_IF) / 2
    assert page.request.get(f"{page.url.partition('#')[0]}/reduced.cl").text() == reduced.text_content()


def test_without_script_a_link_brings_the_reproduction(browser, site, pocl):
    with tab(browser, site.url, java_script_enabled=False) as page:
        paste(page, kernel=LOCAL_IN_AN_IF.replace("tile", "stash"))
        again = page.get_by_role("link", name="Check again")
        eventually(lambda: again.count() == 0 or again.click())
        assert family(page) == "local-variable-scope"
        assert "stash" in page.inner_text("#fix-1 pre")
        assert page.get_by_role("button", name="Copy").count() == 0


def test_a_dropped_file_is_attached(page):
    page.goto("/")
    files = page.evaluate_handle(
        "text => { const files = new DataTransfer(); files.items.add(new File([text], 'build.log')); return files; }",
        build_log("dropped_name"),
    )
    page.dispatch_event("#text", "drop", {"dataTransfer": files})
    press(page, "Diagnose")
    assert "dropped_name" in page.inner_text("h1")


def test_a_refused_form_keeps_what_was_typed(page):
    page.goto("/")
    page.fill("#text", "\n  a log </textarea> ü")
    page.set_input_files("#files", {"name": "core.bin", "mimeType": "text/plain", "buffer": bytes(range(256)) * 9})
    press(page, "Diagnose")
    assert "core.bin" in page.get_by_role("alert").inner_text()
    assert page.input_value("#text") == "\n  a log </textarea> ü"


def test_an_oversized_kernel_is_refused_before_it_is_sent(page):
    page.goto("/")
    page.eval_on_selector("#kernel", "(box, size) => { box.value = 'x'.repeat(size); }", MAX_KERNEL_BYTES + 1)
    page.get_by_role("button", name="Diagnose").click()
    assert "limit of 2 MiB" in page.eval_on_selector("#kernel", "box => box.validationMessage")
    assert page.is_visible("#kernel")


def test_html_in_a_log_shows_as_text(page):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script>"
    paste(page, f"{markup}\n{build_log()}", title=markup)
    assert page.inner_text("#log-1") == markup
    assert markup in page.inner_text("#about")
    assert page.locator("main img, main script").count() == 0
