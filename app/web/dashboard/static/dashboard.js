// Keys, unsaved typing, local times and an import's progress. Every page works without this file.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const rows = all(".row");
const ticks = all(".row [type=checkbox]");
const ticked = () => ticks.filter((tick) => tick.checked);
const bulk = document.getElementById("bulk");
const currentRow = () => document.activeElement.closest(".row");
const FIELD = "textarea, select, input:not([type=checkbox], [type=radio])";

document.documentElement.classList.add("has-script");

for (const time of all("time[data-local]")) {
  time.textContent = new Date(time.dateTime).toLocaleString("en-GB", { dateStyle: "full", timeStyle: "short" });
}

// A page that answered a form takes the address that the form came from, so that a reload sends nothing again.
if (document.body.dataset.address) history.replaceState(null, "", document.body.dataset.address);

// A page that Back brings out of the browser's cache has the notes and the fields as they were.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// Typing. It is kept for this tab until it is saved, so each field can go back to its own form: see base.html.

for (const control of all("form [form=act]")) {
  for (const name of ["form", "formaction"]) control.removeAttribute(name);
  control.name &&= control.name.replace(/^find_/, "");
}
for (const button of all("#act button")) button.disabled = true;

const draftKey = (form) => `draft ${form.getAttribute("action").split("/dashboard/")[0]} ${form.dataset.draft}`;
const readDraft = (form) => JSON.parse(sessionStorage.getItem(draftKey(form)) ?? "{}");
const valueProperty = (control) => (control.type === "checkbox" ? "checked" : "value");

// An edited field is kept with the digest of what it was, by which the server tells that someone else changed it.
function keep(form, names) {
  const draft = readDraft(form);
  for (const name of [...names, ...names.map((name) => `was_${name}`)]) {
    const control = form.elements.namedItem(name);
    if (control) draft[name] = control[valueProperty(control)];
  }
  for (const name of "isShown" in form.dataset ? [] : names) {
    if (draft[name] !== form.elements.namedItem(name)?.defaultValue) continue;
    for (const undone of [name, `was_${name}`]) delete draft[undone];
  }
  sessionStorage.setItem(draftKey(form), JSON.stringify(draft));
}

function eraseDrafts(ids) {
  for (const key of Object.keys(sessionStorage)) {
    if (ids.split(" ").some((id) => key.endsWith(` ${id}`))) sessionStorage.removeItem(key);
  }
}

// A replacement hands on these fields, and its undoing takes them back. The user did that, so it is no clash.
function acceptHandedOnFields() {
  for (const form of all("form[data-draft]")) {
    const { was_tags, was_score, was_category, ...rest } = readDraft(form);
    sessionStorage.setItem(draftKey(form), JSON.stringify(rest));
  }
}

// Signing out changes a mark that all tabs share. Each erases its own drafts, at once or when it next loads a page.
function eraseDraftsIfSignedOut() {
  const mark = localStorage.signedOut ?? "";
  if ((sessionStorage.signedOut ?? mark) !== mark) sessionStorage.clear();
  sessionStorage.signedOut = mark;
}

eraseDraftsIfSignedOut();
addEventListener("storage", ({ key }) => {
  if (key !== "signedOut") return;
  eraseDraftsIfSignedOut();
  document.querySelector("main").replaceChildren("You signed out in another tab.");
});

// A draft ends once it is saved, unless the typing went on while it was sent.
const sent = JSON.parse(sessionStorage.sending ?? "{}");
if ("saved" in document.body.dataset && sessionStorage.getItem(sent.key) === sent.draft) sessionStorage.removeItem(sent.key);
// A failure's page offers to send the same typing again.
if (!document.body.dataset.address) delete sessionStorage.sending;
for (const form of all("form[data-draft]")) {
  const draft = readDraft(form);
  if ("isShown" in form.dataset) keep(form, [...Object.keys(draft), form.dataset.isShown]);
  else {
    for (const [name, value] of Object.entries(draft)) {
      const control = form.elements.namedItem(name);
      if (!control || control[valueProperty(control)] === value) continue;
      control[valueProperty(control)] = value;
      if (control.type !== "hidden") control.closest("details")?.setAttribute("open", "");
    }
  }
  form.addEventListener("input", ({ target }) => keep(form, [target.name]));
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-erases]")) eraseDrafts(target.dataset.erases);
  if (target.matches("[formaction*='/settle'], [formaction*='/reinstate'], [name=undo]")) acceptHandedOnFields();
  if (target.id === "sign-out") {
    localStorage.signedOut = Math.random();
    eraseDraftsIfSignedOut();
  }
});

