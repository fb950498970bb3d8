// The little that htmx does not do: files that send themselves, confirmations, the source panel, errors.
const passage = document.getElementById("passage");
const trouble = document.getElementById("trouble");
let openCitation = null;

function closePassage() {
  passage.replaceChildren();
  openCitation?.removeAttribute("aria-current");
  openCitation?.focus();
  openCitation = null;
}

// Of what the server will skip, such as a film or all of .git, it needs only the name. Returns the files' paths.
function lightenFolder(input) {
  const suffixes = input.dataset.suffixes.split(" ");
  const files = new Map();
  for (const file of input.files) {
    const hidden = file.webkitRelativePath.match(/^.+?\/\.[^/]*/)?.[0];
    const isRead = !hidden && suffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix));
    files.set(hidden ?? file.webkitRelativePath, isRead ? file : new File([], "skipped"));
  }
  const sent = new DataTransfer();
  for (const file of files.values()) sent.items.add(file);
  input.files = sent.files;
  return [...files.keys()];
}

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-submit]")) return;
  const { paths, date_order: dateOrder } = target.form.elements;
  if (paths) paths.value = JSON.stringify(lightenFolder(target));
  if (dateOrder) dateOrder.value = document.getElementById("date-order").value;
  target.form.requestSubmit();
});
document.addEventListener("click", (event) => {
  if (event.target.closest("[data-close]")) closePassage();
  if (event.target.matches("[data-dismiss]")) event.target.parentElement.hidden = true;
  const mark = event.target.closest("#answer .prose a[href^='#source-']");
  const citation = mark && document.getElementById(mark.hash.slice(1))?.querySelector(".cite");
  if (!citation) return;
  event.preventDefault();
  citation.click();
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && closePassage());

// A form is sent once. The second click of a double click may even land on the next screen.
const RESEND_AFTER = 5000; // milliseconds; the first sending may have been stopped
let sent = new WeakMap();
addEventListener("pageshow", () => (sent = new WeakMap()));
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail > 1 && button?.type === "submit" && button.form?.method === "post") event.preventDefault();
});
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  const question = form.dataset.confirm;
  if (Date.now() - sent.get(form) < RESEND_AFTER || (question && !confirm(question))) return event.preventDefault();
  sent.set(form, Date.now());
  sessionStorage.setItem("left", JSON.stringify({ address: location.pathname + location.search, top: scrollY }));
});

// A form that leads back to its own screen comes back to the same place, and its message comes into view there.
const left = JSON.parse(sessionStorage.getItem("left"));
sessionStorage.removeItem("left");
if (left?.top && left.address === location.pathname + location.search && !document.querySelector("form .error")) {
  document.getElementById("messages")?.classList.add("toast");
  scrollTo(0, left.top);
}

passage.addEventListener("htmx:afterSwap", ({ detail }) => {
  openCitation?.removeAttribute("aria-current");
  openCitation = detail.requestConfig.elt;
  openCitation.setAttribute("aria-current", "true");
  passage.focus({ preventScroll: true });
  passage.scrollTop = 0;
  passage.querySelector("mark")?.scrollIntoView({ block: "nearest" });
  // On a narrow screen the source is a sheet, which must not cover the sentence that opened it.
  const covered = openCitation.getBoundingClientRect().bottom + 16 - passage.getBoundingClientRect().top;
  if (getComputedStyle(passage).position === "fixed" && covered > 0) scrollBy(0, covered);
});

// A message stays until a request of its own kind works: a poll does not wipe out a failed click.
const kindOf = ({ elt }) => (elt.closest(".activity") ? "poll" : "asked");

function showTrouble(message, kind) {
  trouble.querySelector("span").textContent = message;
  trouble.querySelector("a").hidden = kind !== "login";
  trouble.dataset.kind = kind;
  trouble.hidden = false;
}

document.addEventListener("htmx:sendError", ({ detail }) => showTrouble("The server does not answer.", kindOf(detail)));
document.addEventListener("htmx:responseError", ({ detail }) => {
  const reply = new DOMParser().parseFromString(detail.xhr.responseText, "text/html");
  showTrouble(reply.getElementById("problem")?.textContent ?? "The server does not answer.", kindOf(detail));
});
document.addEventListener("htmx:beforeOnLoad", (event) => {
  const { status } = event.detail.xhr;
  if (status < 400 && ["login", kindOf(event.detail)].includes(trouble.dataset.kind)) trouble.hidden = true;
  if (status !== 401) return;
  event.preventDefault(); // htmx would leave for the login form, and what was typed here would be gone
  showTrouble("Your login has expired. What you typed stays here.", "login");
});

// A login in another tab changes the token that this page's forms were given.
function renewTokens() {
  const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
  for (const field of token ? document.getElementsByName("csrfmiddlewaretoken") : []) field.value = token;
}
for (const name of ["submit", "htmx:confirm"]) document.addEventListener(name, renewTokens);
