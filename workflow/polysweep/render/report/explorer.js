"use strict";
const element = (id) => document.getElementById(id);
const grid = JSON.parse(element("grid").textContent);
const [bottom, ceiling] = grid.limits;
const across = (x) => (480 * (x + 0.05)) / 1.1;
const up = (t) => Math.max(-1e4, Math.min(1e4, (320 * (ceiling - t)) / (ceiling - bottom)));
const xs = grid.truth.map((_, i) => i / (grid.truth.length - 1));
const path = (ts) => "M" + ts.map((t, i) => `${across(xs[i]).toFixed(1)},${up(t).toFixed(1)}`).join("L");

// Clenshaw's recurrence on the stored Chebyshev coefficients: raw weights would cancel.
function evaluate(coefficients, x) {
  const [low, high] = grid.basis;
  const u = (2 * x - low - high) / (high - low);
  const a = grid.throughOrigin ? coefficients.slice(1) : coefficients;
  let now = 0;
  let before = 0;
  for (let k = a.length - 1; k >= 0; k--) [now, before] = [a[k] + 2 * u * now - before, now];
  return (now - u * before) * (grid.throughOrigin ? x : 1);
}

function show() {
  const degree = Number(element("degree").value);
  const stop = Number(element("lambda").value);
  const cell = grid.cells[degree * grid.stops.length + stop];
  const lnLambda = grid.stops[stop] === null ? "−∞" : grid.stops[stop].toFixed(2);
  const text = (value, places) => (value === null ? "not determined" : value.toFixed(places));
  element("degree-value").textContent = degree;
  element("lambda-value").textContent = lnLambda;
  element("lambda").setAttribute("aria-valuetext", lnLambda);
  element("train-rms").textContent = text(cell.rms[0], 4);
  element("test-rms").textContent = text(cell.rms[1], 4);
  element("curve").setAttribute("d", cell.w[0] === null ? "" : path(xs.map((x) => evaluate(cell.a, x))));
  element("weights").innerHTML = cell.w
    .map((w, power) => `<tr><th scope="row">w<sub>${power}</sub></th><td>${text(w, 2)}</td></tr>`)
    .join("");
}

element("truth").setAttribute("d", path(grid.truth));
element("points").innerHTML = grid.points[0]
  .map((x, i) => `<circle cx="${across(x)}" cy="${up(grid.points[1][i])}" r="4.5"/>`)
  .join("");
const step = 10 ** Math.floor(Math.log10((ceiling - bottom) / 2));
const heights = [Math.ceil(bottom / step) * step, Math.floor(ceiling / step) * step];
element("ticks").innerHTML = [
  ...[0, 1].map((x) => `<text x="${across(x)}" y="314" text-anchor="middle">${x}</text>`),
  ...heights.map((t) => `<text x="4" y="${up(t) + 4}">${Number(t.toPrecision(6))}</text>`),
].join("");
element("lambda").max = grid.stops.length - 1;
for (const id of ["degree", "lambda"]) element(id).addEventListener("input", show);
show();
element("explorer").hidden = false;
