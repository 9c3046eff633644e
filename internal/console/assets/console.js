// What the pages do in a browser: follow the hub, send commands, and answer the keyboard.
"use strict";

const root = document.documentElement;
const byId = (id) => document.getElementById(id);

// This runs before anything is drawn, so a chosen theme does not flash.
if (localStorage.theme) root.dataset.theme = localStorage.theme;

function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
}

// patch makes an element's content that of another. What it keeps, keeps its focus, scrolling and typed text.
function patch(old, next) {
  const wanted = [...next.childNodes];
  wanted.forEach((node, i) => {
    const present = old.childNodes[i];
    if (!present) {
      old.append(node);
    } else if (present.nodeName !== node.nodeName || identity(present) !== identity(node)) {
      present.replaceWith(node);
    } else if (node.nodeType !== Node.ELEMENT_NODE) {
      if (present.data !== node.data) present.data = node.data;
    } else if (!present.isEqualNode(node)) {
      patchAttributes(present, node);
      patch(present, node);
    }
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}

// A command's form is never turned into that of another command, or of another revision.
function identity(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return "";
  if (!node.matches("form[data-command]")) return node.id;
  return [node.getAttribute("action"), ...Array.from(node.querySelectorAll("[type=hidden]"), (input) => input.value)].join();
}

function patchAttributes(old, next) {
  for (const name of old.getAttributeNames()) {
    if (!next.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

// On a narrow screen a table's rows are stacked, and each value has its column's name beside it.
function labelCells(within) {
  for (const cell of within.querySelectorAll("table:not(.grid) td")) {
    cell.dataset.label = cell.textContent.trim() && cell.closest("table").rows[0].cells[cell.cellIndex].textContent.trim();
  }
}

function show(html) {
  const view = byId("view");
  const focused = view.contains(document.activeElement) && document.activeElement.getAttribute("href");
  const next = document.createElement("template");
  next.innerHTML = html;
  labelCells(next.content);
  patch(view, next.content);
  // Trouble moves to the front, and the focus moves with its link.
  if (focused && document.activeElement.getAttribute("href") !== focused) {
    view.querySelector(`a[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }
  setGridStop();
}

const live = {
  silenceLimit: 13000,
  retryAfter: 2000,
  lastTrue: new Date(),

  connect() {
    this.disconnect();
    if (!byId("view").hasAttribute("data-live") || document.hidden) return;
    this.source = new EventSource(location.pathname + location.search);
    this.source.onerror = () => this.lose();
    this.on("beat", () => {});
    this.on("view", (html) => { show(html); this.confirm(); });
    this.on("same", () => this.confirm());
    this.on("stale", (why) => this.doubt("Out of date", `The hub cannot answer now: ${why}.`));
    this.on("signed-out", () => location.reload());
    this.listen();
  },
  disconnect() {
    this.source?.close();
    clearTimeout(this.timer);
  },
  on(name, handle) {
    this.source.addEventListener(name, (event) => {
      this.listen();
      handle(JSON.parse(event.data));
    });
  },
  listen() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.lose(), this.silenceLimit);
  },
  lose() {
    this.disconnect();
    this.doubt("Hub lost", "The console has lost the hub, and keeps trying.");
    this.timer = setTimeout(() => this.connect(), this.retryAfter);
  },
  confirm() {
    this.lastTrue = new Date();
    this.tell("live", "Live", "");
  },
  doubt(word, why) {
    this.tell("lost", word, `${why} This page shows what was true at ${this.lastTrue.toLocaleTimeString()}.`);
  },
  tell(state, word, banner) {
    byId("pulse").dataset.state = state;
    byId("pulse").textContent = word;
    if (byId("lost").textContent !== banner) byId("lost").textContent = banner;
  },
};

async function sendCommand(form) {
  const button = form.querySelector("button");
  const said = byId("said");
  button.disabled = true;
  try {
    const answer = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
    said.textContent = await answer.text();
    said.className = answer.ok ? "ready" : "trouble";
    if (answer.ok) {
      form.reset();
      closeQuestions();
      setTimeout(() => said.className === "ready" && said.replaceChildren(), 8000);
    }
  } catch {
    said.textContent = "The hub did not answer, so the command may or may not have been carried out.";
    said.className = "trouble";
  }
  button.disabled = false;
  live.connect();
}

function closeQuestions(except) {
  for (const question of document.querySelectorAll("details.ask[open]")) {
    if (question === except) continue;
    if (question.contains(document.activeElement)) question.querySelector("summary").focus();
    question.open = false;
  }
}

// The grid is one stop for Tab. Arrow keys move within it.
const gridLinks = (within) => [...within.querySelectorAll(".grid a[href]")];

function setGridStop() {
  const links = gridLinks(document);
  const stop = links.includes(document.activeElement) ? document.activeElement : document.querySelector(".grid a.cell") ?? links[0];
  for (const link of links) link.tabIndex = link === stop ? 0 : -1;
}

function moveInGrid(from, key) {
  const cell = from.closest("td, th");
  const vertical = key === "ArrowUp" || key === "ArrowDown";
  const rows = [...cell.closest("table").rows];
  const line = vertical ? rows.map((row) => gridLinks(row.cells[cell.cellIndex])[0]).filter(Boolean) : gridLinks(cell.parentElement);
  const at = line.indexOf(vertical ? gridLinks(cell)[0] : from);
  const to = { ArrowUp: at - 1, ArrowLeft: at - 1, ArrowDown: at + 1, ArrowRight: at + 1, Home: 0, End: line.length - 1 }[key];
  line[to]?.focus();
  setGridStop();
  return to !== undefined;
}

addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const search = document.querySelector("[type=search]");
  if (event.key === "Escape") {
    closeQuestions();
    byId("said").replaceChildren();
  } else if (event.key === "/" && search && !event.target.matches("input")) {
    event.preventDefault();
    search.select();
    search.focus();
  } else if (event.target.matches(".grid a") && moveInGrid(event.target, event.key)) {
    event.preventDefault();
  }
});

addEventListener("click", (event) => {
  closeQuestions(event.target.closest("details.ask"));
  if (event.target.closest("#theme")) switchTheme();
  if (event.target.closest("#said")) byId("said").replaceChildren();
});

addEventListener("submit", (event) => {
  if (event.target.matches("[data-command]")) {
    event.preventDefault();
    sendCommand(event.target);
  }
});

// A tab that nobody looks at costs the hub nothing.
document.addEventListener("visibilitychange", () => {
  if (byId("pulse")?.dataset.state === "live") live.tell("connecting", "Connecting", "");
  live.connect();
});

addEventListener("DOMContentLoaded", () => {
  const link = byId("link");
  if (link) {
    link.elements.secret.value = location.hash.slice(1);
    history.replaceState(null, "", location.pathname);
    if (link.hasAttribute("data-at-once")) link.submit();
  }
  labelCells(document);
  setGridStop();
  live.connect();
});
