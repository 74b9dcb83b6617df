// Conveniences only: every page works without this file.

const announce = (words) => { document.getElementById("announcer").textContent = words; };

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

// These listeners are on the document, because live.js replaces forms.
const dropBox = (event) => event.dataTransfer.types.includes("Files") && event.target.closest?.("[data-drop]");

document.addEventListener("dragover", (event) => {
  const box = dropBox(event);
  if (!box) return;
  event.preventDefault();
  box.classList.add("dropping");
});

document.addEventListener("dragleave", ({ target }) => target.classList?.remove("dropping"));

// Dropped files go to the upload field, not into the box: the server knows their encodings and unpacks gzip.
document.addEventListener("drop", (event) => {
  const box = dropBox(event);
  if (!box) return;
  event.preventDefault();
  box.classList.remove("dropping");
  const upload = document.getElementById(box.dataset.drop);
  const files = new DataTransfer();
  for (const file of [...(upload.multiple ? upload.files : []), ...event.dataTransfer.files]) files.items.add(file);
  upload.files = files.files;
  announce(`Attached ${[...upload.files].map((file) => file.name).join(", ")}.`);
});

document.addEventListener("input", ({ target }) => target.matches("[data-limit]") && target.setCustomValidity(""));

// The server stops reading a body that is far too large, and then cannot give the typed text back.
document.addEventListener("submit", (event) => {
  for (const field of event.target.querySelectorAll("[data-limit]")) {
    const limit = Number(field.dataset.limit);
    if (new Blob([field.value]).size <= limit) continue;
    event.preventDefault();
    field.closest("details")?.setAttribute("open", "");
    field.setCustomValidity(`This is over the limit of ${limit / 2 ** 20} MiB. Keep the part around the first error.`);
    field.reportValidity();
  }
});

for (const control of document.querySelectorAll("[data-scripted]")) control.hidden = false;
