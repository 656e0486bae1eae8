// Keeps a page up to date: the countdown, the current match, and every element marked data-live.
// Without it the pages are complete, but stand still and show times in UTC.
"use strict";

const POLL_MS = 2000;
const current = document.getElementById("current");
let revision = document.body.dataset.revision;
let currentHtml = null;
let deadline = null; // by performance.now(), so the reader's clock may be wrong

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    const parts = "date" in time.dataset ? { year: "numeric", month: "short", day: "numeric" } : { second: "2-digit" };
    const style = { ...parts, hour: "2-digit", minute: "2-digit", hourCycle: "h23", timeZoneName: "short" };
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
  }
}

function showCountdown() {
  const countdown = document.getElementById("countdown");
  if (countdown && deadline !== null) {
    const seconds = Math.max(0, Math.ceil((deadline - performance.now()) / 1000));
    countdown.textContent = seconds >= 60 ? `${Math.floor(seconds / 60)} min ${seconds % 60} s` : `${seconds} s`;
  }
}

async function get(address) {
  const response = await fetch(address, { signal: AbortSignal.timeout(30000) });
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

async function refreshResults() {
  const elements = document.querySelectorAll("[data-live]");
  const response = await get(elements[0].dataset.source ?? location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const element of elements) {
    const fresh = page.getElementById(element.id);
    // An element with a state holds a form, and is replaced only when that state changes.
    if (!("state" in element.dataset) || element.dataset.state !== fresh.dataset.state) element.replaceWith(fresh);
  }
  revision = page.body.dataset.revision;
  showLocalTimes();
}

async function update() {
  const news = await (await get("/now")).json();
  deadline = performance.now() + news.remaining * 1000;
  if (current && news.current !== currentHtml) {
    current.innerHTML = currentHtml = news.current;
    showLocalTimes();
    showCountdown();
  }
  if (news.revision !== revision) await refreshResults();
}

async function poll() {
  if (!document.hidden) {
    const notice = document.getElementById("offline");
    try {
      await update();
      notice.hidden = true;
    } catch {
      notice.hidden = false;
    }
  }
  setTimeout(poll, POLL_MS);
}

showLocalTimes();
if (document.querySelector("[data-live]")) {
  setInterval(showCountdown, 250);
  poll();
}
