// Follows a report's reproduction until it ends. Without this file, the page has a link that reloads it.

const GONE = Symbol("gone");
const byId = (id) => document.getElementById(id);
const foldName = (fold) => fold.id || fold.querySelector("summary").textContent;

// The page at an address; GONE if it will never come; null if it is worth asking again.
async function load(address) {
  try {
    const reply = await fetch(address);
    if (reply.redirected || [401, 403, 404].includes(reply.status)) return GONE;
    return reply.ok ? new DOMParser().parseFromString(await reply.text(), "text/html") : null;
  } catch {
    return null;
  }
}

// Replaces a region. The reader's form controls are moved into the new one, since a chosen file cannot be copied.
function replace(region, fresh) {
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  const place = focused?.closest("[id]");
  const top = place?.getBoundingClientRect().top;
  const controls = [...region.querySelectorAll(":is(input, textarea, select)[id]")];
  const open = new Set([...region.querySelectorAll("details[open]")].map(foldName));
  region.replaceWith(fresh);
  for (const control of controls) byId(control.id)?.replaceWith(control);
  for (const fold of fresh.querySelectorAll("details")) {
    if (open.has(foldName(fold)) || fold.contains(focused)) fold.open = true;
  }
  for (const control of fresh.querySelectorAll("[data-scripted]")) control.hidden = false;
  if (focused?.isConnected) {
    focused.focus({ preventScroll: true });
    scrollBy(0, focused.getBoundingClientRect().top - top);
  } else if (focused) {
    byId(place.id)?.querySelector("summary, a, button")?.focus({ preventScroll: true });
  }
}

function showGone() {
  const notice = byId("gone").content.firstElementChild.cloneNode(true);
  byId("reproduction").replaceChildren(notice);
}

async function follow(path) {
  let shown = "";
  for (let pause = 500; ; pause = Math.min(pause * 1.2, 5000)) {
    await new Promise((resume) => setTimeout(resume, pause));
    const part = await load(`${path}/reproduction`);
    // Once the builds have ended, their logs may have changed the diagnosis, which is the whole page.
    const ended = part instanceof Document && !part.querySelector("[data-follow]");
    const page = ended ? await load(path) : part;
    if (page === GONE) return showGone();
    if (!page || page.body.innerHTML === shown) continue;
    shown = page.body.innerHTML;
    const id = ended ? "report" : "reproduction";
    replace(byId(id), page.getElementById(id));
    if (ended) document.title = page.title;
    if (!document.querySelector("[data-follow]")) {
      byId("announcer").textContent = document.querySelector(".verdict")?.textContent ?? "Finished.";
      return;
    }
  }
}

const following = document.querySelector("[data-follow]");
if (following) follow(following.dataset.follow);
