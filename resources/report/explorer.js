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

// A name that may go on in the next line after a separator, so that it need not break inside a word.
function breakable(name) {
  const afterSeparatorOrBeforeExtension = /(?<=[/_])(?=[^/_])|(?<=\w)(?=\.[A-Za-z])/;
  const [first, ...others] = name.split(afterSeparatorOrBeforeExtension);
  return [first, ...others.flatMap((word) => [element("wbr"), word])];
}

function formulaCell(name, onclick) {
  return element("th", { scope: "row", className: "long" }, element("button", { className: "link", ariaLabel: name, onclick }, ...breakable(name)));
}

// Returns a function that shows a list in the table `name`, at the page that the address has under `key`.
function pagedTable(name, key, makeRow) {
  const body = document.querySelector(`#${name}-table tbody`);
  const [previous, status, next] = document.getElementById(`${name}-pager`).children;
  let shown = {};
  return (items, state) => {
    const last = Math.max(1, Math.ceil(items.length / PAGE_ROWS));
    const page = Math.min(last, Math.max(1, parseInt(state.get(key)) || 1));
    if (shown.items === items && shown.page === page) return; // Rows that stay keep the keyboard's focus.
    shown = { items, page };
    const start = (page - 1) * PAGE_ROWS;
    const end = Math.min(items.length, start + PAGE_ROWS);
    body.replaceChildren(...Array.from(items.slice(start, end), makeRow));
    status.textContent = items.length ? `${decimal(start + 1)}–${decimal(end)} of ${decimal(items.length)}` : "Nothing matches";
    previous.ariaDisabled = page === 1; // unlike `disabled`, this keeps the keyboard's focus
    next.ariaDisabled = page === last;
    previous.onclick = () => page > 1 && go({ [key]: page > 2 ? page - 1 : "" });
    next.onclick = () => page < last && go({ [key]: page + 1 });
  };
}

// Returns a function that calls `compute` again only when one of the address's `keys` has changed.
function dependingOn(keys, compute) {
  let last = {};
  return (state) => {
    const values = JSON.stringify(keys.map((key) => state.get(key)));
    if (values !== last.values) last = { values, result: compute(state) };
    return last.result;
  };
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

// A run that was measured under a higher limit serves for a lower one too, and keeps its log.
function outlastedNote(columns, row, log) {
  const [status, wall, limit, conversion] = ["status", "wall_s", "time_limit", "conversion_s"].map((name) => columns.get(name)?.text(row));
  if (status !== "timeout" || wall !== limit || !/\n\[(?!timeout\])[^\n]*\]\s*$/.test(log)) return "";
  const charged = conversion ? ", once the conversion of its formula is counted" : "";
  return `This run counts as a timeout: it took longer than this track's limit of ${limit} s${charged}. The log shows how it ended later, which does not count here.`;
}

async function showDetails(columns, row, logsPerFile) {
  const dialog = document.getElementById("details");
  const [output, note] = [dialog.querySelector("pre"), dialog.querySelector("p")];
  const filled = [...columns.values()].filter((column) => column.name !== "formula" && column.text(row) !== "");
  dialog.dataset.row = row;
  dialog.querySelector("h2").replaceChildren(...breakable(columns.get("formula").text(row)));
  dialog.querySelector("dl").replaceChildren(
    ...filled.map((column) => element("div", {}, element("dt", {}, column.heading), element("dd", {}, column.text(row)))),
  );
  const log = columns.get("log");
  note.textContent = "";
  output.textContent = log?.text(row) ? "Loading the log…" : "The results hold no log for this row.";
  if (!dialog.open) dialog.showModal();
  if (!log?.text(row)) return;
  const logs = await loadLogs(Math.floor(log.codes[row] / logsPerFile));
  if (dialog.dataset.row !== String(row)) return;
  output.textContent = logs[log.codes[row] % logsPerFile] ?? "The file with this log is missing.";
  note.textContent = outlastedNote(columns, row, output.textContent);
}

// A row's name in an address. It says which run is meant, so a link still holds when the report is made again.
function rowNames(columns, data, everyRow) {
  const { texts, codes } = columns.get("formula");
  const details = data.identity.map((name) => columns.get(name));
  // The rows of one formula, by name. Rows that nothing tells apart are numbered.
  function namesOn(code) {
    const names = new Map();
    for (const row of everyRow.filter((other) => codes[other] === code)) {
      const plain = [texts[code], ...details.map((column) => column.text(row))].join("|");
      let name = plain;
      for (let copy = 2; names.has(name); copy++) name = `${plain}|${copy}`;
      names.set(name, row);
    }
    return names;
  }
  function of(row) {
    for (const [name, own] of namesOn(codes[row])) {
      if (own === row) return name;
    }
  }
  function find(name) {
    for (const [code, formula] of texts.entries()) {
      const row = name.startsWith(formula) ? namesOn(code).get(name) : undefined;
      if (row !== undefined) return row;
    }
  }
  return { of, find };
}

