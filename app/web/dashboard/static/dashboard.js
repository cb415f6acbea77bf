// Keys, local times and small comforts. Every page works without this file.
"use strict";

const all = (selector) => [...document.querySelectorAll(selector)];
const rows = all(".note");
const ticks = all(".note [type=checkbox]");
const bulk = document.getElementById("bulk");
const currentRow = () => document.activeElement.closest(".note");

document.documentElement.classList.add("has-script");

for (const time of all("time[data-local]")) {
  time.textContent = new Date(time.dateTime).toLocaleString("en-GB", { dateStyle: "full", timeStyle: "short" });
}

// A key presses the control that names it in data-key: for the selection, else the current note, else the page.
function controlFor(key) {
  const named = `[data-key="${CSS.escape(key)}"]`;
  const scopes = [ticks.some((tick) => tick.checked) ? bulk : null, currentRow()];
  const scoped = scopes.map((scope) => scope?.querySelector(named)).find(Boolean);
  return scoped ?? all(named).find((control) => !control.closest(".note, #bulk"));
}

function move(step) {
  const place = Math.max(0, Math.min(rows.length - 1, rows.indexOf(currentRow()) + step));
  rows[place]?.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing || !event.key) return;
  if (event.target.matches("textarea, select, input:not([type=checkbox])")) {
    if (event.key === "Escape") event.target.blur();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") return move(event.key === "j" ? 1 : -1);
  const control = controlFor(event.key === "Enter" && event.target.matches(".note") ? "o" : event.key);
  // A key that is held down would work its way through the whole queue.
  if (!control || event.repeat) return;
  event.preventDefault();
  if (control.matches("textarea, input:not([type=checkbox])")) return control.focus();
  control.click();
  if (control.matches("summary")) control.parentElement.querySelector("textarea").focus();
});

// After a form, pick up at the same place in the list, where the next note now is.
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  // A second click would count as a second review.
  if (document.body.ariaBusy) return event.preventDefault();
  document.body.ariaBusy = "true";
  setTimeout(() => (document.body.ariaBusy = null), 2000);
  const row = rows.indexOf(event.submitter?.closest(".note") ?? currentRow());
  if (row >= 0) sessionStorage.place = JSON.stringify({ page: location.href, row, scroll: scrollY });
});

addEventListener("pageshow", () => {
  document.body.ariaBusy = null;
  const place = JSON.parse(sessionStorage.place ?? "{}");
  if (place.page !== location.href) return;
  delete sessionStorage.place;
  // Warnings are at the top of the page, and must be seen.
  if (!document.querySelector(".notice .warnings")) scrollTo(0, place.scroll);
  rows[Math.min(place.row, rows.length - 1)]?.focus({ preventScroll: true });
});

function showSelection() {
  const count = ticks.filter((tick) => tick.checked).length;
  bulk.querySelector("output").textContent = `${count} selected`;
  bulk.elements.all.checked = count === ticks.length;
  bulk.elements.all.indeterminate = count > 0 && count < ticks.length;
  for (const button of bulk.querySelectorAll("button")) button.disabled = count === 0;
}

document.addEventListener("change", ({ target }) => {
  if (target.matches(".filters select")) target.form.requestSubmit();
  if (target.id === "all") for (const tick of ticks) tick.checked = target.checked;
  if (bulk) showSelection();
  if (target.type === "file") {
    // The server refuses such a file without reading it, which some browsers show as a broken connection.
    const isTooLarge = target.files[0]?.size > Number(target.dataset.most);
    target.setCustomValidity(isTooLarge ? "This file is over the limit. Use the command ebbnote import." : "");
  }
});

if (bulk) addEventListener("pageshow", showSelection);
