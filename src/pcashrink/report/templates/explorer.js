// Pick any k: the charts, the slider and the table of values follow one another.
const { answer, ranks, measures, z95 } = JSON.parse(document.querySelector("#curves").textContent);
const form = document.querySelector("#explorer form");
const [slider, field] = form.querySelectorAll("input");
const readout = document.querySelector("#readout");
const command = document.querySelector("#picked-command"), answersCommand = command.textContent;
const INK = "#222222", GREY = "#777777", PICKED = "#0072B2";
const LIMITS = { share: [0, 1], score: [-Infinity, 1], distance: [0, Infinity] };
const MOST_LINEAR = 40;
const isRecommended = answer.use_pca && (answer.informative || answer.aim !== "signal");
let k = answer.k, scaling = answer.scaling, charts = [];

// Zeros at the end of a list were left out.
function unpack(packed, count) {
  let sum = 0;
  const value = (i) => (packed.steps ? (sum += packed.steps[i] ?? 0) / packed.per_unit : packed[i] ?? 0);
  return Array.from({ length: count }, (_, i) => value(i));
}

for (const measure of Object.values(measures).flat()) {
  const [least, most] = LIMITS[measure.kind] ?? [-Infinity, Infinity];
  for (const curve of measure.curves) {
    const ks = Array.isArray(curve.ks) ? curve.ks : Array.from({ length: curve.ks }, (_, i) => i + 1);
    const values = unpack(curve.values, ks.length), se = unpack(curve.se, ks.length);
    curve.points = ks.map((x, i) => ({
      x,
      y: values[i],
      low: Math.max(least, values[i] - z95 * se[i]),
      high: Math.min(most, values[i] + z95 * se[i]),
    }));
  }
}

function show(measure, value) {
  const text = {
    // An exact tie goes to the even digit, as it does in the page's own text.
    share: () => `${(100 * value - ((100 * value) % 0.5 === 0.25) / 100).toFixed(1)}%`,
    points: () => (100 * value).toFixed(1),
    score: () => value.toFixed(3),
    difference: () => value.toFixed(3),
    distance: () => String(Number(value.toPrecision(3))),
  }[measure.kind]();
  return text.replace(/^-(?=[0.]*%?$)/, "").replace("-", "−");
}

function readingRow(measure, curve) {
  const row = document.createElement("tr");
  const name = row.appendChild(Object.assign(document.createElement("th"), { scope: "row", className: "text" }));
  if (measure.name === "accuracy") name.textContent = `${measure.label}, ${curve.label}`;
  else name.textContent = curve === measure.curves[0] ? measure.label : curve.label;
  // A model that is refitted is scored at some k only.
  const distance = (point) => Math.abs(point.x - k);
  const point = curve.points.reduce((best, each) => (distance(each) < distance(best) ? each : best));
  const value = show(measure, point.y);
  const [low, high] = [point.low, point.high].map((end) => show(measure, end));
  const uncertain = point.low < point.high;
  const cells = point.x === k
    ? [value, uncertain ? `${low} to ${high}` : measure.basis]
    : ["–", `${value} at k = ${point.x}`];
  for (const text of cells) row.insertCell().textContent = text;
  return row;
}

function standing() {
  if (scaling !== answer.scaling) return `${scaling} columns`;
  if (k === answer.k) return isRecommended ? "the recommendation" : answer.max_k ? "the cap" : "all components";
  if (k === answer.fallback?.k) return "the fallback";
  return `${Math.abs(k - answer.k)} ${k < answer.k ? "fewer" : "more"} than ${isRecommended ? "recommended" : answer.max_k ? "the cap" : "all"}`;
}

function pick(wanted) {
  k = Math.min(Math.max(Math.round(wanted), 1), ranks[scaling]);
  slider.value = k;
  if (document.activeElement !== field) field.value = k;
  readout.caption.textContent = `k = ${k} of ${answer.max_k ? "the first " : ""}${ranks[scaling]}: ${standing()}`;
  command.textContent = `${answersCommand} --k ${k}${scaling === answer.scaling ? "" : ` --scaling ${scaling}`}`;
  command.closest(".command").querySelector("button").textContent = "Copy";
  const rows = measures[scaling].flatMap((each) => each.curves.map((curve) => readingRow(each, curve)));
  readout.tBodies[0].replaceChildren(...rows);
  for (const chart of charts) chart.draw();
}

