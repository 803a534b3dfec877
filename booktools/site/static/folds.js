// Opens the folds that a link leads into, and all of them for printing. They are <details>.
{
  const reveal = (hash) => {
    const target = document.getElementById(decodeURIComponent(hash.slice(1)));
    if (!target) return;
    target.querySelector(":scope > details")?.setAttribute("open", "");
    for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
      fold.open = true;
    }
    target.scrollIntoView({ behavior: "instant" });
  };
  addEventListener("hashchange", () => reveal(location.hash));
  // A second click on the same link changes no hash.
  addEventListener("click", ({ target, defaultPrevented }) => {
    if (!defaultPrevented && target.closest("a")?.href === location.href) reveal(location.hash);
  });
  // Setting the maths moves everything down the page, unless the reader has moved on by then.
  let hasMoved = false;
  for (const name of ["wheel", "touchmove", "keydown"]) addEventListener(name, () => (hasMoved = true), { passive: true });
  reveal(location.hash);
  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    if (!hasMoved) reveal(location.hash);
  });

  addEventListener("beforeprint", () => {
    const shut = document.querySelectorAll(".admonition > details:not([open])");
    for (const fold of shut) fold.open = true;
    addEventListener("afterprint", () => shut.forEach((fold) => (fold.open = false)), { once: true });
  });
}
