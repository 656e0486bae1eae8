// The explorer's comparison of two solvers. The paired tests come ready-made from analysis/comparison.py.
"use strict";

const CHANGES = ["lost", "slower", "same", "faster", "gained", "unsolved"];

function changedFormulas(data, old, now) {
  const [before, after] = [old, now].map((solver) => JSON.parse(data.seconds[solver]));
  const [was, is] = [old, now].map((solver) => JSON.parse(data.solved[solver]));
  const rows = data.formulas.map((formula, i) => {
    const ratio = Math.max(after[i], data.shortest) / Math.max(before[i], data.shortest);
    const clear = Math.max(ratio, 1 / ratio) > data.noiseRatio && Math.abs(after[i] - before[i]) > data.noiseSeconds;
    let change = !clear ? "same" : ratio > 1 ? "slower" : "faster";
    if (is[i] !== was[i]) change = is[i] < was[i] ? "lost" : "gained";
    else if (is[i] === 0) change = "unsolved";
    return { formula, before: before[i], after: after[i], ratio, change, gain: is[i] - was[i] };
  });
  return rows.filter((row) => row.before !== null && row.after !== null).sort((a, b) => a.gain - b.gain || b.ratio - a.ratio);
}

function findings(test) {
  if (!test) return ["Choose two different solvers."];
  const short = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;
  const judge = (real, better) => (real ? `${test.new} is really ${better ? "better" : "worse"}.` : "This could be chance.");
  const chance = test.p_value < 0.001 ? "< 0.001" : `= ${short(test.p_value)}`;
  const lines = [
    `Of ${decimal(test.formulas)} formulas, ${test.new} gains ${decimal(test.gained)} and loses ${decimal(test.lost)} ` +
      `(sign test: p ${chance}). ${judge(test.p_value < 0.05, test.gained > test.lost)}`,
  ];
  if (test.par2_low !== null) {
    lines.push(
      `PAR-2 changes by ${short(test.par2_change)} s (95% interval ${short(test.par2_low)} to ${short(test.par2_high)}). ` +
        judge(test.par2_low > 0 || test.par2_high < 0, test.par2_change < 0),
    );
  }
  if (test.ratio_low !== null) {
    lines.push(
      `On the ${decimal(test.both)} that both solve, it takes ${short(test.time_ratio)} times as long (geometric mean; 95% ` +
        `interval ${short(test.ratio_low)} to ${short(test.ratio_high)}). ${judge(test.ratio_low > 1 || test.ratio_high < 1, test.time_ratio < 1)}`,
    );
  }
  return lines;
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
  const tests = JSON.parse(data.tests);
  const state = addressed();
  [old, now].forEach((select, place) => {
    select.append(...data.solvers.map((name) => new Option(name, name)));
    select.selectedIndex = data.solvers.includes(state.get(select.name)) ? data.solvers.indexOf(state.get(select.name)) : place;
  });
  kind.append(new Option("all, worst first", ""), ...CHANGES.map((change) => new Option(change, change)));
  if (CHANGES.includes(state.get("change"))) kind.value = state.get("change");

  const headings = ["Formula", "Change", "Old (s)", "New (s)", "New / old"];
  document.querySelector("#changes-table thead").append(element("tr", {}, ...headings.map((text, i) => cell(text, i > 1, "th"))));
  const show = pagedTable("changes", (row) => {
    const link = element("button", { className: "link", onclick: () => showRuns(row.formula) }, row.formula);
    const numbers = [row.before, row.after, row.ratio].map((value) => cell(decimal(value), true));
    return element("tr", {}, element("th", { scope: "row", className: "long" }, link), cell(row.change), ...numbers);
  });

  function update() {
    const rows = changedFormulas(data, old.selectedIndex, now.selectedIndex);
    const test = tests.find((pair) => pair.old === old.value && pair.new === now.value);
    CHANGES.forEach((change, i) => (kind.options[i + 1].text = `${change} (${decimal(rows.filter((row) => row.change === change).length)})`));
    document.getElementById("verdict").replaceChildren(...findings(test).map((text) => element("li", {}, text)));
    drawScatter(rows, data, old.value, now.value);
    show(rows.filter((row) => !kind.value || row.change === kind.value));
  }

  document.querySelector("#compare .filters").oninput = () => {
    update();
    remember();
  };
  update();
}
