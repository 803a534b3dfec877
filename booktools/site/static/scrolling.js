// Deals with what is wider than the page: a formula in a line breaks, and the rest plainly scrolls.
const SCROLLERS = `div.math mjx-container, p:has(.mf-long), pre, .text_html, .image-reference, .mf-frame,
  .pst-scrollable-table-container`;

// MathJax never breaks a line. We let it, before each relation and each binary operator.
function breakLongFormulas(root) {
  const isLong = (formula) => {
    const line = formula.closest("p, li, dd, td, summary, figcaption");
    return line && formula.offsetWidth > line.clientWidth - 24;
  };
  const inline = root.querySelectorAll("mjx-container:not([display], .mf-long)");
  for (const formula of [...inline].filter(isLong)) {
    formula.classList.add("mf-long");
    for (const operator of formula.querySelectorAll("mjx-math > mjx-mo[space]")) {
      if (operator.querySelector(".mjx-c2223")) continue; // the bar of a conditional
      operator.before(Object.assign(document.createElement("span"), { className: "mf-break" }));
    }
  }
}

// A box that scrolls says so, and the keyboard can reach it.
function markScrollers(root) {
  const boxes = [...root.querySelectorAll(SCROLLERS)];
  const scrolling = boxes.map((box) => box.scrollWidth > box.clientWidth + 1);
  boxes.forEach((box, i) => {
    box.classList.toggle("mf-scrolls", scrolling[i]);
    if (scrolling[i]) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  });
}

function fitToWidth(root) {
  breakLongFormulas(root);
  markScrollers(root);
}

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  const article = document.querySelector("article");
  const fit = () => fitToWidth(article);
  // Its size changes with the window, and whenever a fold opens.
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(article);
  document.fonts.addEventListener("loadingdone", fit);
});
