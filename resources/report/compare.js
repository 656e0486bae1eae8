// The explorer's comparison of two solvers. The findings come ready-made from report/findings.py.
"use strict";

// The colours of the places in a measure's `changes`, from lost to gained. The legend has the same.
const COLOURS = ["#D55E00", "#D55E00", "#777", "#777", "#0072B2", "#0072B2"];
const [LOST, WORSE, SAME, UNSOLVED, BETTER, GAINED] = COLOURS.keys();
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;

function changedFormulas(data, measure, old, now) {
  const [before, after] = [old, now].map((solver) => JSON.parse(measure.values[solver]));
  const [was, is] = [old, now].map((solver) => JSON.parse(data.solved[solver]));
  const rows = data.formulas.map((formula, i) => {
    const known = before[i] !== null && after[i] !== null;
    const ratio = known ? Math.max(after[i], measure.floor) / Math.max(before[i], measure.floor) : null;
    const floored = known && Math.min(before[i], after[i]) < measure.floor;
    const clear = known && Math.max(ratio, 1 / ratio) > data.noiseRatio && Math.abs(after[i] - before[i]) > measure.noise;
    let place = !clear ? SAME : ratio > 1 ? WORSE : BETTER;
    if (is[i] !== was[i]) place = is[i] < was[i] ? LOST : GAINED;
    else if (is[i] === 0) place = UNSOLVED;
    return { formula, before: before[i], after: after[i], ratio, floored, place, change: measure.changes[place] };
  });
  return rows.filter((_, i) => was[i] !== null && is[i] !== null).sort((a, b) => a.place - b.place || b.ratio - a.ratio);
}

function drawScatter(rows, measure, oldName, newName) {
  const pen = document.getElementById("scatter").getContext("2d");
  const [size, margin] = [420, 62];
  const top = measure.largest;
  const low = Math.log10(Math.min(measure.isTime ? measure.floor / 10 : measure.floor, top / 10));
  const high = Math.log10(top);
  const x = (value) => margin + ((size - margin - 18) * (Math.max(Math.log10(value), low) - low)) / (high - low);
  const y = (value) => size - x(value);
  const tickText = (tick) => (tick >= 1e5 || tick < 1e-3 ? tick.toExponential(0).replace("+", "") : decimal(tick));
  const line = (colour, x1, y1, x2, y2) => {
    pen.strokeStyle = colour;
    pen.stroke(new Path2D(`M${x1} ${y1}L${x2} ${y2}`));
  };
  pen.reset();
  pen.scale(2, 2);
  Object.assign(pen, { font: "13px sans-serif", textBaseline: "middle" });
  for (let power = Math.ceil(low); power <= high; power += Math.ceil((high - low) / 8)) {
    const tick = 10 ** power;
    line("#e6e6e6", x(tick), y(0), x(tick), y(top));
    line("#e6e6e6", x(0), y(tick), x(top), y(tick));
    pen.textAlign = "right";
    pen.fillText(tickText(tick), margin - 6, y(tick));
    pen.textAlign = "center";
    pen.fillText(tickText(tick), x(tick), y(0) + 14);
  }
  line("#777", x(0), y(0), x(top), y(top));
  pen.strokeRect(x(0), y(top), x(top) - x(0), y(0) - y(top));
  for (const row of rows.filter((own) => own.ratio !== null)) {
    pen.strokeStyle = pen.fillStyle = COLOURS[row.place];
    pen.beginPath();
    pen.arc(x(row.before), y(row.after), 2.8, 0, 2 * Math.PI);
    if ([LOST, UNSOLVED, GAINED].includes(row.place)) pen.fill();
    pen.stroke();
  }
  pen.fillStyle = "black";
  pen.fillText(`${oldName}: ${measure.heading}`, (size + margin) / 2, size - 24, size - margin);
  pen.rotate(-Math.PI / 2);
  pen.fillText(`${newName}: ${measure.heading}`, -(size - margin) / 2, 9, size - margin);
}

function drawLegend(rows, measure) {
  const entries = measure.changes.map((change, place) => {
    const mark = element("span", { className: [LOST, UNSOLVED, GAINED].includes(place) ? "mark filled" : "mark" });
    mark.style.color = COLOURS[place];
    return element("li", {}, mark, `${change} (${decimal(rows.filter((row) => row.place === place).length)})`);
  });
  document.getElementById("legend").replaceChildren(...entries);
}

function explanation(measure) {
  const unit = measure.isTime ? " s" : "";
  const noise = measure.isTime ? ` and ${measure.noise} s. An unsolved run stands at its limit` : "";
  return `In a ratio marked *, a value under ${measure.floor}${unit} is raised to that. A change counts if it exceeds 10%${noise}.`;
}

function compare(data, showRuns) {
  const [old, now, by, kind] = ["old", "new", "by", "change"].map((name) => document.querySelector(`#compare [name=${name}]`));
  for (const select of [old, now]) select.append(...data.solvers.map((name) => new Option(name, name)));
  by.append(...data.measures.map((measure) => new Option(measure.heading, measure.name)));
  by.parentNode.hidden = data.measures.length === 1;
  document.querySelector("#compare .filters").oninput = (event) => {
    const change = event.target === by ? "" : kind.value;
    go({ old: old.value, new: now.value, by: by.selectedIndex ? by.value : "", change, "change-page": "", at: "compare" });
  };

  const show = pagedTable("changes", "change-page", (row) => {
    const texts = [row.before, row.after, row.ratio].map((value) => (value === null ? "" : decimal(value)));
    if (row.ratio !== null) texts[2] = threeDigits(row.ratio);
    if (row.floored) texts[2] = `* ${texts[2]}`;
    return element("tr", {}, formulaCell(row.formula, () => showRuns(row.formula)), cell(row.change), ...texts.map((text) => cell(text, true)));
  });

  const compared = dependingOn(["old", "new", "by"], (state) => {
    choose(old, state.get("old") || data.solvers.find((name) => name !== state.get("new")));
    choose(now, state.get("new") || data.solvers.find((name) => name !== old.value));
    choose(by, state.get("by") || data.measures[0].name);
    const measure = data.measures[by.selectedIndex] ?? data.measures[0];
    const unknown = [old, now, by].find((select) => "unknown" in select.selectedOptions[0].dataset);
    const rows = unknown ? [] : changedFormulas(data, measure, old.selectedIndex, now.selectedIndex);
    let findings = measure.findings.find((pair) => pair[0] === old.value && pair[1] === now.value)?.[2] ?? ["Choose two different solvers."];
    if (unknown) findings = [`The address names “${unknown.value}”, which is not in these runs.`];
    document.getElementById("verdict").replaceChildren(...findings.map((text) => element("li", {}, text)));
    document.getElementById("changes-note").textContent = explanation(measure);
    const unit = measure.isTime ? " (s)" : "";
    const headings = ["Formula", "Change", `Old${unit}`, `New${unit}`, "New / old"];
    document.querySelector("#changes-table thead").replaceChildren(element("tr", {}, ...headings.map((text, i) => cell(text, i > 1, "th"))));
    kind.replaceChildren(new Option("all, worst first", ""), ...measure.changes.map((change) => new Option(change, change)));
    drawScatter(rows, measure, old.value, now.value);
    drawLegend(rows, measure);
    return rows;
  });
  const listed = dependingOn(["old", "new", "by", "change"], (state) => {
    const rows = compared(state);
    choose(kind, state.get("change") ?? "");
    return rows.filter((row) => !kind.value || row.change === kind.value);
  });
  views.push((state) => show(listed(state), state));
}
