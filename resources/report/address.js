// The address is the view: controls only change the address, and the page is drawn from the address alone.
"use strict";

const views = [];

function addressed() {
  return new URLSearchParams(location.hash.slice(1));
}

// The present address with some keys changed. An empty value takes its key out.
function addressWith(changes) {
  const state = addressed();
  for (const [key, value] of Object.entries(changes)) {
    if (value) state.set(key, value);
    else state.delete(key);
  }
  return `#${state}`;
}

// `step` names what the visitor did. With `merge`, a step like the last one shares its entry in the history.
function go(changes, step = "", merge = false) {
  const address = addressWith(changes);
  if (address === `#${addressed()}`) return;
  if (merge && history.state?.step === step) history.replaceState({ step }, "", address);
  else history.pushState({ step }, "", address);
  draw();
}

function draw() {
  const state = addressed();
  for (const view of views) view(state);
  for (const link of document.querySelectorAll("a[data-section]")) link.href = addressWith({ at: link.dataset.section });
}

function showSection(name) {
  const section = document.getElementById(name);
  if (!section) return;
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}

function arrive() {
  draw();
  if (history.state) return; // The browser knows where the visitor was on an earlier visit.
  history.replaceState({ step: "" }, "");
  if (!document.querySelector("dialog[open]")) showSection(addressed().get("at"));
}

function followAddress() {
  // A plain link to a section would replace the whole address, and so wipe the filters.
  for (const link of document.querySelectorAll('a[href^="#"]')) {
    link.dataset.section = link.hash.slice(1);
    link.onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      go({ at: link.dataset.section });
      showSection(link.dataset.section);
    };
  }
  addEventListener("popstate", arrive);
  arrive();
}

// Shows a value in a menu, also one that the address names and the menu lacks.
function choose(select, value) {
  select.querySelector("[data-unknown]")?.remove();
  if (![...select.options].some((option) => option.value === value)) {
    const option = new Option(`${value} (none here)`, value);
    option.dataset.unknown = "";
    select.append(option);
  }
  select.value = value;
}