// The address's tests of rows, each with the name of its column.
function wantedTexts(state, columns, data) {
  const tests = data.filterable.filter((name) => state.get(name)).map((name) => [name, (text) => text === state.get(name)]);
  const formula = state.get("formula");
  const exact = columns.get("formula").texts.includes(formula);
  if (exact) tests.push(["formula", (text) => text === formula]);
  for (const part of [state.get("search"), exact ? "" : formula].filter(Boolean)) {
    const wanted = part.trim().toLowerCase();
    tests.push(["formula", (text) => text.toLowerCase().includes(wanted)]);
  }
  return tests;
}

function filterControls(columns, data) {
  const filters = document.getElementById("filters");
  const search = filters.querySelector("input");
  const clear = document.getElementById("clear");
  const keys = ["formula", "search", ...data.filterable];
  const noFilters = Object.fromEntries([...keys, "page", "at"].map((key) => [key, ""]));
  const selects = data.filters.map((name) => {
    const { heading, texts } = columns.get(name);
    const options = texts.filter(Boolean).sort(natural).map((text) => new Option(text, text));
    const select = element("select", { name }, new Option("all", ""), ...options);
    select.oninput = () => go({ [name]: select.value, page: "", at: "" });
    clear.before(element("label", {}, heading, select));
    return select;
  });
  search.oninput = () => go({ search: search.value, formula: "", page: "", at: "" }, "typing", true);
  clear.onclick = () => go(noFilters);
  views.push((state) => {
    const text = state.get("search") ?? state.get("formula") ?? "";
    if (search.value !== text) search.value = text;
    for (const select of selects) choose(select, state.get(select.name) ?? "");
    clear.hidden = !keys.some((key) => state.get(key));
  });
  return { keys, noFilters };
}

function sortControls(listed) {
  const headers = listed.map((column) => {
    const sort = () => go({ sort: addressed().get("sort") === column.name ? `-${column.name}` : column.name, page: "", at: "" });
    const header = cell(element("button", { className: "link", onclick: sort }, column.heading), column.numbers, "th");
    views.push((state) => {
      if (state.get("sort") === column.name) header.ariaSort = "ascending";
      else header.ariaSort = state.get("sort") === `-${column.name}` ? "descending" : null;
    });
    return Object.assign(header, { scope: "col" });
  });
  document.querySelector("#rows-table thead").append(element("tr", {}, ...headers));
}

function detailsControls(columns, data, names, chosen, everyRow) {
  const dialog = document.getElementById("details");
  views.push((state) => {
    const hasLog = (row) => columns.get("log")?.text(row) === state.get("log");
    let row;
    if (state.get("run")) row = names.find(state.get("run"));
    else if (state.get("log")) row = chosen(state).find(hasLog) ?? everyRow.find(hasLog);
    document.getElementById("no-run").hidden = row !== undefined || !(state.get("run") || state.get("log"));
    if (row === undefined) dialog.close();
    else if (!dialog.open || dialog.dataset.row !== String(row)) showDetails(columns, row, data.logsPerFile);
  });
  // Closing takes back the step that opened the log, so that Back does not open it again.
  const close = (event) => {
    event.preventDefault();
    if (history.state?.step === "open") return history.back();
    history.replaceState(history.state, "", addressWith({ run: "", log: "" }));
    draw();
  };
  dialog.oncancel = close;
  dialog.querySelector("form").onsubmit = close;
}

function explore(data) {
  const columns = new Map(data.columns.map(decode));
  const listed = data.listed.map((name) => columns.get(name));
  const everyRow = Uint32Array.from({ length: data.count }, (_, row) => row);
  const names = rowNames(columns, data, everyRow);
  const { keys, noFilters } = filterControls(columns, data);
  sortControls(listed);

  const sorted = dependingOn(["sort"], (state) => {
    const sort = state.get("sort") ?? "";
    const column = columns.get(sort) ?? columns.get(sort.slice(1));
    if (!column) return everyRow;
    const sign = column.name === sort ? 1 : -1;
    const places = Float64Array.from(sortKeys(column), (key) => (key === null ? Number.MAX_VALUE : sign * key));
    return everyRow.slice().sort((a, b) => places[a] - places[b]);
  });
  const chosen = dependingOn(["sort", ...keys], (state) => {
    let rows = sorted(state);
    for (const [name, test] of wantedTexts(state, columns, data)) {
      const { texts, codes } = columns.get(name) ?? {};
      if (!texts) return [];
      const passes = texts.map(test);
      rows = rows.filter((row) => passes[codes[row]]);
    }
    return rows;
  });

  const show = pagedTable("rows", "page", (row) => {
    const cells = listed.slice(1).map((column) => {
      const node = cell(column.text(row), column.numbers);
      if (column.name === "status" || column.name === "verdict") node.dataset.value = column.text(row);
      return node;
    });
    return element("tr", {}, formulaCell(listed[0].text(row), () => go({ run: names.of(row), log: "" }, "open")), ...cells);
  });
  views.push((state) => show(chosen(state), state));
  detailsControls(columns, data, names, chosen, everyRow);
  if (data.comparison) {
    compare(data.comparison, (formula) => {
      go({ ...noFilters, formula });
      showSection("rows");
    });
  }
  followAddress();
}
