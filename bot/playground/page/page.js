const $ = (id) => document.getElementById(id);
const place = () => location.hash.slice(1) || "C0GENERAL";
const ENDED = "The demo has ended. Start it again, and open its new address.";
const sources = new WeakMap();
let user = sessionStorage.getItem("user") ?? "U0ANA";
let sending = false;
let following = true;
let latest = 0;
let scrolled = 0;
let newestAtPress = null;

// Only what changed is replaced, so that typing, scrolling and selections survive.
function show(region, parts) {
  parts.forEach((html, at) => {
    const old = region.children[at];
    if (old && sources.get(old) === html) return;
    const fresh = Object.assign(document.createElement("template"), { innerHTML: html }).content.firstElementChild;
    sources.set(fresh, html);
    if (old?.dataset.view && old.dataset.view === fresh.dataset.view) keepEntries(old, fresh);
    old ? old.replaceWith(fresh) : region.append(fresh);
  });
  while (region.children.length > parts.length) region.lastElementChild.remove();
}

// As in Slack, a form that is redrawn keeps what was entered in the fields that remain.
function keepEntries(old, fresh) {
  for (const field of old.querySelectorAll("[name]:not([type=checkbox])")) {
    const same = fresh.elements.namedItem(field.name);
    if (same) same.value = field.value;
  }
}

const newest = () => [...$("log").querySelectorAll("article:has(.text, .markdown)")].at(-1);
const isAtEnd = (log) => log.scrollHeight - log.scrollTop - log.clientHeight < 4;

// Scroll down to what is new, but never past the first line of the latest message that has words.
function follow() {
  const message = newest();
  if (!message) return;
  // Someone who scrolled up to press a button wants to see the reply.
  if (newestAtPress && newestAtPress !== message.dataset.ts) {
    following = true;
    newestAtPress = null;
  }
  if (following) $("log").scrollTop = Math.max($("log").scrollTop, message.offsetTop);
}

async function refresh() {
  const mine = ++latest;
  const regions = await call(`view?${new URLSearchParams({ user, place: place() })}`);
  if (!regions || mine !== latest) return;
  following ||= isAtEnd($("log"));
  for (const [id, parts] of Object.entries(regions)) show($(id), parts);
  regions.modal.length ? $("modal").open || $("modal").showModal() : $("modal").close();
  follow();
}

async function call(path, body) {
  const response = await fetch(path, body && { method: "POST", body }).catch(() => null);
  if (response?.ok) return response.json();
  $("problem").textContent = response ? await response.text() : ENDED;
}

async function send(path, body) {
  $("problem").textContent = "";
  const answer = await call(path, body);
  if (answer?.place) {
    following = true;
    location.hash = answer.place;
  }
  await refresh();
  return answer;
}

const act = (what) => send("act", JSON.stringify({ user, place: place(), ...what }));

function arrive() {
  following = true;
  $("log").scrollTop = scrolled = 0; // Or this would be taken for the visitor scrolling up.
  $("say").hidden = place() === "home";
  place() === "home" ? act({ do: "home" }) : refresh();
}

document.addEventListener("click", async ({ target, detail }) => {
  if (target.id === "menu") return document.body.classList.toggle("menu");
  if (target.closest("nav a, nav button")) document.body.classList.remove("menu");
  // The second click of a double click may land on the button that has taken the first one's place.
  if (!target.dataset.do || detail > 1) return;
  if (target.dataset.confirm && !confirm(target.dataset.confirm)) return;
  newestAtPress = newest()?.dataset.ts;
  target.disabled = true;
  await act({ ...target.dataset, ts: target.closest("article")?.dataset.ts });
  target.disabled = false;
});
$("who").onchange = ({ target }) => {
  user = target.value;
  sessionStorage.setItem("user", user);
  if (place().startsWith("D")) location.hash = `D${user.slice(1)}`;
  arrive();
};
$("say").onsubmit = async (event) => {
  event.preventDefault();
  if (sending) return;
  sending = true;
  const form = new FormData($("say"));
  form.set("user", user);
  form.set("place", place());
  following = true;
  try {
    if (await send("say", form)) $("say").reset();
  } finally {
    sending = false;
  }
};
// The first click may have been answered already, and the second would then send an empty form.
$("say").querySelector("button").onclick = (event) => event.detail < 2;
$("say").text.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("say").requestSubmit();
};
$("modal").onsubmit = async (event) => {
  event.preventDefault();
  const form = new FormData(event.target);
  const values = Object.fromEntries([...form.keys()].map((name) => [name, form.getAll(name)]));
  const answer = await act({ do: "submit", values });
  for (const line of $("modal").querySelectorAll(".error")) {
    line.textContent = answer?.errors?.[line.dataset.field] ?? "";
    if (line.textContent) line.scrollIntoView({ block: "nearest" });
  }
};
$("modal").onchange = ({ target }) => {
  if ("dispatch" in target.dataset) act({ do: "choose", field: target.name, option: target.value });
};
$("modal").oncancel = (event) => {
  event.preventDefault();
  act({ do: "close" });
};
$("log").onscroll = ({ target }) => {
  if (target.scrollTop < scrolled && !isAtEnd(target)) following = false;
  scrolled = target.scrollTop;
};
$("log").addEventListener("load", follow, true);
window.onhashchange = arrive;

arrive();
while ($("problem").textContent !== ENDED) {
  await new Promise((done) => setTimeout(done, 400));
  await refresh();
}
