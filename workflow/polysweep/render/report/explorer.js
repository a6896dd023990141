"use strict";
const element = (id) => document.getElementById(id);
const grid = JSON.parse(element("grid").textContent);
const [bottom, ceiling] = grid.limits;
const [WIDTH, HEIGHT] = [480, 320]; // of the viewBox
const MARGIN = 0.05; // in x
const FAR_OFF = 1e4;
const across = (x) => (WIDTH * (x + MARGIN)) / (1 + 2 * MARGIN);
const up = (t) => Math.max(-FAR_OFF, Math.min(FAR_OFF, (HEIGHT * (ceiling - t)) / (ceiling - bottom)));
const xs = grid.truth.map((_, i) => i / (grid.truth.length - 1));
const path = (ts) => "M" + ts.map((t, i) => `${across(xs[i]).toFixed(1)},${up(t).toFixed(1)}`).join("L");

// Clenshaw's recurrence on the stored Chebyshev coefficients: raw weights would cancel.
function evaluate(coefficients, x) {
  const [low, high] = grid.basis;
  const u = (2 * x - low - high) / (high - low);
  const a = grid.through_origin ? coefficients.slice(1) : coefficients;
  let now = 0;
  let before = 0;
  for (let k = a.length - 1; k >= 0; k--) [now, before] = [a[k] + 2 * u * now - before, now];
  return (now - u * before) * (grid.through_origin ? x : 1);
}

function show() {
  const degree = Number(element("degree").value);
  const stop = Number(element("lambda").value);
  const fit = grid.positions[degree * grid.ln_lambdas.length + stop];
  const determined = fit.chebyshev[0] !== null;
  element("degree-value").textContent = degree;
  element("lambda-value").textContent = grid.ln_lambdas[stop];
  element("lambda").setAttribute("aria-valuetext", grid.ln_lambdas[stop]);
  element("train-rms").textContent = fit.train_rms;
  element("test-rms").textContent = fit.test_rms;
  element("curve").setAttribute("d", determined ? path(xs.map((x) => evaluate(fit.chebyshev, x))) : "");
  element("weights").innerHTML = fit.weights
    .map((weight, power) => `<tr><th scope="row">w<sub>${power}</sub></th><td>${weight}</td></tr>`)
    .join("");
}

element("truth").setAttribute("d", path(grid.truth));
element("points").innerHTML = grid.x
  .map((x, i) => `<circle cx="${across(x)}" cy="${up(grid.t[i])}" r="4.5"/>`)
  .join("");
const step = 10 ** Math.floor(Math.log10((ceiling - bottom) / 2));
const heights = [Math.ceil(bottom / step) * step, Math.floor(ceiling / step) * step];
element("ticks").innerHTML = [
  ...[0, 1].map((x) => `<text x="${across(x)}" y="${HEIGHT - 6}" text-anchor="middle">${x}</text>`),
  ...heights.map((t) => `<text x="4" y="${up(t) + 4}">${Number(t.toPrecision(6))}</text>`),
].join("");
element("lambda").max = grid.ln_lambdas.length - 1;
for (const id of ["degree", "lambda"]) element(id).addEventListener("input", show);
show();
element("explorer").hidden = false;
