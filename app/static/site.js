// Conveniences only: every page works without this file.

const announce = (words) => { document.getElementById("announcer").textContent = words; };

function revealScriptedControls(root) {
  for (const control of root.querySelectorAll("[data-scripted]")) control.hidden = false;
}

// The clipboard API exists only on HTTPS and localhost; a site on a plain LAN address has the older command.
async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    return true;
  } catch {
    getSelection().selectAllChildren(source);
    return document.execCommand("copy");
  }
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const copied = await copy(button.closest("[data-copyable]").querySelector("pre"));
  button.textContent = copied ? "Copied" : "Selected";
  announce(copied ? "Copied to the clipboard." : "The text is selected, ready to copy.");
  setTimeout(() => { button.textContent = "Copy"; }, 2000);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) {
    event.target.form.requestSubmit();
  }
});

// Dropped files go to the upload field, not into the box: the server knows their encodings and unpacks gzip.
function acceptDrops(box) {
  const upload = document.getElementById(box.dataset.drop);
  const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
  box.addEventListener("dragover", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    box.classList.add("dropping");
  });
  box.addEventListener("dragleave", () => box.classList.remove("dropping"));
  box.addEventListener("drop", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    box.classList.remove("dropping");
    const files = new DataTransfer();
    for (const file of [...(upload.multiple ? upload.files : []), ...event.dataTransfer.files]) files.items.add(file);
    upload.files = files.files;
    announce(`Attached ${[...upload.files].map((file) => file.name).join(", ")}.`);
  });
}

// The server stops reading a body that is far too large, and then cannot give the typed text back.
function refuseOversize(field) {
  field.addEventListener("input", () => field.setCustomValidity(""));
  field.form.addEventListener("submit", (event) => {
    const { size } = new Blob(field.files ? [...field.files] : [field.value]);
    const limit = Number(field.dataset.limit);
    if (size <= limit) return;
    event.preventDefault();
    field.closest("details")?.setAttribute("open", "");
    field.setCustomValidity(`This is over the limit of ${limit / 2 ** 20} MiB. Keep the part around the first error.`);
    field.reportValidity();
  });
}

// Replaces a region's content, keeping open what the reader has opened, and the focus where it was.
function refill(region, fresh) {
  const focused = region.contains(document.activeElement) && document.activeElement.closest("[id]").id;
  for (const { id } of region.querySelectorAll("details[open][id]")) {
    fresh.querySelector(`#${CSS.escape(id)}`)?.setAttribute("open", "");
  }
  region.replaceChildren(...fresh.childNodes);
  revealScriptedControls(region);
  if (focused) document.getElementById(focused)?.querySelector("summary, a, button")?.focus({ preventScroll: true });
}

async function fetchRegion(address) {
  const reply = await fetch(address).catch(() => null);
  if (!reply?.ok) return null;
  return new DOMParser().parseFromString(await reply.text(), "text/html").body.firstElementChild;
}

// Follows a reproduction until it ends. A worker's log can change the diagnosis, which is the whole page.
async function follow(region) {
  let shown = "";
  for (let pause = 500; ; pause = Math.min(pause * 1.2, 5000)) {
    await new Promise((resume) => setTimeout(resume, pause));
    const fresh = await fetchRegion(region.dataset.follow);
    if (!fresh || fresh.innerHTML === shown) continue;
    const typing = [...document.querySelectorAll("textarea")].some((box) => box.value !== box.defaultValue);
    if (fresh.dataset.diagnosis !== region.dataset.diagnosis && !typing) return location.reload();
    shown = fresh.innerHTML;
    refill(region, fresh);
    if (!fresh.dataset.follow) return announce(region.querySelector(".verdict")?.textContent ?? "Finished.");
  }
}

revealScriptedControls(document);
document.querySelectorAll("[data-drop]").forEach(acceptDrops);
document.querySelectorAll("[data-limit]").forEach(refuseOversize);
document.querySelectorAll("[data-follow]").forEach(follow);