// The browser's time zone. It is offered to a notebook that is on UTC, until the user says to keep that.

const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const zoneOffer = document.getElementById("zone-offer");
const isOnUtcAllYear = [0, 6].every((month) => new Date(new Date().getFullYear(), month).getTimezoneOffset() === 0);
if (zoneOffer && !isOnUtcAllYear && !localStorage.keepsUtc) {
  const [use, keepUtc] = all("button", zoneOffer);
  zoneOffer.hidden = false;
  use.value = ownZone;
  use.textContent = `Use ${ownZone}`;
  keepUtc.addEventListener("click", () => (zoneOffer.hidden = localStorage.keepsUtc = true));
}
document.getElementById("own-zone")?.addEventListener("click", ({ target }) => (target.form.elements.tz.value = ownZone));

// Keys

function isInView(row) {
  const { top, bottom } = row.getBoundingClientRect();
  const covered = row.matches(".note") && bulk ? Math.max(0, bulk.getBoundingClientRect().bottom) : 0;
  return bottom > covered + 40 && top < innerHeight - 40;
}

// A key presses the control that names it in data-key: for the selection, else the current row, else the page.
// The keys for a doubt need no row to be chosen first.
function controlFor(key) {
  const named = `[data-key="${CSS.escape(key)}"]`;
  const scopes = [ticked().length ? bulk : null, currentRow(), /^\d$/.test(key) ? all(".doubt").find(isInView) : null];
  const scoped = scopes.map((scope) => scope?.querySelector(named)).find(Boolean);
  return scoped ?? all(named).find((control) => !control.closest(".row, #bulk"));
}

function show(row) {
  row?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

function move(step) {
  const row = currentRow();
  show(row && isInView(row) ? (rows[rows.indexOf(row) + step] ?? row) : (rows.find(isInView) ?? row ?? rows[0]));
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing || !event.key) return;
  const isSending = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  if (isSending && event.target.matches("form :is(input, select, textarea)")) {
    event.preventDefault();
    return event.target.form.requestSubmit();
  }
  if (event.target.matches(FIELD)) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") return move(event.key === "j" ? 1 : -1);
  const control = controlFor(event.key === "Enter" && event.target.matches(".row") ? "o" : event.key);
  // A key that is held down would work its way through the whole queue.
  if (!control || event.repeat) return;
  event.preventDefault();
  if (control.matches(FIELD)) return control.focus();
  // No key acts on a note that cannot be seen. It brings the note into view instead.
  const subjects = control.closest("#bulk") ? ticked().map((tick) => tick.closest(".row")) : [control.closest(".row")];
  if (subjects[0] && !subjects.some(isInView)) return show(subjects[0]);
  if (!control.matches("[open] > summary")) control.click();
  const text = control.matches("summary") ? control.parentElement.querySelector("textarea") : null;
  text?.focus();
  text?.setSelectionRange(text.textLength, text.textLength);
});

// After a form, pick up at the same place: just after the last of the earlier rows that is still there.

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || form.matches("#import")) return;
  if (document.body.ariaBusy) return event.preventDefault();
  document.body.ariaBusy = "true";
  setTimeout(() => (document.body.ariaBusy = null), 2000);
  // Forgetting rewrites a file, which with years of conversations takes many seconds.
  if (form.closest(".confirm")) setTimeout(() => event.submitter?.replaceWith(document.createElement("progress")), 1000);
  if (form.dataset.draft) {
    sessionStorage.sending = JSON.stringify({ key: draftKey(form), draft: sessionStorage.getItem(draftKey(form)) });
  }
  const row = event.submitter?.closest(".row") ?? currentRow() ?? ticked()[0]?.closest(".row");
  if (!row || !form.matches("#act")) return;
  const earlier = rows.slice(0, rows.indexOf(row)).map(({ id }) => id);
  sessionStorage.place = JSON.stringify({ page: location.href, earlier, scroll: scrollY });
});