// Lines for the goal, the recommended k and the k that is picked.
function marks(measure, labelled) {
  return {
    id: "marks",
    afterDatasetsDraw({ ctx, chartArea: { left, right, top, bottom }, scales }) {
      const stroke = (x0, y0, x1, y1, colour, dashes = [], width = 1) => {
        Object.assign(ctx, { strokeStyle: colour, fillStyle: colour, lineWidth: width });
        ctx.setLineDash(dashes);
        ctx.stroke(new Path2D(`M${x0} ${y0} L${x1} ${y1}`));
      };
      const write = (text, x, y) => {
        Object.assign(ctx, { strokeStyle: "#ffffffcc", lineWidth: 4, lineJoin: "round" });
        ctx.setLineDash([]);
        ctx.strokeText(text, x, y);
        ctx.fillText(text, x, y);
      };
      const upright = (at, text, y, ...look) => {
        const x = scales.x.getPixelForValue(at), after = x < (left + right) / 2;
        stroke(x, top, x, bottom, ...look);
        ctx.textAlign = after ? "left" : "right";
        if (labelled) write(text, x + (after ? 5 : -5), y);
      };
      ctx.save();
      ctx.font = `12px ${Chart.defaults.font.family}`;
      // The labels keep to the side that the curves leave free.
      const [first, second] = measure.name === "shrinkage" ? [top + 12, top + 28] : [bottom - 8, bottom - 24];
      if (measure.plateau) {
        const [from, to] = measure.plateau.map((at) => scales.x.getPixelForValue(at));
        ctx.fillStyle = `${GREY}22`;
        ctx.fillRect(from, top, to - from, bottom - top);
      }
      Object.entries(measure.habits).forEach(([name, at], place) => {
        if (at <= ranks[scaling]) upright(at, name, second - 16 * place, GREY, [2, 3]);
      });
      upright(k, "", 0, `${PICKED}55`, [], 6);
      if (scaling === answer.scaling) {
        if (answer.fallback) upright(answer.fallback.k, `Fallback, k = ${answer.fallback.k}`, second, INK, [2, 3]);
        if (isRecommended) upright(answer.k, `Recommended, k = ${answer.k}`, first, INK, [], 1.5);
      } else if (measure.certified_k) {
        upright(measure.certified_k, `Certified, k = ${measure.certified_k}`, first, GREY, [6, 3, 1, 3]);
      }
      if (measure.goal !== null) {
        const y = scales.y.getPixelForValue(measure.goal);
        stroke(left, y, right, y, INK, [5, 4]);
        ctx.textAlign = "left";
        write(`Goal ${measure.goal_text}`, left + 6, y + (y - top < 16 ? 14 : -5));
      }
      ctx.restore();
    },
  };
}

function datasets({ label, colour, points }) {
  const dots = points.length <= MOST_LINEAR ? 2.2 : 0;
  const line = { label, data: points, borderColor: colour, backgroundColor: colour, borderWidth: 2, pointRadius: dots, clip: 4 };
  if (!points.some((point) => point.low < point.high)) return [line];
  const edge = (end) => ({ data: points.map((point) => ({ x: point.x, y: point[end] })), borderWidth: 0, pointRadius: 0, order: 1 });
  return [line, edge("low"), { ...edge("high"), fill: "-1", backgroundColor: `${colour}22` }];
}

function drawChart(canvas, measure, large) {
  // A log scale gives room to an answer among the first few of many components.
  const rank = ranks[scaling], logarithmic = rank > MOST_LINEAR && 5 * (answer.fallback ?? answer).k < rank;
  const roundKs = [1, 3, 10, 30, 100, 300, 1000, 3000, 10000].filter((value) => value <= rank);
  const goal = measure.goal === null ? {} : { suggestedMin: measure.goal, suggestedMax: measure.goal };
  const percent = { callback: (value) => `${Number((100 * value).toPrecision(6))}%` };
  return new Chart(canvas, {
    type: "line",
    data: { datasets: measure.curves.flatMap(datasets) },
    plugins: [marks(measure, large)],
    options: {
      animation: false,
      parsing: false,
      maintainAspectRatio: false,
      events: [],
      layout: { padding: { right: 6 } },
      plugins: {
        title: { display: true, text: measure.label, align: "start", color: INK, padding: { bottom: 12 } },
        legend: {
          display: measure.name === "accuracy" || measure.curves.length > 1,
          position: "bottom",
          labels: { filter: (item) => item.text, boxWidth: 12, boxHeight: 2 },
        },
      },
      scales: {
        x: {
          type: logarithmic ? "logarithmic" : "linear",
          min: 1,
          max: Math.max(rank, 2),
          title: { display: true, text: "Components kept, k", padding: 0 },
          grid: { display: false },
          ticks: { precision: 0, maxRotation: 0, callback: String },
          afterBuildTicks: (axis) => logarithmic && (axis.ticks = roundKs.map((value) => ({ value }))),
        },
        y: { ...goal, min: measure.floor ?? undefined, ticks: { maxTicksLimit: 6, ...(measure.kind === "share" && percent) } },
      },
    },
  });
}

function drawCharts() {
  for (const chart of charts) chart.destroy();
  charts = [...document.querySelectorAll("#explorer canvas")].flatMap((canvas, place) => {
    const measure = measures[scaling].find((each) => each.name === canvas.dataset.measure);
    return measure ? [drawChart(canvas, measure, place === 0)] : [];
  });
  slider.max = field.max = ranks[scaling];
}

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.color = "#555555";
for (const canvas of document.querySelectorAll("#explorer canvas")) {
  const follow = (event) => pick(Chart.getChart(canvas).scales.x.getValueForPixel(event.offsetX));
  canvas.addEventListener("click", follow);
  canvas.addEventListener("pointermove", (event) => event.buttons && follow(event));
}
slider.addEventListener("input", () => pick(slider.valueAsNumber));
field.addEventListener("input", () => field.value && pick(field.valueAsNumber));
field.addEventListener("change", () => (field.value = k));
form.addEventListener("submit", (event) => event.preventDefault());
form.elements.scaling?.addEventListener("change", (event) => {
  scaling = event.target.value;
  drawCharts();
  pick(k);
});
form.addEventListener("reset", () => {
  scaling = answer.scaling;
  drawCharts();
  pick(answer.k);
});
form.reset(); // a browser may restore the values of an earlier visit
