// Shows the precomputed frame that an explorer's sliders point at. The markup is in sliders.py.
for (const explorer of document.querySelectorAll(".mf-explorer")) {
  const PAUSE = 700; // ms for each frame, when it plays
  const frames = JSON.parse(explorer.dataset.frames);
  const sliders = [...explorer.querySelectorAll("input")];
  const caption = explorer.querySelector("p");
  const play = explorer.querySelector(".mf-play");
  let wanted, timer;

  const load = (frame) => (frame.image ??= Object.assign(new Image(), { src: frame.src }));

  // On a phone the panels of a picture stand one above the other. Each is a window on all of it.
  const panel = (frame, left, right) => {
    const window = document.createElement("div");
    window.style.aspectRatio = `${(right - left) * frame.width} / ${frame.height}`;
    window.style.maxWidth = `${(right - left) * frame.width}px`;
    window.style.backgroundImage = `url("${frame.src}")`;
    window.style.backgroundPositionX = `${(100 * left) / (1 - right + left)}%`;
    return window;
  };

  // The picture and its caption change together, once the picture has arrived.
  const show = async () => {
    let index = 0;
    for (const slider of sliders) {
      const labels = JSON.parse(slider.dataset.labels);
      index = index * labels.length + slider.valueAsNumber;
      slider.nextElementSibling.textContent = labels[slider.value];
      slider.setAttribute("aria-valuetext", labels[slider.value]);
    }
    const frame = (wanted = frames[index]);
    explorer.setAttribute("aria-busy", true);
    const arrived = await load(frame).decode().then(() => true, () => false);
    if (!arrived) delete frame.image; // so that it is asked for again
    if (frame !== wanted) return;
    explorer.setAttribute("aria-busy", !arrived);
    caption.textContent = arrived ? frame.caption : "This picture did not load. Move a slider to try again.";
    if (!arrived) return;
    const { width, height } = frame;
    explorer.querySelector("img").replaceWith(Object.assign(frame.image, { alt: frame.caption, width, height }));
    const edges = frame.cuts.length ? [0, ...frame.cuts, 1] : [];
    const panels = explorer.querySelector(".mf-panels");
    panels.replaceChildren(...edges.slice(1).map((right, i) => panel(frame, edges[i], right)));
    panels.setAttribute("aria-label", frame.caption);
  };

  const setPlaying = (playing) => {
    clearTimeout(timer);
    play.textContent = playing ? "Pause" : "Play";
    caption.setAttribute("aria-live", playing ? "off" : "polite");
  };
  const advance = async (time) => {
    time.value = time.value === time.max ? 0 : time.valueAsNumber + 1;
    await show();
    clearTimeout(timer);
    if (time.value === time.max) setPlaying(false);
    else if (play.textContent === "Pause") timer = setTimeout(advance, PAUSE, time);
  };
  play?.addEventListener("click", () => {
    const starts = play.textContent === "Play";
    setPlaying(starts);
    if (starts) advance(play.parentElement.querySelector("input"));
  });
  play?.parentElement.addEventListener("input", () => setPlaying(false));

  const enlarge = explorer.querySelector(".mf-enlarge");
  enlarge.addEventListener("click", () => {
    enlarge.textContent = explorer.classList.toggle("mf-large") ? "Fit to the screen" : "Enlarge";
  });

  explorer.addEventListener("input", show);
  for (const name of ["pointerenter", "focusin"]) explorer.addEventListener(name, () => frames.forEach(load));
  for (const control of explorer.querySelectorAll(":disabled")) control.disabled = false;
  show();
}
