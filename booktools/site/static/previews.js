// Shows what a reference points at, beside it: on hover, on focus, or on a first tap.
{
  const DELAY = 200; // ms, so that a pointer that passes by opens and closes nothing
  const source = new URL("previews-data.js", document.currentScript.src);
  const article = document.querySelector("article");
  const box = Object.assign(document.createElement("aside"), { className: "mf-preview", popover: "auto" });
  box.setAttribute("aria-label", "Preview");
  let timer, shown;

  const previewOf = (link) =>
    link && !box.contains(link) && window.mfPreviews?.[link.pathname.split("/").pop() + link.hash];

  const place = (link) => {
    const line = link.getClientRects()[0];
    const free = document.documentElement.clientWidth - box.offsetWidth - 8;
    const [above, below] = [line.top - 12, innerHeight - line.bottom - 12];
    box.style.maxHeight = `min(55vh, ${Math.max(above, below)}px)`;
    const fitsBelow = box.offsetHeight <= below || below > above;
    box.style.left = `${scrollX + Math.max(8, Math.min(line.left - 40, free))}px`;
    box.style.top = `${scrollY + (fitsBelow ? line.bottom + 4 : line.top - box.offsetHeight - 4)}px`;
  };

  const show = async (link) => {
    if (shown === link && box.matches(":popover-open")) return;
    shown = link;
    await MathJax.startup.promise;
    MathJax.typesetClear([box]);
    box.innerHTML = previewOf(link);
    box.append(Object.assign(document.createElement("a"), { href: link.href, className: "mf-go", textContent: "Go there" }));
    box.showPopover();
    await MathJax.typesetPromise([box]);
    fitToWidth(box);
    place(link);
    if (box.scrollHeight > box.clientHeight + 1) box.lastChild.textContent = "More below · Go there";
  };
  const later = (action) => {
    clearTimeout(timer);
    timer = setTimeout(action, DELAY);
  };
  const hide = () => box.hidePopover();

  const follow = ({ target, pointerType }) => {
    if (pointerType === "touch") return;
    const link = target.closest("a.reference");
    if (box.contains(target)) clearTimeout(timer);
    else later(previewOf(link) ? () => show(link) : hide);
  };
  if (article && box.showPopover) {
    article.append(box);
    document.addEventListener("pointerover", follow);
    document.addEventListener("focusin", (event) => event.target.matches(":focus-visible") && follow(event));
    document.addEventListener("keydown", ({ key }) => key === "Escape" && hide());
    let isTouch = false;
    document.addEventListener("pointerdown", ({ pointerType }) => (isTouch = pointerType === "touch"));
    article.addEventListener("click", (event) => {
      const link = event.target.closest("a");
      clearTimeout(timer);
      if (isTouch && previewOf(link)) {
        event.preventDefault();
        show(link);
      } else if (link) hide();
    });
    addEventListener("load", () => document.head.append(Object.assign(document.createElement("script"), { src: source })));
  }
}
