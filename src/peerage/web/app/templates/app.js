// Conveniences only: every page works without them.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
let touched = false, leaving = false;
addEventListener("input", () => (touched = true));
addEventListener("pageshow", () => { leaving = false; document.body.classList.remove("busy"); });

// One request at a time, so that a second Enter cannot land on the next submission.
addEventListener("submit", (event) => {
  if (leaving) return event.preventDefault();
  leaving = true;
  document.body.classList.add("busy");
});

// Single keys act everywhere but in text. A mark has no letters, so they act in its field until one is typed.
addEventListener("keydown", (event) => {
  const field = event.target.closest("input:not([type=file], [type=checkbox]), textarea, select");
  const writing = field && !(field.id === "score" && field.value === field.defaultValue);
  const control = all("[data-key]").find((each) => each.dataset.key === event.key.toLowerCase());
  if (!control || writing || leaving || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  control.matches("input") ? control.focus() : control.click();
});
for (const control of all("[data-key]")) control.setAttribute("aria-keyshortcuts", control.dataset.key);
document.getElementById("score")?.select();
for (const details of all(".reviews details")) {
  details.addEventListener("toggle", () => details.open && details.querySelector("input").focus());
}

// A file may be dropped anywhere on the page.
for (const input of all("input[data-submit]")) {
  input.addEventListener("change", () => input.files.length && input.form.requestSubmit());
  addEventListener("dragover", (event) => { event.preventDefault(); input.parentElement.classList.add("over"); });
  addEventListener("dragleave", () => input.parentElement.classList.remove("over"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    input.files = event.dataTransfer.files;
    input.dispatchEvent(new Event("change"));
  });
}

// After a change of choices, the preview must be seen again before it can be confirmed.
for (const choices of all("[data-rereads]")) {
  choices.addEventListener("input", () => {
    for (const button of all("[data-confirms]")) button.disabled = true;
    document.querySelector("[data-again]").classList.add("primary");
  });
}
document.querySelector("a[data-start]")?.click();

// Follow changes made in a spreadsheet or another tab. A page that is being marked or filled in only says so.
const stale = document.getElementById("stale");
async function keepCurrent() {
  if (document.hidden || leaving || !stale.hidden) return;
  const answer = await fetch(stale.dataset.ask).catch(() => null);
  if (!answer || (answer.ok && (await answer.json()) === stale.dataset.version) || leaving) return;
  if (touched || document.querySelector("#score, [data-previews]")) stale.hidden = false;
  else location.reload();
}
if (stale) {
  setInterval(keepCurrent, 3000);
  addEventListener("focus", keepCurrent);
}
