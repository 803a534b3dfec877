// Lets the keyboard reach each box that scrolls sideways.
addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  const observer = new ResizeObserver((entries) => {
    const measured = entries.map(({ target }) => [target, target.scrollWidth > target.clientWidth]);
    for (const [box, scrolls] of measured) {
      if (scrolls) box.tabIndex = 0;
      else box.removeAttribute("tabindex");
    }
  });
  const boxes = "div.math mjx-container, p:has(.math), pre, .text_html, .image-reference, .mf-frame";
  for (const box of document.querySelectorAll(`article :is(${boxes})`)) observer.observe(box);
});
