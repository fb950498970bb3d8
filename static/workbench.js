// Keys, menus, dragging in the tree, and drafts that outlive a reload or a login.

// A key presses the first control that names it, unless someone is typing.
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select")) return;
  const within = document.querySelector(".review") ?? document;
  const control = within.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!control) return;
  event.preventDefault();
  control.matches("input") ? control.focus() : control.click();
});

// The arrows walk from the search box through its hits, and Escape brings the tree back.
document.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const search = event.target.closest(".sidebar [role=search]");
  if (search && event.key === "Escape") {
    search.q.value = "";
    search.q.focus();
    htmx.trigger(search.q, "input");
  }
  if (!step || !search) return;
  event.preventDefault();
  const stops = [...search.querySelectorAll("input, a")];
  stops[stops.indexOf(event.target) + step]?.focus();
});

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details:is(.popup, .account)[open]")) {
    if (!menu.contains(except)) menu.open = false;
  }
}
document.addEventListener("click", ({ target }) => closeMenus(target));
document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus(null));

// A part of the page that refreshes itself waits while someone has a menu open in it.
document.addEventListener("htmx:beforeSwap", (event) => {
  const menu = event.detail.target.querySelector("details.popup[open]");
  if (!menu) return;
  event.preventDefault();
  menu.addEventListener("toggle", () => htmx.trigger(document.body, "bank-changed"), { once: true });
});

// On a narrow screen a row of tabs scrolls, and starts at the present one.
for (const tab of document.querySelectorAll(".tabs [aria-current]")) {
  const row = tab.parentElement;
  row.scrollLeft = tab.offsetLeft - row.offsetLeft - (row.clientWidth - tab.offsetWidth) / 2;
}

// A button copies the text before it. Over plain HTTP there is no clipboard, so the text is only selected.
document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const text = target.previousElementSibling;
  if (!navigator.clipboard) return getSelection().selectAllChildren(text);
  await navigator.clipboard.writeText(text.textContent);
  target.textContent = "Copied";
  target.addEventListener("blur", () => (target.textContent = "Copy"), { once: true });
});

// The tree stays as it was left, and shows where the reader is.
const tree = document.querySelector("div.tree");
if (tree) {
  const current = tree.querySelector("[aria-current]");
  for (const folder of tree.querySelectorAll("details")) {
    const name = `open:${folder.parentElement.dataset.folder}`;
    folder.open = folder.contains(current) || (JSON.parse(sessionStorage.getItem(name)) ?? folder.open);
    folder.addEventListener("toggle", () => sessionStorage.setItem(name, folder.open));
  }
  tree.scrollTop = sessionStorage.getItem("tree-top");
  tree.addEventListener("scroll", () => sessionStorage.setItem("tree-top", tree.scrollTop));
  const [box, line] = [tree, current ?? tree].map((each) => each.getBoundingClientRect());
  // scrollIntoView would also move the place from which Tab starts.
  if (line.top < box.top || line.bottom > box.bottom) tree.scrollTop += line.top - box.top - box.height / 2;
  const unfold = document.querySelector(".unfold");
  unfold.addEventListener("click", () => (unfold.ariaExpanded = unfold.ariaExpanded !== "true"));
}

const move = document.getElementById("move");
if (move) {
  const folderAt = ({ target }) => (move.node_id.value && target.closest("[data-folder]")) || null;
  const light = (folder) => {
    document.querySelector(".drop-here")?.classList.remove("drop-here");
    folder?.classList.add("drop-here");
  };
  document.addEventListener("dragstart", ({ target }) => (move.node_id.value = target.dataset?.node ?? ""));
  document.addEventListener("dragend", () => light(null));
  document.addEventListener("dragover", (event) => {
    light(folderAt(event));
    if (folderAt(event)) event.preventDefault();
  });
  document.addEventListener("drop", (event) => {
    if (!folderAt(event)) return;
    event.preventDefault();
    move.parent_id.value = folderAt(event).dataset.folder;
    move.submit();
  });
}

// Each tab keeps its own draft, with the revision that it was based on, until the server holds the same text.
// When the editor is left, a copy goes to localStorage, so that a new tab can take up a closed one's draft.
const draftIn = (storage, name) => JSON.parse(storage.getItem(name));

function dropDraft(name) {
  localStorage.removeItem(draftIn(sessionStorage, name)?.copy);
  sessionStorage.removeItem(name);
}

const editor = document.querySelector("[data-draft]");
if (editor) {
  const name = `draft:${editor.dataset.draft}`;
  const { content, base_revision: base } = editor.elements;
  const saved = editor.querySelector(".errorlist, .error") ? null : content.defaultValue; // a refused text is not saved
  const left = Object.keys(localStorage).find((key) => key.startsWith(`${name}/`));
  const draft = draftIn(sessionStorage, name) ?? draftIn(localStorage, left);
  const keep = (fields) => {
    dropDraft(name);
    if (content.value === saved) return;
    const kept = JSON.stringify({ text: content.value, base: base.value, ...fields });
    sessionStorage.setItem(name, kept);
    if (fields.copy) localStorage.setItem(fields.copy, kept);
  };
  if (draft) {
    localStorage.removeItem(draft.copy);
    if (draft.text !== content.defaultValue) {
      [content.value, base.value] = [draft.text, draft.base];
      document.getElementById("draft-restored").hidden = false;
      addEventListener("load", () => htmx.trigger(editor, "input"));
    }
  }
  keep({});
  editor.addEventListener("input", () => keep({}));
  editor.addEventListener("submit", () => keep({ sent: true }));
  addEventListener("pagehide", () => keep({ sent: draftIn(sessionStorage, name)?.sent, copy: `${name}/${Math.random()}` }));
  document.querySelector("[data-discard-draft]").addEventListener("click", () => {
    content.value = saved;
    location.assign(location.pathname);
  });
}
// Back can show an old "saved" again, which must not drop a newer draft.
for (const { dataset } of document.querySelectorAll("[data-saved]")) {
  const name = `draft:${dataset.saved}`;
  if (draftIn(sessionStorage, name)?.sent) dropDraft(name);
}
