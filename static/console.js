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

function showTrouble(message) {
  trouble.textContent = message;
  trouble.hidden = !message;
}

document.addEventListener("change", ({ target }) => target.matches("[data-submit]") && target.form.requestSubmit());
document.addEventListener("click", ({ target }) => target.closest("[data-close]") && closePassage());
document.addEventListener("keydown", ({ key }) => key === "Escape" && closePassage());
document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

passage.addEventListener("htmx:afterSwap", ({ detail }) => {
  openCitation?.removeAttribute("aria-current");
  openCitation = detail.requestConfig.elt;
  openCitation.setAttribute("aria-current", "true");
  passage.querySelector("mark")?.scrollIntoView({ block: "nearest" });
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) return showTrouble("");
  const reply = new DOMParser().parseFromString(detail.xhr.responseText, "text/html");
  showTrouble(reply.getElementById("problem")?.textContent ?? "The server does not answer.");
});
