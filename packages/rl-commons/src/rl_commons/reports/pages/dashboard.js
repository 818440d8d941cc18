"use strict";

const count = new Intl.NumberFormat("en").format;
const percent = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 }).format;
const measured = (value) => value !== null;

function figure(value, signDisplay = "negative") {
  const size = Math.abs(value);
  const notation = size >= 1e9 || (size && size < 1e-4) ? "scientific" : "standard";
  const digits = size >= 1000 && size < 1e9 ? { maximumFractionDigits: 0 } : {
    minimumSignificantDigits: 3, maximumSignificantDigits: 3,
  };
  return value.toLocaleString("en", { ...digits, notation, signDisplay });
}

const signed = (value) => figure(value, "exceptZero");

/** Show or hide an element, and say which. */
function reveal(id, wanted) {
  document.getElementById(id).hidden = !wanted;
  return wanted;
}

function drawState(run) {
  const time = new Date(run.updated * 1000).toLocaleString([], {
    dateStyle: "medium", timeStyle: "short",
  });
  const states = {
    finished: [`Finished ${time}`],
    silent: [`No word since ${time}`, "warn"],
    running: Page.live ? ["Live", "good"] : [`Saved mid-run, ${time}`],
  };
  Page.text("state", ...states[run.state]);
  Page.text("waiting", run.summary.decisions ? "" : "No decision has been recorded yet.");
}

function drawTiles({ summary, episodic, baseline_name }) {
  Page.text("decisions", count(summary.decisions));
  Page.text("decisions-hint", episodic ? `${count(summary.episodes)} episodes` : "");
  if (reveal("recent-tile", measured(summary.recent_reward))) {
    Page.text("recent-label", episodic ? "Recent return" : "Recent reward");
    Page.text("recent", figure(summary.recent_reward));
    Page.text("recent-hint", `${figure(summary.mean_reward)} over the whole run`);
  }
  if (reveal("gain-tile", measured(summary.gain))) {
    const { mean, low, high } = summary.gain;
    const [verdict, tone] =
      low > 0 ? ["Ahead", "good"] : high < 0 ? ["Behind", "bad"] : ["Too close to call"];
    Page.text("gain-label", `Gain over ${Page.brief(baseline_name, 40)}`);
    Page.text("gain", signed(mean), tone);
    Page.text(
      "gain-hint",
      measured(low) ? `${verdict}: ${signed(low)} to ${signed(high)}` : "No interval yet",
    );
  }
  if (reveal("exploring-tile", measured(summary.recent_exploration_rate))) {
    Page.text("exploring", percent(summary.recent_exploration_rate));
    Page.text("exploring-hint", `${percent(summary.exploration_rate)} of all decisions`);
  }
}

/** A curve through the points that have a value. */
function curve(run, values, name, colour, line = {}) {
  const y = values.filter(measured);
  return {
    x: run.decisions.filter((_, at) => measured(values[at])),
    y,
    name: Page.brief(name),
    mode: y.length > 1 ? "lines" : "markers",
    line: { color: Page.colour(colour), width: 2, ...line },
    marker: { color: Page.colour(colour) },
  };
}

function plot(run, id, traces, yaxis = {}, layout = {}) {
  if (!reveal(`${id}-card`, run.summary.decisions > 0 && traces[0]?.y.length > 0)) return;
  Page.chart(`${id}-chart`, traces, {
    hovermode: "x unified",
    showlegend: false,
    xaxis: {
      title: { text: "decisions" },
      rangemode: "tozero",
      hoverformat: ",d",
      showgrid: false,
    },
    yaxis: { hoverformat: ".4~g", ...yaxis },
    ...layout,
  });
}

function drawReward(run) {
  const traces = [curve(run, run.reward, "learner", "series-0")];
  if (measured(run.summary.baseline_reward)) {
    // A baseline that was measured now and then, or all at the start, is drawn as its mean.
    const throughout = run.baseline.filter(measured).length > run.baseline.length / 2;
    const values = throughout ? run.baseline : run.baseline.map(() => run.summary.baseline_reward);
    traces.push(curve(run, values, run.baseline_name, "muted", { width: 1.5, dash: "dot" }));
  }
  Page.text("reward-title", run.episodic ? "Return of an episode" : "Reward");
  plot(run, "reward", traces, {}, { showlegend: true });
}

function drawGain(run) {
  const part = (key) => run.gain.map((gain) => gain && gain[key]);
  const edge = (key) => ({
    ...curve(run, part(key), key, "series-0", { width: 0 }), mode: "lines",
  });
  const traces = [
    curve(run, part("mean"), "gain", "series-0"),
    edge("high"),
    { ...edge("low"), fill: "tonexty", fillcolor: Page.colour("series-0", 0.18) },
  ];
  // The first intervals are so wide that fitting them in would flatten the rest.
  const settled = traces.slice(1).flatMap(({ y }) => y.slice(Math.floor(y.length / 10)));
  const fitted = [0, ...traces[0].y, ...settled];
  const [least, most] = [Math.min(...fitted), Math.max(...fitted)];
  const room = (most - least) / 15 || 1;
  plot(run, "gain", traces, {
    // Unlike a range, these may change with each update and leave the reader's zoom alone.
    autorangeoptions: { minallowed: least - room, maxallowed: most + room },
    zeroline: true,
    zerolinecolor: Page.colour("muted"),
  });
}

function drawArms(run) {
  // Where ids allow it, an arm keeps its colour as others first appear.
  const byId = run.arms.every(({ id }) => id < 8);
  const word = run.episodic ? "action" : "arm";
  const traces = run.arms.map(({ id, name, share }, at) => {
    const colour = id < 0 ? "muted" : `series-${byId ? id : at}`;
    return {
      ...curve(run, share, name === `${id}` ? `${word} ${id}` : name, colour, { width: 0 }),
      stackgroup: "arms",
      fillcolor: Page.colour(colour, 0.85),
    };
  });
  Page.text("arms-title", `Share of each ${word}`);
  const yaxis = { range: [0, 1], tickformat: ".0%", hoverformat: ".1%" };
  plot(run, "arms", traces, yaxis, { showlegend: true });
}

function drawGauges(run) {
  const gauge = (key, name, yaxis) => plot(run, key, [curve(run, run[key], name, "series-0")], yaxis);
  gauge("exploration_rate", "exploration rate", {
    rangemode: "tozero", tickformat: "~%", hoverformat: ".1%",
  });
  reveal("network", [...run.loss, ...run.mean_q].some(measured));
  gauge("loss", "loss", { rangemode: "tozero" });
  gauge("mean_q", "mean Q-value");
}

Page.show((run) => {
  Page.heading(run.name);
  for (const draw of [drawState, drawTiles, drawReward, drawGain, drawArms, drawGauges]) draw(run);
});
