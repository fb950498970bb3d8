// A link to a block marks it, and the words that were searched for. Unlike :target, this outlasts a live update.
const MIN_MARKED_LENGTH = 3; // letters; shorter words are everywhere

function markBlock() {
  document.querySelector(".block.found")?.classList.remove("found");
  const block = document.getElementById(location.hash.slice(1));
  const marks = [];
  if (block?.matches(".block")) {
    block.classList.add("found");
    const search = new URLSearchParams(location.search).get("q") ?? "";
    const words = search.match(new RegExp(`[\\p{L}\\p{N}]{${MIN_MARKED_LENGTH},}`, "gu"));
    const pattern = words && new RegExp(`(?<![\\p{L}\\p{N}])(?:${words.join("|")})[\\p{L}\\p{N}]*`, "giu");
    const texts = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
    while (pattern && texts.nextNode()) {
      const node = texts.currentNode;
      if (node.parentElement.closest(".cite, .tools")) continue;
      for (const { 0: word, index } of node.data.matchAll(pattern)) {
        marks.push(new StaticRange({ startContainer: node, startOffset: index, endContainer: node, endOffset: index + word.length }));
      }
    }
  }
  CSS.highlights?.set("found", new Highlight(...marks));
}

markBlock();
addEventListener("hashchange", markBlock);
document.addEventListener("htmx:afterSettle", ({ target }) => target.id === "page" && markBlock());

// What was typed as a search can be asked as a question.
document.querySelector(".sidebar > .ask")?.addEventListener("click", ({ currentTarget }) => {
  const { value } = document.querySelector(".sidebar [name=q]");
  currentTarget.search = value && new URLSearchParams({ q: value });
});