addEventListener("pageshow", () => {
  const place = JSON.parse(sessionStorage.place ?? "{}");
  if (place.page !== location.href) return;
  delete sessionStorage.place;
  const last = place.earlier.map((id) => document.getElementById(id)).findLast(Boolean);
  const row = rows[rows.indexOf(last) + 1] ?? rows.at(-1);
  // These are at the top of the page, and must be seen.
  if (document.querySelector(".notice:not(.brief), main > .problem")) return row?.focus({ preventScroll: true });
  const notice = document.querySelector(".brief");
  if (row && notice && getComputedStyle(notice).position === "static") {
    row.before(document.createElement("li"));
    row.previousSibling.append(notice);
  }
  scrollTo(0, place.scroll);
  show(row);
});

// A conversation that opens at an exchange makes it the current row. The address has scrolled to the passage that
// matched, which on a phone may be taller than the screen.
addEventListener("load", () => {
  document.querySelector(".opened")?.focus({ preventScroll: true });
  document.querySelector("mark.answer mark")?.scrollIntoView({ block: "nearest" });
});

// Selecting and filtering

function showSelection() {
  const count = ticked().length;
  const every = document.getElementById("all");
  bulk.querySelector("output").textContent = `${count} selected`;
  every.checked = count === ticks.length;
  every.indeterminate = count > 0 && count < ticks.length;
  for (const button of all("button", bulk)) button.disabled = count === 0;
}

if (bulk) addEventListener("pageshow", showSelection);

// An arrow key changes a filter, which loads the page. The next press must find the same filter.
document.querySelector(`#search select[name="${sessionStorage.filter}"]`)?.focus();
delete sessionStorage.filter;
let isArrowDown = false;
for (const type of ["keydown", "keyup"]) {
  document.addEventListener(type, ({ key }) => (isArrowDown = type === "keydown" && /^Arrow/.test(key)));
}

document.addEventListener("change", ({ target }) => {
  if (target.matches(".filters select")) {
    if (isArrowDown) sessionStorage.filter = target.name;
    target.form.requestSubmit();
  }
  if (target.id === "all") for (const tick of ticks) tick.checked = target.checked;
  if (bulk) showSelection();
  if (target.type === "file") {
    // The server refuses such a file without reading it, which some browsers show as a broken connection.
    const isTooLarge = target.files[0]?.size > Number(target.dataset.most);
    target.setCustomValidity(isTooLarge ? "This file is over the limit. Use the command ebbnote import." : "");
  }
});

document.getElementById("search")?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

// Importing. The page stays, so that the file is still chosen after a dry run.

document.getElementById("import")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  const report = document.getElementById("report");
  const address = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const setBusy = (isBusy) => {
    document.getElementById("working").hidden = !isBusy;
    for (const button of all("button", form)) button.disabled = isBusy;
  };
  report.replaceChildren();
  setBusy(true);
  const problem = Object.assign(document.createElement("p"), { className: "problem", role: "alert" });
  try {
    const reply = await fetch(address, { method: "POST", body: new FormData(form) });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const cause = page.querySelector("[role=alert] > p, p[role=alert]")?.textContent;
    const cure = [401, 403].includes(reply.status) ? " Load this page again first." : "";
    problem.textContent = (cause ?? `The server answered ${reply.status} ${reply.statusText}.`) + cure;
    report.replaceChildren(page.querySelector("#report > *") ?? problem);
  } catch {
    // A browser refuses to send a file that changed after it was chosen, and reports that as a network failure.
    const isReadable = await form.elements.file.files[0].slice(0, 1).text().then(() => true, () => false);
    if (!isReadable) form.elements.file.value = "";
    problem.textContent = isReadable
      ? "The connection was lost. It is safe to try again: nothing is imported twice."
      : "The file was changed or moved after you chose it, so nothing was imported. Choose it again.";
    report.replaceChildren(problem);
  }
  setBusy(false);
  event.submitter?.focus();
});
