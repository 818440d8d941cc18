"use strict";

const percent = new Intl.NumberFormat("en", {
  style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1, signDisplay: "negative",
}).format;

const interval = ({ low, high }) =>
  low === null ? "One shuffle gives no interval" : `${percent(low)} to ${percent(high)}`;

function drawFigures(report) {
  const { models, mix, oracle } = report;
  Page.text(
    "setting",
    `${report.prompts.toLocaleString("en")} prompts. The baseline is ${report.baseline}, whose ` +
      `quality is ${report.baseline_quality.toFixed(3)}. The floor is ${percent(report.floor)} of that.`,
  );
  Page.text("verdict", report.verdict);
  Page.text("cut", percent(report.cost_cut.mean));
  Page.text("cut-hint", interval(report.cost_cut));
  Page.text("kept", percent(report.quality_ratio.mean));
  Page.text("kept-hint", interval(report.quality_ratio));
  Page.text("met", `${report.floor_met} of ${report.shuffles.cost.length}`);
  Page.text("met-hint", "orders of the prompts");
  Page.text("mix", percent(mix.cost_cut));
  Page.text("mix-hint", `${percent(oracle.cost_cut)} by the oracle`);
  const columns = [models.cost, models.quality, report.shares, mix.shares, oracle.shares];
  Page.rows("models", models.name.map((name, at) => [name, ...columns.map((c) => percent(c[at]))]));
}

function trace(name, { cost, quality }, style) {
  const hovertemplate = `${style.text ? "%{text}" : name}<br>cost %{x:.1%}<br>quality %{y:.1%}`;
  return {
    name, x: cost, y: quality, mode: "markers", hovertemplate: `${hovertemplate}<extra></extra>`,
    ...style,
  };
}

const spot = (cut, kept) => ({ cost: [1 - cut], quality: [kept] });

/** A frontier, and the point on it that just meets the floor. */
function reference(name, plan, colour) {
  const color = Page.colour(colour);
  return [
    trace(name, plan.frontier, { mode: "lines", line: { color, width: 2 }, legendgroup: name }),
    trace(`${name}: the cheapest at the floor`, spot(plan.cost_cut, plan.quality_ratio), {
      marker: { color, size: 9, symbol: "square" }, legendgroup: name, showlegend: false,
    }),
  ];
}

function selector({ cost_cut: cut, quality_ratio: kept }) {
  const color = Page.colour("series-0");
  const bar = ({ mean, high }) => ({ array: [high - mean], visible: high !== null, color, width: 5 });
  return trace("selector", spot(cut.mean, kept.mean), {
    marker: { color, size: 12, symbol: "diamond" },
    error_x: bar(cut),
    error_y: bar(kept),
    legendrank: 1,
  });
}

function modelsAlone({ models }) {
  const middle = Math.max(...models.cost) / 2;
  return trace("one model alone", models, {
    // Past a dozen, the names would hide the points; hovering still gives them.
    mode: models.name.length > 12 ? "markers" : "markers+text",
    text: models.name.map((name) => Page.brief(name)),
    textposition: models.cost.map((cost) => (cost > middle ? "top left" : "bottom right")),
    marker: { color: Page.colour("muted"), size: 8 },
    cliponaxis: false,
  });
}

function layout({ floor }, xaxis = {}, yaxis = {}) {
  const color = Page.colour("bad");
  const axis = (text) => ({ title: { text, standoff: 8, font: { size: 12 } }, tickformat: ".1~%" });
  return {
    xaxis: { ...axis("cost (baseline = 100%)"), ...xaxis },
    yaxis: { ...axis("quality (baseline = 100%)"), ...yaxis },
    shapes: [{
      type: "line", xref: "paper", x0: 0, x1: 1, y0: floor, y1: floor,
      line: { color, width: 1.5, dash: "dash" },
      label: { text: "floor", textposition: "end", yanchor: "top", font: { color } },
    }],
  };
}

/** A range that holds the values, with room around them. */
function around(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const room = Math.max((most - least) / 6, 0.002);
  return { range: [least - room, most + room] };
}

Page.show((report) => {
  const { shuffles, floor } = report;
  Page.heading(report.name);
  drawFigures(report);
  const references = () => [
    ...reference("fixed mixes", report.mix, "series-1"),
    ...reference("oracle", report.oracle, "series-2"),
  ];
  Page.chart("whole-chart", [...references(), modelsAlone(report), selector(report)], layout(report));
  const dots = trace("one shuffle", shuffles, {
    marker: { color: Page.colour("series-0", 0.35), size: 7 },
  });
  Page.chart("close-chart", [...references(), dots, selector(report)], {
    ...layout(report, around(shuffles.cost), around([floor, ...shuffles.quality])),
    showlegend: false,
  });
});
