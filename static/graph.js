// Entities that facts name together. Drag to arrange, scroll to zoom, click to open.
const container = document.getElementById("graph");
const { color, caretColor, backgroundColor, fontFamily } = getComputedStyle(container);
const elements = JSON.parse(document.getElementById("graph-elements").textContent);
const greatest = Math.max(...elements.map(({ data }) => data.count));
const weight = (element) => Math.sqrt(element.data("count") / greatest);
const size = (node) => 8 + 14 * weight(node);
const MARGIN = { x: 60, y: 36 }; // room for the labels

const graph = cytoscape({
  container,
  elements,
  // The layout is stretched to fill the box and not zoomed to fit it, so that labels keep their size.
  layout: {
    name: "cose", animate: false, fit: false, nodeDimensionsIncludeLabels: true, componentSpacing: 30,
    nodeRepulsion: 400000, idealEdgeLength: 70, nodeOverlap: 40,
  },
  minZoom: 0.5,
  maxZoom: 3,
  style: [
    {
      selector: "node",
      style: {
        label: "data(name)", width: size, height: size, color, "background-color": caretColor,
        "font-family": fontFamily, "font-size": 12, "text-valign": "bottom", "text-margin-y": 3,
        "text-wrap": "ellipsis", "text-max-width": 110, "text-outline-width": 2, "text-outline-color": backgroundColor,
      },
    },
    { selector: "edge", style: { width: (edge) => 1 + 2 * weight(edge), "line-color": caretColor, opacity: 0.3 } },
    { selector: ".faded", style: { opacity: 0.1 } },
  ],
});
const drawn = graph.nodes().boundingBox({ includeLabels: false });
graph.nodes().positions((node) => ({
  x: MARGIN.x + ((node.position("x") - drawn.x1) / drawn.w) * (graph.width() - 2 * MARGIN.x),
  y: MARGIN.y + ((node.position("y") - drawn.y1) / drawn.h) * (graph.height() - 2 * MARGIN.y),
}));
graph.on("tap", "node", ({ target }) => location.assign(target.data("url")));
graph.on("mouseover", "node", ({ target }) => graph.elements().not(target.closedNeighborhood()).addClass("faded"));
graph.on("mouseout", "node", () => graph.elements().removeClass("faded"));
