// Makes the download menu save its files. Left alone, a browser shows a notebook as text.
for (const link of document.querySelectorAll(".dropdown-download-buttons a")) {
  link.download = link.pathname.split("/").pop();
  // A page on a disk may not read or save another file, but it may run one as a script.
  if (location.protocol === "file:" && link.download.endsWith(".ipynb")) {
    const script = Object.assign(document.createElement("script"), { src: `${link.href}.js` });
    script.onload = () => (link.href = URL.createObjectURL(new Blob([window.mfNotebook])));
    document.head.append(script);
  }
}
