"use strict";

/** What every page's script is given. Text that passes through it is never read as markup. */
const Page = (() => {
  const POLL_MS = 1000;
  const PATIENCE_MS = 15000;
  const urls = document.body.dataset;
  const byId = (id) => document.getElementById(id);

  /** Call `draw(data)` now, whenever the data changes, and when the colour scheme does. */
  function show(draw) {
    let shown;
    const redraw = () => shown && draw(JSON.parse(shown));
    const update = (json) => {
      document.querySelector("main").hidden = false;
      if (json === shown) return;
      shown = json;
      redraw();
    };
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
    if (urls.source) goLive(update);
    else update(byId("data").textContent);
  }

  function goLive(update) {
    let timer;
    const poll = async () => {
      const reply = await get(urls.source);
      clearTimeout(timer);
      // Polling with a token that was refused would only use up the rate limit.
      if (byId("sign-in").hidden) timer = setTimeout(poll, POLL_MS);
      if (reply !== null) update(reply);
    };
    byId("sign-in").addEventListener("submit", (event) => {
      event.preventDefault();
      sessionStorage.setItem("token", byId("token").value);
      poll();
    });
    byId("save").addEventListener("click", download);
    poll();
  }

  /** The text at `url`, or null once the page says why there is none. */
  async function get(url) {
    const token = sessionStorage.getItem("token");
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    let body = null, problem = "", locked = false;
    try {
      const reply = await fetch(url, { headers, signal: AbortSignal.timeout(PATIENCE_MS) });
      locked = reply.status === 401;
      if (reply.ok) body = await reply.text();
      else if (locked) problem = token ? "That token was refused." : "";
      else problem = `Not up to date: ${(await reply.json()).error.message}`;
    } catch {
      problem = "The server does not answer. Trying again.";
    }
    byId("sign-in").hidden = !locked;
    byId("save").hidden = body === null;
    document.querySelectorAll(".badge").forEach((badge) => (badge.hidden = body === null));
    text("problem", problem);
    return body;
  }

  async function download() {
    const markup = await get(urls.saved);
    if (markup === null) return;
    const href = URL.createObjectURL(new Blob([markup], { type: "text/html" }));
    const name = `${byId("heading").textContent}.html`;
    Object.assign(document.createElement("a"), { href, download: name }).click();
    URL.revokeObjectURL(href);
  }

  /** Set an element's text, and its tone if given: good, bad, warn or none. Empty text hides it. */
  function text(id, content, tone) {
    const element = byId(id);
    // Writing it again would drop the reader's selection, and make a screen reader repeat it.
    if (element.textContent !== content) element.textContent = content;
    element.hidden = !content;
    for (const name of ["good", "bad", "warn"]) element.classList.toggle(name, name === tone);
  }

  /** Name the page, in its heading and its tab. */
  function heading(content) {
    text("heading", content);
    document.title = `${content} · ${document.querySelector(".product").textContent}`;
  }

  /** Fill a table's body with rows of text. */
  function rows(id, cells) {
    const body = byId(id);
    body.replaceChildren();
    for (const row of cells) {
      const line = body.insertRow();
      for (const cell of row) line.insertCell().textContent = cell;
    }
  }

  /** A colour of the stylesheet, such as "muted" or "series-0"; `opacity` is from 0 to 1. */
  function colour(name, opacity = 1) {
    const hex = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
    return `rgba(${hex.match(/\w\w/g).map((pair) => parseInt(pair, 16))},${opacity})`;
  }

  /** Text cut to fit a legend or a label: in the middle, as names often differ only at the end. */
  function brief(content, most = 20) {
    const letters = [...content];
    if (letters.length > most) letters.splice(most / 2, letters.length - most + 1, "…");
    return letters.join("");
  }

  // Plotly reads tags such as <a> and <b> in any label. Only templates keep theirs, so a template
  // must refer to users' text, as %{text} does, and never hold it.
  function literal(value, key = "") {
    if (typeof value === "string" && !key.endsWith("template")) {
      return value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
    }
    if (Array.isArray(value)) return value.map((item) => literal(item, key));
    if (value === null || typeof value !== "object") return value;
    return Object.fromEntries(Object.entries(value).map(([k, item]) => [k, literal(item, k)]));
  }

  /** Draw or update a Plotly chart in the page's style. A zoom outlasts updates. */
  function chart(id, traces, { xaxis = {}, yaxis = {}, ...layout } = {}) {
    const line = colour("line");
    const axis = ({ title, ...own }) => ({
      gridcolor: line, linecolor: line, zeroline: false, automargin: true, ...own,
      title: { standoff: 8, font: { size: 12 }, ...title },
    });
    const styled = {
      font: { family: "system-ui, sans-serif", size: 12, color: colour("muted") },
      paper_bgcolor: colour("card"),
      plot_bgcolor: colour("card"),
      margin: { l: 8, r: 8, t: 8, b: 8 },
      legend: {
        orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal", maxheight: 0.3,
      },
      hoverlabel: {
        bgcolor: colour("card"), bordercolor: line, font: { color: colour("text") }, namelength: -1,
      },
      // Under a finger, dragging must scroll the page.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      uirevision: id,
      ...layout,
      xaxis: axis(xaxis),
      yaxis: axis(yaxis),
    };
    const element = byId(id);
    resizes.observe(element);
    return Plotly.react(element, literal(traces), literal(styled), { displayModeBar: false });
  }

  // Plotly's own `responsive` follows the window only, and a card also shrinks for a neighbour.
  const resizes = new ResizeObserver((changes) => {
    for (const { target } of changes) if (target.offsetWidth) Plotly.Plots.resize(target);
  });

  return { live: Boolean(urls.source), show, heading, text, rows, colour, brief, chart };
})();
