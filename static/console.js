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

document.addEventListener("change", ({ target }) => target.matches("[data-submit]") && target.form.requestSubmit());
document.addEventListener("click", (event) => {
  if (event.target.closest("[data-close]")) closePassage();
  if (event.target.closest("[data-dismiss]")) trouble.hidden = true;
  const mark = event.target.closest("#answer .prose a[href^='#source-']");
  const citation = mark && document.getElementById(mark.hash.slice(1))?.querySelector(".cite");
  if (!citation) return;
  event.preventDefault();
  citation.click();
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && closePassage());
document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

passage.addEventListener("htmx:afterSwap", ({ detail }) => {
  openCitation?.removeAttribute("aria-current");
  openCitation = detail.requestConfig.elt;
  openCitation.setAttribute("aria-current", "true");
  passage.focus({ preventScroll: true });
  passage.querySelector("mark")?.scrollIntoView({ block: "nearest" });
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
