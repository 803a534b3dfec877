// Shows the precomputed frame that an explorer's sliders point at. The markup is in sliders.py.
for (const explorer of document.querySelectorAll(".mf-explorer")) {
  const frames = JSON.parse(explorer.dataset.frames);
  const sliders = explorer.querySelectorAll("input");
  const picture = explorer.querySelector("img");

  const show = () => {
    let index = 0;
    for (const slider of sliders) {
      const labels = JSON.parse(slider.dataset.labels);
      index = index * labels.length + slider.valueAsNumber;
      slider.nextElementSibling.textContent = labels[slider.value];
      slider.setAttribute("aria-valuetext", labels[slider.value]);
      slider.disabled = false;
    }
    picture.src = frames[index].src;
    picture.alt = explorer.querySelector("p").textContent = frames[index].caption;
  };
  const preload = () => {
    for (const frame of frames) frame.image ??= Object.assign(new Image(), { src: frame.src });
  };

  explorer.addEventListener("input", show);
  explorer.addEventListener("pointerenter", preload);
  explorer.addEventListener("focusin", preload);
  show();
}
