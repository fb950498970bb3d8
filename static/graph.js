// Entities that facts name together. Drag to arrange, scroll to zoom, click to open.
const container = document.getElementById("graph");
const { color, caretColor, borderTopColor, fontFamily } = getComputedStyle(container);
const size = (element) => 10 + 5 * Math.log2(1 + element.data("count"));

const graph = cytoscape({
  container,
  elements: JSON.parse(document.getElementById("graph-elements").textContent),
  layout: { name: "cose", animate: false, nodeDimensionsIncludeLabels: true, componentSpacing: 30, padding: 16 },
  maxZoom: 1.3,
  style: [
    {
      selector: "node",
      style: {
        label: "data(name)", width: size, height: size, color, "background-color": caretColor,
        "font-family": fontFamily, "font-size": 14, "text-valign": "bottom", "text-margin-y": 4,
        "text-wrap": "ellipsis", "text-max-width": 140,
      },
    },
    { selector: "edge", style: { width: (edge) => size(edge) / 8, "line-color": borderTopColor } },
  ],
});
graph.on("tap", "node", ({ target }) => location.assign(target.data("url")));
