// The explorer: filters, sorting, and each row's details. Users' text reaches the page only as text nodes.
"use strict";

const PAGE_ROWS = 25;
const folder = document.currentScript.dataset.folder;
const natural = new Intl.Collator("en", { numeric: true }).compare;
const decimal = new Intl.NumberFormat("en", { maximumFractionDigits: 3 }).format;
const logFiles = new Map(); // number -> { logs: Promise, resolve }

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function cell(content, numeric, tag = "td") {
  return element(tag, { className: numeric ? "number" : "" }, content);
}

// Returns a function that shows a list in the table `name`, a page at a time.
function pagedTable(name, makeRow) {
  const body = document.querySelector(`#${name}-table tbody`);
  const [previous, status, next] = document.getElementById(`${name}-pager`).children;
  let items = [];
  let start = 0;
  function turn(to) {
    if (to < 0 || (to > 0 && to >= items.length)) return;
    start = to;
    const end = Math.min(items.length, start + PAGE_ROWS);
    body.replaceChildren(...Array.from(items.slice(start, end), makeRow));
    status.textContent = items.length ? `${decimal(start + 1)}–${decimal(end)} of ${decimal(items.length)}` : "Nothing matches";
    previous.ariaDisabled = start === 0; // unlike `disabled`, this keeps the keyboard's focus
    next.ariaDisabled = end === items.length;
  }
  previous.onclick = () => turn(start - PAGE_ROWS);
  next.onclick = () => turn(start + PAGE_ROWS);
  return (all) => {
    items = all;
    turn(0);
  };
}

// The address holds the state, so that any view can be linked to.
function addressed() {
  return new URLSearchParams(location.hash.slice(1));
}

function remember() {
  const chosen = [...document.querySelectorAll(".filters [name]")].filter((control) => control.value);
  history.replaceState(null, "", `#${new URLSearchParams(chosen.map((control) => [control.name, control.value]))}`);
}

function receiveLogs(number, logs) {
  logFiles.get(number).resolve(logs);
}

function loadLogs(number) {
  if (!logFiles.has(number)) {
    const file = {};
    file.logs = new Promise((resolve) => (file.resolve = resolve));
    logFiles.set(number, file);
    document.head.append(element("script", { src: `${folder}/logs-${number}.js`, onerror: () => file.resolve([]) }));
  }
  return logFiles.get(number).logs;
}

function decode(column) {
  if (column.texts) {
    column.codes = JSON.parse(column.codes);
    column.text = (row) => column.texts[column.codes[row]];
  } else {
    column.numbers = JSON.parse(column.numbers);
    column.text = (row) => (column.numbers[row] === null ? "" : decimal(column.numbers[row]));
  }
  return [column.name, column];
}

// Numbers to sort a column's rows by; null where the cell is empty.
function sortKeys(column) {
  if (column.numbers) return column.numbers;
  const places = [];
  const codes = [...column.texts.keys()].sort((a, b) => natural(column.texts[a], column.texts[b]));
  codes.forEach((code, place) => (places[code] = column.texts[code] === "" ? null : place));
  return column.codes.map((code) => places[code]);
}

async function showDetails(columns, row, logsPerFile) {
  const dialog = document.getElementById("details");
  const output = dialog.querySelector("pre");
  const filled = [...columns.values()].filter((column) => column.name !== "formula" && column.text(row) !== "");
  dialog.dataset.row = row;
  dialog.querySelector("h2").textContent = columns.get("formula").text(row);
  dialog.querySelector("dl").replaceChildren(
    ...filled.map((column) => element("div", {}, element("dt", {}, column.heading), element("dd", {}, column.text(row)))),
  );
  const log = columns.get("log");
  output.textContent = log?.text(row) ? "Loading the log…" : "The results hold no log for this row.";
  if (!dialog.open) dialog.showModal();
  if (!log?.text(row)) return;
  const logs = await loadLogs(Math.floor(log.codes[row] / logsPerFile));
  if (dialog.dataset.row === String(row)) output.textContent = logs[log.codes[row] % logsPerFile] ?? "The file with this log is missing.";
}

function explore(data) {
  const columns = new Map(data.columns.map(decode));
  const listed = data.listed.map((name) => columns.get(name));
  const filters = document.getElementById("filters");
  const search = filters.querySelector("input");
  let order = Uint32Array.from({ length: data.count }, (_, row) => row);

  const show = pagedTable("rows", (row) => {
    const open = element("button", { className: "link", onclick: () => showDetails(columns, row, data.logsPerFile) }, listed[0].text(row));
    const cells = listed.slice(1).map((column) => {
      const node = cell(column.text(row), column.numbers);
      if (column.name === "status" || column.name === "verdict") node.dataset.value = column.text(row);
      return node;
    });
    return element("tr", {}, element("th", { scope: "row", className: "long" }, open), ...cells);
  });

  const selects = data.filters.map((name) => {
    const { heading, texts } = columns.get(name);
    const options = texts.filter(Boolean).sort(natural).map((text) => new Option(text, text));
    const select = element("select", { name }, new Option("all", ""), ...options);
    filters.append(element("label", {}, heading, select));
    return select;
  });

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    const tests = selects.filter((select) => select.value).map((select) => [select.name, (text) => text === select.value]);
    if (wanted) tests.push(["formula", (text) => text.toLowerCase().includes(wanted)]);
    let rows = order;
    for (const [name, test] of tests) {
      const { texts, codes } = columns.get(name);
      const passes = texts.map(test);
      rows = rows.filter((row) => passes[codes[row]]);
    }
    show(rows);
  }

  function sort(column, header) {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentNode.children) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const keys = Float64Array.from(sortKeys(column), (key) => (key === null ? Number.MAX_VALUE : sign * key));
    order = order.sort((a, b) => keys[a] - keys[b]);
    filter();
  }

  const headers = listed.map((column) => {
    const header = cell(element("button", { className: "link", onclick: () => sort(column, header) }, column.heading), column.numbers, "th");
    return Object.assign(header, { scope: "col" });
  });
  document.querySelector("#rows-table thead").append(element("tr", {}, ...headers));

  function follow() {
    const state = addressed();
    for (const control of [search, ...selects]) control.value = state.get(control.name) ?? "";
    filter();
    const log = columns.get("log");
    const row = state.get("log") && log ? log.codes.indexOf(log.texts.indexOf(state.get("log"))) : -1;
    if (row >= 0) showDetails(columns, row, data.logsPerFile);
  }

  filters.oninput = () => {
    filter();
    remember();
  };
  addEventListener("hashchange", () => location.hash.includes("=") && follow());
  follow();
  if (data.comparison) {
    compare(data.comparison, (formula) => {
      for (const select of selects) select.value = "";
      search.value = formula;
      filters.oninput();
      search.focus();
    });
  }
}
