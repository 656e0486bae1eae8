// The explorer's comparison of two solvers. The findings come ready-made from report/findings.py.
"use strict";

function changedFormulas(data, old, now) {
  const [before, after] = [old, now].map((solver) => JSON.parse(data.seconds[solver]));
  const [was, is] = [old, now].map((solver) => JSON.parse(data.solved[solver]));
  const rows = data.formulas.map((formula, i) => {
    const ratio = Math.max(after[i], data.shortest) / Math.max(before[i], data.shortest);
    const clear = Math.max(ratio, 1 / ratio) > data.noiseRatio && Math.abs(after[i] - before[i]) > data.noiseSeconds;
    let change = !clear ? "same" : ratio > 1 ? "slower" : "faster";
    if (is[i] !== was[i]) change = is[i] < was[i] ? "lost" : "gained";
    else if (is[i] === 0) change = "unsolved";
    return { formula, before: before[i], after: after[i], ratio, change, place: data.changes.indexOf(change) };
  });
  return rows.filter((row) => row.before !== null && row.after !== null).sort((a, b) => a.place - b.place || b.ratio - a.ratio);
}

function drawScatter(rows, data, oldName, newName) {
  const pen = document.getElementById("scatter").getContext("2d");
  const [size, margin] = [420, 58];
  const low = Math.log10(Math.min(data.shortest / 10, data.limit / 10));
  const high = Math.log10(data.limit);
  const x = (seconds) => margin + ((size - margin - 14) * (Math.max(Math.log10(seconds), low) - low)) / (high - low);
  const y = (seconds) => size - x(seconds);
  const line = (colour, x1, y1, x2, y2) => {
    pen.strokeStyle = colour;
    pen.stroke(new Path2D(`M${x1} ${y1}L${x2} ${y2}`));
  };
  pen.reset();
  pen.scale(2, 2);
  Object.assign(pen, { font: "12px sans-serif", textBaseline: "middle" });
  for (let power = Math.ceil(low); power <= high; power++) {
    const tick = 10 ** power;
    line("#e6e6e6", x(tick), y(0), x(tick), y(data.limit));
    line("#e6e6e6", x(0), y(tick), x(data.limit), y(tick));
    pen.textAlign = "right";
    pen.fillText(decimal(tick), margin - 6, y(tick));
    pen.textAlign = "center";
    pen.fillText(decimal(tick), x(tick), y(0) + 14);
  }
  line("#777", x(0), y(0), x(data.limit), y(data.limit));
  pen.strokeRect(x(0), y(data.limit), x(data.limit) - x(0), y(0) - y(data.limit));
  for (const row of rows) {
    pen.strokeStyle = { lost: "#D55E00", slower: "#D55E00", faster: "#0072B2", gained: "#0072B2" }[row.change] ?? "#777";
    pen.beginPath();
    pen.arc(x(row.before), y(row.after), 2.5, 0, 2 * Math.PI);
    pen.stroke();
  }
  pen.fillText(`${oldName} (s)`, (size + margin) / 2, size - 22, size - margin);
  pen.rotate(-Math.PI / 2);
  pen.fillText(`${newName} (s)`, -(size - margin) / 2, 9, size - margin);
}

function compare(data, showRuns) {
  const [old, now, kind] = document.querySelectorAll("#compare select");
  const state = addressed();
  [old, now].forEach((select, place) => {
    select.append(...data.solvers.map((name) => new Option(name, name)));
    select.selectedIndex = data.solvers.includes(state.get(select.name)) ? data.solvers.indexOf(state.get(select.name)) : place;
  });
  kind.append(new Option("all, worst first", ""), ...data.changes.map((change) => new Option(change, change)));
  if (data.changes.includes(state.get("change"))) kind.value = state.get("change");

  const headings = ["Formula", "Change", "Old (s)", "New (s)", "New / old"];
  document.querySelector("#changes-table thead").append(element("tr", {}, ...headings.map((text, i) => cell(text, i > 1, "th"))));
  const show = pagedTable("changes", (row) => {
    const link = element("button", { className: "link", onclick: () => showRuns(row.formula) }, row.formula);
    const numbers = [row.before, row.after, row.ratio].map((value) => cell(decimal(value), true));
    return element("tr", {}, element("th", { scope: "row", className: "long" }, link), cell(row.change), ...numbers);
  });

  function update() {
    const rows = changedFormulas(data, old.selectedIndex, now.selectedIndex);
    const findings = data.findings.find((pair) => pair[0] === old.value && pair[1] === now.value)?.[2] ?? ["Choose two different solvers."];
    data.changes.forEach((change, i) => (kind.options[i + 1].text = `${change} (${decimal(rows.filter((row) => row.change === change).length)})`));
    document.getElementById("verdict").replaceChildren(...findings.map((text) => element("li", {}, text)));
    drawScatter(rows, data, old.value, now.value);
    show(rows.filter((row) => !kind.value || row.change === kind.value));
  }

  document.querySelector("#compare .filters").oninput = () => {
    update();
    remember();
  };
  update();
}
